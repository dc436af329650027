// Search::Save and Search::Load.

#include "core/src/engine/saved_search.h"

#include <algorithm>

#include "base/src/errors.h"
#include "core/src/engine/search.h"
#include "core/src/noise/stream.h"
#include "proto/src/comparison.h"
#include "proto/src/complete.h"
#include "proto/src/inheritance.h"

namespace saltus::internal {
namespace {

constexpr std::string_view kBestSection = "best";
constexpr std::string_view kBestOutputsSection = "best_outputs";

Layout ReadLayout(CheckpointReader& checkpoint, std::uint64_t count) {
  std::vector<TensorShape> tensors;
  for (; count > 0; --count) {
    const pb::ShapeRecord& shape = checkpoint.Read(pb::Record::kShape).shape();
    tensors.push_back({shape.name(), {shape.extent().begin(), shape.extent().end()}});
  }
  return Layout(tensors);
}

}  // namespace

SavedSearch ReadSavedSearch(CheckpointReader& checkpoint) {
  const pb::SearchRecord record = checkpoint.Read(pb::Record::kSearch).search();
  if (record.noise_version() != kNoiseVersion) {
    Refuse("{}: it draws from noise stream {}, but this Saltus has only stream {}",
           checkpoint.path().string(), record.noise_version(), kNoiseVersion);
  }
  const auto counts = {record.generation(),  record.evaluations(), record.steps(),
                       record.failures(),    record.too_late(),    record.failed_streak(),
                       record.flat_streak(), record.out_of_range()};
  constexpr double kLongestRun = 1e9;
  checkpoint.Require(std::all_of(counts.begin(), counts.end(), IsCount) && record.seconds() >= 0 &&
                         record.seconds() < kLongestRun,
                     "a counter");
  SavedSearch saved{Complete(Settings::Of(checkpoint.config()), Use::kAsSaved), record,
                    ReadLayout(checkpoint, record.tensors())};
  checkpoint.Require(record.unit() == 1 ||
                         (SamplingOf(saved.settings.message).relative &&
                          record.unit() >= kSmallestUnit && record.unit() <= 2.0 * kLargestWeight),
                     "the unit");
  const auto read = [&](std::vector<double>& values, std::uint64_t size) {
    checkpoint.RequireRoomFor(static_cast<double>(size) * sizeof(double));
    values.resize(size);
    checkpoint.ReadArray(std::span(values));
  };
  read(saved.bounds.lower, record.lower_bounds());
  read(saved.bounds.upper, record.upper_bounds());
  read(saved.frozen_values, record.frozen_values());
  if (checkpoint.content() == pb::HeaderRecord::WEIGHTLESS) return saved;
  // A search has its mean, its best candidate, and a result for each member.
  const pb::Config& config = saved.settings.message;
  const auto copy = static_cast<double>(sizeof(float) * saved.layout.size());
  const auto results = static_cast<double>(sizeof(double) * config.population());
  const auto frozen = static_cast<double>(sizeof(float) * saved.frozen_values.size());
  checkpoint.RequireRoomFor(
      checkpoint.content() == pb::HeaderRecord::SEARCH ? 2 * copy - frozen + results : copy);
  return saved;
}

void SavedSearch::Restore(Space& space, const CheckpointReader& checkpoint) const {
  const auto usable = [](double value) { return std::abs(value) <= kLargestWeight; };
  checkpoint.Require(frozen_values.size() == space.frozen_values().size() &&
                         std::ranges::all_of(frozen_values, usable),
                     "a frozen tensor");
  std::ranges::copy(frozen_values, space.frozen_values().begin());
  space.SetUnit(record.unit());
}

void WriteRun(const std::filesystem::path& path, pb::HeaderRecord::Content content,
              const Settings& settings, const pb::SearchRecord& counters, const Layout& layout,
              FunctionRef<void(CheckpointWriter&)> write) {
  WriteCheckpoint(path, content, settings.ToConfig(), [&](CheckpointWriter& checkpoint) {
    pb::Record record;
    *record.mutable_search() = counters;
    record.mutable_search()->set_noise_version(kNoiseVersion);
    record.mutable_search()->set_tensors(layout.tensors().size());
    checkpoint.Write(record);
    for (const Layout::Tensor& tensor : layout.tensors()) {
      record.Clear();
      record.mutable_shape()->set_name(tensor.name);
      record.mutable_shape()->mutable_extent()->Add(tensor.shape.begin(), tensor.shape.end());
      checkpoint.Write(record);
    }
    write(checkpoint);
  });
}

std::unique_ptr<Search> LoadSearch(const std::filesystem::path& path, const Config* config) {
  CheckpointReader checkpoint(path, pb::HeaderRecord::SEARCH);
  const SavedSearch saved = ReadSavedSearch(checkpoint);
  Settings settings = config == nullptr
                          ? saved.settings
                          : Inherit(saved.settings.message, path.string(), Settings::Of(*config));
  // The run that saved it may have left out the task.
  if (!saved.settings.message.has_task()) settings.message.clear_task();
  settings = Complete(std::move(settings), Use::kAsSaved,
                      JudgedOnTests(saved.settings.message) ? 0 : saved.layout.size());
  // The file is known to have room for its own config's search, and not for another.
  RequireResumable(saved.settings.message, settings, path.string());

  auto search =
      std::make_unique<Search>(settings, saved.layout, ConstValues(),
                               SearchOptions{.will_load = true,
                                             .data_checksum = saved.record.data_checksum(),
                                             .bounds = saved.bounds});
  search->Load(saved, checkpoint, [] {});
  return search;
}

void Search::Save(const std::filesystem::path& path,
                  FunctionRef<void(CheckpointWriter&)> more) const {
  const std::lock_guard lock(results_mutex_);
  pb::SearchRecord counters;
  ledger_.Describe(counters);
  counters.set_identity(identity_);
  if (started_in_double_) counters.set_started_in_double(true);
  if (data_checksum_ != 0) counters.set_data_checksum(data_checksum_);
  if (space_.unit() != 1) counters.set_unit(space_.unit());
  if (start_is_best_) counters.set_start_is_best(true);
  if (best_is_told_) counters.set_best_is_told(true);
  if (moves_to_best_) counters.set_moves_to_best(true);
  const Bounds& bounds = space_.bounds();
  if (!bounds.lower.empty()) counters.set_lower_bounds(bounds.lower.size());
  if (!bounds.upper.empty()) counters.set_upper_bounds(bounds.upper.size());
  if (!space_.frozen_values().empty()) counters.set_frozen_values(space_.frozen_values().size());
  const auto write = [&](CheckpointWriter& checkpoint) {
    checkpoint.WriteArray(std::span(bounds.lower));
    checkpoint.WriteArray(std::span(bounds.upper));
    checkpoint.WriteArray(space_.frozen_values());
    checkpoint.BeginSection(kDistributionSection);
    strategy_->Save(checkpoint);
    if (guide_) {
      checkpoint.BeginSection(kGuideSection);
      guide_->Save(checkpoint);
    }
    checkpoint.BeginSection(kBestSection);
    checkpoint.WriteArray(BytesOf(best()));
    ledger_.SaveBestTested(checkpoint);
    results_.Save(checkpoint);
    ranking_.lagrangian().Save(checkpoint);
    if (!best_trial_.others.empty() || !best_trial_.extras.empty()) {
      checkpoint.BeginSection(kBestOutputsSection);
      pb::Record record;
      Store(best_trial_.extras, *record.mutable_outputs()->mutable_output());
      checkpoint.Write(record);
      checkpoint.WriteArray(std::span(best_trial_.others));
    }
    if (collection_) collection_->Save(checkpoint);
    more(checkpoint);
    for (const Section& section : unknown_sections_) checkpoint.Write(section);
  };
  WriteRun(path, pb::HeaderRecord::SEARCH, settings_, counters, space_.layout(), write);
}

void Search::Load(const SavedSearch& saved, CheckpointReader& checkpoint,
                  FunctionRef<void()> more) {
  if (saved.bounds != space_.bounds())
    Refuse(
        "{} is from another problem: lower and upper cannot change when a run resumes; pass the "
        "same ones again",
        checkpoint.path().string());
  saved.Restore(space_, checkpoint);
  checkpoint.EnterSection(kDistributionSection);
  strategy_->Load(checkpoint, saved.record.generation());
  if (guide_) {
    checkpoint.EnterSection(kGuideSection);
    guide_->Load(checkpoint);
  }
  checkpoint.EnterSection(kBestSection);
  std::visit([&](auto best) { checkpoint.ReadArray(best); }, best_.writable());
  checkpoint.Require(space_.Holds(best()), "the best point");
  ledger_.Load(saved.record, saved.settings.message, checkpoint, space_.layout().size(),
               static_cast<std::int64_t>(population()) * config().repeats());
  results_.Load(checkpoint, config(), saved.record.generation(), population());
  ranking_.lagrangian().Load(checkpoint);
  best_trial_ = {};
  if (checkpoint.version() > 1 && checkpoint.FindSection(kBestOutputsSection)) {
    best_trial_.extras = OutputsIn(checkpoint.Read(pb::Record::kOutputs).outputs().output());
    best_trial_.others.resize(output_names_.size() - 1);
    checkpoint.ReadArray(std::span(best_trial_.others));
  }
  if (collection_) collection_->Load(checkpoint, saved.record.started_in_double());
  more();
  unknown_sections_ = checkpoint.Finish();
  identity_ = saved.record.identity();
  started_in_double_ = saved.record.started_in_double();
  best_is_told_ = saved.record.best_is_told();
  moves_to_best_ = saved.record.moves_to_best();
  start_is_best_ = saved.record.start_is_best();
  fingerprints_.clear();
  ledger_.report().restarts = strategy_->restarts();
  // The limit of a front may have been lowered.
  if (collection_) collection_->Settle();
  DescribeCollection();
  // A change of the stop rules may change what a noisy search does next.
  if (noisy_) Plan();
}

}  // namespace saltus::internal
