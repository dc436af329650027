#ifndef SALTUS_RUN_SRC_WEIGHTLESS_LOG_FILES_H_
#define SALTUS_RUN_SRC_WEIGHTLESS_LOG_FILES_H_

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "base/src/function_ref.h"
#include "core/src/engine/saved_search.h"
#include "run/src/weightless/steps.h"

// What a search without weights keeps in its folder. docs/files.md gives the formats.
namespace saltus::internal {

// A checkpoint of such a search, read up to the ledger's section.
struct SavedLog {
  explicit SavedLog(CheckpointReader& checkpoint);

  std::int64_t generations() const { return search.record.generation(); }
  // Throws DamagedFile unless the folder's file of merits begins with this checkpoint's rows.
  void RequireRowsIn(const std::filesystem::path& folder) const;
  void RequireStart(std::uint32_t checksum, const std::filesystem::path& folder) const;
  // The snapshot's file, if it is whole and not past `generations`. Otherwise an empty path.
  std::filesystem::path FindSnapshot(const std::filesystem::path& folder,
                                     std::int64_t generations) const;

  SavedSearch search;
  pb::WeightlessRecord record;
};

inline constexpr std::string_view kLogSection = "log";

// Replaces whatever follows the first `kept` values of the file with `merits`, and syncs it.
void AppendMerits(const std::filesystem::path& file, std::uint64_t kept,
                  std::span<const double> merits);

// Applies the steps of the generations from `first` to `end`. Returns the count of the steps
// before `end`, also of those that it passed over.
std::int64_t ReplayMerits(const std::filesystem::path& file, const Steps& steps,
                          std::size_t population, std::int64_t first, std::int64_t end,
                          const WeightKeeper& keeper);

pb::WeightlessRecord::Snapshot WriteSnapshot(const std::filesystem::path& folder,
                                             std::int64_t generation, const WeightKeeper& keeper);
// Removes all but this generation's, and any that was left half written.
void RemoveOtherSnapshots(const std::filesystem::path& folder, std::int64_t generation);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_WEIGHTLESS_LOG_FILES_H_
