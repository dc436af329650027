#ifndef SALTUS_CORE_SRC_ENGINE_SAVED_SEARCH_H_
#define SALTUS_CORE_SRC_ENGINE_SAVED_SEARCH_H_

#include "proto/src/archive.h"
#include "proto/src/settings.h"
#include "saltus/layout.h"

namespace saltus::internal {

// The start of a search's checkpoint, before its arrays.
struct SavedSearch {
  Settings settings;
  pb::SearchRecord record;
  Layout layout;
};

// Also checks that the file is large enough for such a search.
SavedSearch ReadSavedSearch(ArchiveReader& archive);

// Refuses, by name, a checkpoint of another problem than this one.
void RequireSameProblem(const SavedSearch& saved, const Settings& settings, const Layout& layout,
                        const std::filesystem::path& path);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_SAVED_SEARCH_H_
