// Search::Save and Search::Load.

#include "core/src/engine/saved_search.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/src/errors.h"
#include "core/src/engine/search.h"
#include "core/src/noise/stream.h"
#include "proto/src/complete.h"
#include "proto/src/resume.h"

namespace saltus::internal {
namespace {

std::string Describe(const Layout& layout, std::size_t index) {
  if (index >= layout.tensors().size()) return "missing";
  const Layout::Tensor& tensor = layout.tensors()[index];
  return fmt::format("{:?} of shape [{}]", tensor.name, fmt::join(tensor.shape, ", "));
}

Layout ReadLayout(ArchiveReader& archive, std::uint64_t count) {
  std::vector<TensorShape> tensors;
  for (; count > 0; --count) {
    const pb::ShapeRecord& shape = archive.Read(pb::Record::kShape).shape();
    tensors.push_back({shape.name(), {shape.extent().begin(), shape.extent().end()}});
  }
  return Layout(tensors);
}

}  // namespace

SavedSearch ReadSavedSearch(ArchiveReader& archive) {
  const pb::SearchRecord record = archive.Read(pb::Record::kSearch).search();
  if (record.noise_version() != kNoiseVersion) {
    Refuse("{}: it draws from noise stream {}, but this Saltus has only stream {}",
           archive.path().string(), record.noise_version(), kNoiseVersion);
  }
  const auto counts = {record.generation(), record.evaluations(), record.steps(),
                       record.failures(),   record.too_late(),    record.failed_streak(),
                       record.flat_streak()};
  constexpr double kLongestRun = 1e9;
  archive.Require(std::all_of(counts.begin(), counts.end(), IsCount) && record.seconds() >= 0 &&
                      record.seconds() < kLongestRun,
                  "a counter");
  SavedSearch saved{Complete(Settings::Of(archive.config()), Use::kAsSaved), record,
                    ReadLayout(archive, record.tensors())};
  // The mean, the best candidate, and a result for each member.
  archive.RequireRoomFor(2.0 * sizeof(float) * static_cast<double>(saved.layout.size()) +
                         sizeof(double) * static_cast<double>(saved.settings.message.population()));
  return saved;
}

void RequireSameProblem(const SavedSearch& saved, const Settings& settings, const Layout& layout,
                        const std::filesystem::path& path) {
  RequireResumable(saved.settings.message, settings, path.string());
  for (std::size_t i = 0; i < std::max(layout.tensors().size(), saved.layout.tensors().size());
       ++i) {
    if (Describe(saved.layout, i) == Describe(layout, i)) continue;
    Refuse("{} is from another problem: tensor {} is {} there, and {} here", path.string(), i,
           Describe(saved.layout, i), Describe(layout, i));
  }
}

void Search::Save(const std::filesystem::path& path) const {
  const std::lock_guard lock(results_mutex_);
  pb::Record record;
  pb::SearchRecord& search = *record.mutable_search();
  search.set_noise_version(kNoiseVersion);
  search.set_identity(identity_);
  search.set_tensors(layout_.tensors().size());
  search.set_generation(report_.generation);
  search.set_evaluations(report_.evaluations);
  search.set_steps(report_.steps);
  search.set_failures(report_.failures);
  search.set_too_late(report_.too_late);
  search.set_seconds(report_.seconds);
  search.set_best_ever(report_.best_ever);
  search.set_fitness_mean(report_.fitness_mean);
  search.set_fitness_best(report_.fitness_best);
  search.set_sigma(report_.sigma);
  search.set_failed_streak(streaks_.failed);
  search.set_flat_streak(streaks_.flat);
  search.set_diverged(strategy_stop_ == StopReason::kDiverged);
  search.set_converged(strategy_stop_ == StopReason::kConverged);
  if (!best_tested_.empty()) search.set_best_test(best_test_);

  WriteArchive(path, pb::HeaderRecord::SEARCH, settings_.ToConfig(), [&](ArchiveWriter& archive) {
    archive.Write(record);
    for (const Layout::Tensor& tensor : layout_.tensors()) {
      pb::Record shape;
      shape.mutable_shape()->set_name(tensor.name);
      shape.mutable_shape()->mutable_extent()->Add(tensor.shape.begin(), tensor.shape.end());
      archive.Write(shape);
    }
    strategy_->Save(archive);
    archive.WriteArray(best_.span());
    archive.WriteArray(best_tested_.span());
    results_.Save(archive);
  });
}

void Search::Load(const SavedSearch& saved, ArchiveReader& archive) {
  RequireSameProblem(saved, settings_, layout_, archive.path());
  const pb::SearchRecord& search = saved.record;
  strategy_->Load(archive, search.generation());
  archive.ReadArray(best_.span());
  archive.ReadInto(best_tested_, search.has_best_test() ? layout_.size() : 0);
  results_.Load(archive, search.generation());
  archive.Finish();

  identity_ = search.identity();
  fingerprints_.clear();
  best_test_ = search.has_best_test() ? search.best_test() : kNoValue;
  report_ = {.generation = search.generation(),
             .evaluations = search.evaluations(),
             .steps = search.steps(),
             .failures = search.failures(),
             .too_late = search.too_late(),
             .seconds = search.seconds(),
             .best_ever = search.best_ever(),
             .fitness_mean = search.fitness_mean(),
             .fitness_best = search.fitness_best(),
             .sigma = search.sigma()};
  streaks_ = {search.failed_streak(), search.flat_streak()};
  // Another learning rate gives a search that diverged another chance.
  const bool same_steps = saved.settings.message.optimizer().SerializeAsString() ==
                          config().optimizer().SerializeAsString();
  strategy_stop_ = search.converged() ? StopReason::kConverged : StopReason::kNone;
  if (search.diverged() && same_steps) strategy_stop_ = StopReason::kDiverged;
  Judge();
  StartClock();
}

}  // namespace saltus::internal
