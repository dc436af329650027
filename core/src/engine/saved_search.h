#ifndef SALTUS_CORE_SRC_ENGINE_SAVED_SEARCH_H_
#define SALTUS_CORE_SRC_ENGINE_SAVED_SEARCH_H_

#include "core/src/space/space.h"
#include "proto/src/checkpoint.h"
#include "proto/src/settings.h"
#include "saltus/layout.h"

namespace saltus::internal {

// What the checkpoint of any kind of run starts with, before its sections.
struct SavedSearch {
  Settings settings;
  pb::SearchRecord record;
  Layout layout;
  Bounds bounds{};
  std::vector<double> frozen_values{};

  // Gives a space of this config and layout what its start had set.
  void Restore(Space& space, const CheckpointReader& checkpoint) const;
};

// Writes that start, and then what `write` adds.
void WriteRun(const std::filesystem::path& path, pb::HeaderRecord::Content content,
              const Settings& settings, const pb::SearchRecord& counters, const Layout& layout,
              FunctionRef<void(CheckpointWriter&)> write);

// Also checks that the file is large enough for such a run.
SavedSearch ReadSavedSearch(CheckpointReader& checkpoint);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_SAVED_SEARCH_H_
