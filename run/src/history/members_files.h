#ifndef SALTUS_RUN_SRC_HISTORY_MEMBERS_FILES_H_
#define SALTUS_RUN_SRC_HISTORY_MEMBERS_FILES_H_

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/src/collections/collection.h"
#include "core/src/weights/safetensors.h"
#include "run/src/history/stored_history.h"

namespace saltus::internal {

// The front or the archive in a run folder. docs/files.md describes the files.

// Such as "front.csv", for a config that has either.
std::string MembersFile(const pb::Config& config, std::string_view extension);

// The metadata and the exact tensors are the problem's own additions to the file of weights.
void WriteMembers(const std::filesystem::path& folder, const pb::Config& config, const Space& space,
                  const Collection& collection, const Metadata& metadata, ExactTensors exact);

// Refuses a folder that has no members.
WeightsSource MemberIn(const std::filesystem::path& folder, std::size_t member);
// Of the evaluation that made such a member one. It is kToldTicket for one from a prior.
Ticket TicketOfMember(const WeightsSource& source);

struct StoredMembers : StoredHistory {
  Report figures;
  std::vector<double> reference;
};

// From the newest checkpoint that can be read.
StoredMembers ReadStoredMembers(const std::filesystem::path& folder);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_HISTORY_MEMBERS_FILES_H_
