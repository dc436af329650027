#ifndef SALTUS_HISTORY_H_
#define SALTUS_HISTORY_H_

#include <filesystem>

#include "saltus/api.h"
#include "saltus/evaluations.h"

namespace saltus {

// Reads the history in a run folder. Refuses a folder whose run kept none.
SALTUS_API Evaluations LoadHistory(const std::filesystem::path& folder);

// Reads the front or the archive in a run folder, as of its newest checkpoint.
SALTUS_API Evaluations LoadMembers(const std::filesystem::path& folder);

}  // namespace saltus

#endif  // SALTUS_HISTORY_H_
