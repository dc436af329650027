#include "run/src/history/stored_history.h"

#include "core/src/engine/saved_search.h"
#include "run/src/csv/csv_file.h"
#include "run/src/folder/stored_config.h"
#include "run/src/history/reader.h"

namespace saltus {
namespace internal {
namespace {

// For a run that has no checkpoint yet. Tensors are flat, since only the header tells of them.
Layout LayoutOfHeader(const pb::Config& config, const std::filesystem::path& path) {
  const std::vector<std::string> objective = {OutputNames(config)[0]};
  const std::vector<std::string> header = CsvFile(path, objective).dialect().header;
  std::vector<TensorShape> tensors;
  for (std::size_t i = 2; i < header.size() && header[i] != objective[0]; ++i) {
    const std::string name = header[i].substr(0, header[i].rfind('['));
    if (name == header[i] || tensors.empty() || tensors.back().name != name)
      tensors.push_back({name, std::vector<std::int64_t>(name == header[i] ? 0 : 1)});
    if (name != header[i] && !tensors.back().shape.empty()) ++tensors.back().shape[0];
  }
  const bool has_arrays =
      std::ranges::any_of(tensors, [](auto& one) { return !one.shape.empty(); });
  return config.variable().empty() || has_arrays ? Layout(tensors) : LayoutOfVariables(config);
}

}  // namespace

StoredHistory ReadStoredHistory(const std::filesystem::path& folder) {
  StoredHistory stored{Complete(Settings::Of(LoadRunConfig(folder)), Use::kAsSaved), {}};
  const std::filesystem::path path = HistoryIn(folder);
  const std::optional<Layout> layout =
      ReadNewestCheckpoint(folder, [&](const std::filesystem::path& checkpoint) {
        CheckpointReader reader(checkpoint, pb::HeaderRecord::SEARCH);
        const SavedSearch saved = ReadSavedSearch(reader);
        stored.in_double = saved.record.started_in_double();
        return saved.layout;
      });
  const pb::Config& config = stored.settings.message;
  const Space space(stored.settings, layout ? *layout : LayoutOfHeader(config, path), {});
  EvaluationTable table(config, space);
  if (const ReadingNotes notes = ReadEvaluations(path, table); !notes.absent.empty())
    Refuse("{}: it has no column named {}", path.string(), Quoted(notes.absent[0]));
  RequireKnownChoices(table, path);
  stored.rows = std::move(table).Take();
  return stored;
}

}  // namespace internal

Evaluations LoadHistory(const std::filesystem::path& folder) {
  return internal::ReadStoredHistory(folder).rows;
}

}  // namespace saltus
