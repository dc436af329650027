#ifndef SALTUS_RUN_SRC_HISTORY_STORED_HISTORY_H_
#define SALTUS_RUN_SRC_HISTORY_STORED_HISTORY_H_

#include <filesystem>

#include "proto/src/settings.h"
#include "saltus/history.h"

namespace saltus::internal {

struct StoredHistory {
  Settings settings;  // Complete.
  Evaluations rows;
  bool in_double = true;  // Whether the run's user took its points so.
};

// LoadHistory, with what else is known of the run.
StoredHistory ReadStoredHistory(const std::filesystem::path& folder);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_HISTORY_STORED_HISTORY_H_
