#ifndef SALTUS_CORE_SRC_ENGINE_SAVED_SEARCH_H_
#define SALTUS_CORE_SRC_ENGINE_SAVED_SEARCH_H_

#include "core/src/space/ranges.h"
#include "proto/src/archive.h"
#include "proto/src/settings.h"
#include "saltus/layout.h"
#include "saltus/moments.h"

namespace saltus::internal {

// The start of the checkpoint of a search or a federation, before its arrays.
struct SavedSearch {
  Settings settings;
  pb::SearchRecord record;
  Layout layout;
  Bounds bounds{};
};

// Writes that start, and then what `write` adds.
void WriteRun(const std::filesystem::path& path, pb::HeaderRecord::Content content,
              const Settings& settings, const pb::SearchRecord& counters, const Layout& layout,
              FunctionRef<void(ArchiveWriter&)> write);

// Also checks that the file is large enough for such a run.
SavedSearch ReadSavedSearch(ArchiveReader& archive);

// Refuses, by name, a checkpoint of another problem than this one.
void RequireSameProblem(const SavedSearch& saved, const Settings& settings, const Layout& layout,
                        std::uint32_t data_checksum, const std::filesystem::path& path);

void WriteMoments(ArchiveWriter& archive, const Moments& moments);
Moments ReadMoments(ArchiveReader& archive);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_SAVED_SEARCH_H_
