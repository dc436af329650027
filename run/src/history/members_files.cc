#include "run/src/history/members_files.h"

#include <algorithm>

#include "core/src/engine/saved_search.h"
#include "run/src/folder/stored_config.h"
#include "run/src/history/evaluations_file.h"

namespace saltus {
namespace internal {
namespace {

constexpr const char* kTicketTensor = "saltus.ticket";

StoredMembers MembersOfCheckpoint(const std::filesystem::path& path) {
  CheckpointReader checkpoint(path, pb::HeaderRecord::SEARCH);
  const SavedSearch saved = ReadSavedSearch(checkpoint);
  Space space(saved.settings, saved.layout, saved.bounds);
  saved.Restore(space, checkpoint);
  const bool in_double = saved.record.started_in_double();
  const auto collection = Collection::Make(saved.settings.message, space, in_double);
  checkpoint.Require(collection != nullptr, "its config");
  collection->Load(checkpoint, in_double);
  Report figures{.out_of_range = saved.record.out_of_range()};
  collection->Describe(figures, /*exact=*/true);
  return {
      {saved.settings, collection->ToEvaluations(), in_double}, figures, collection->reference()};
}

pb::Config CollectingConfig(const std::filesystem::path& folder) {
  pb::Config config = Settings::Of(LoadRunConfig(folder)).message;
  if (!Collects(config)) {
    Refuse(
        "{} has no members: a run keeps a front with several objectives, and an archive with a "
        "descriptor",
        folder.string());
  }
  return config;
}

}  // namespace

std::string MembersFile(const pb::Config& config, std::string_view extension) {
  return fmt::format("{}.{}", HasFront(config) ? "front" : "archive", extension);
}

void WriteMembers(const std::filesystem::path& folder, const pb::Config& config, const Space& space,
                  const Collection& collection, const Metadata& metadata, ExactTensors exact) {
  constexpr std::size_t kMostValuesAsText = 1000;
  const bool with_points = !JudgedOnTests(config) && space.layout().size() <= kMostValuesAsText;
  const Evaluations rows = collection.ToEvaluations(with_points);
  EvaluationsFile(folder / MembersFile(config, "csv"), config, space, rows,
                  EvaluationsFile::Kind::kMembers)
      .Write();
  if (collection.size() == 0) return;
  std::vector<ConstValues> points;
  for (const Member* member : collection.Members()) {
    points.push_back(member->point.values());
    for (const std::int64_t part : {member->ticket.generation, member->ticket.member})
      exact[kTicketTensor].push_back(static_cast<double>(part));
  }
  WriteSafetensorRows(folder / MembersFile(config, "safetensors"), space.layout(), points, metadata,
                      exact);
}

WeightsSource MemberIn(const std::filesystem::path& folder, std::size_t member) {
  const std::filesystem::path path = folder / MembersFile(CollectingConfig(folder), "safetensors");
  if (!std::filesystem::exists(path))
    Refuse(
        "{} is missing: a run writes it with each checkpoint, once it has found a feasible point",
        path.string());
  return {path, member};
}

Ticket TicketOfMember(const WeightsSource& source) {
  SafetensorsReader file(source);
  const std::vector<double> parts = file.ReadExact(kTicketTensor, 2);
  if (std::ranges::min(parts) < -1 || std::ranges::max(parts) > 1e15)
    file.Reject("a ticket is damaged");
  return {static_cast<std::int64_t>(parts[0]), static_cast<std::int64_t>(parts[1])};
}

StoredMembers ReadStoredMembers(const std::filesystem::path& folder) {
  const std::string table = MembersFile(CollectingConfig(folder), "csv");
  if (auto members = ReadNewestCheckpoint(folder, MembersOfCheckpoint)) return std::move(*members);
  Refuse("{} has no checkpoint that can be read; if it had one, its members are also in {}",
         folder.string(), table);
}

}  // namespace internal

Evaluations LoadMembers(const std::filesystem::path& folder) {
  return internal::ReadStoredMembers(folder).rows;
}

}  // namespace saltus
