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
  for (const auto& [side, size] : {std::pair(&saved.bounds.lower, record.lower_bounds()),
                                   {&saved.bounds.upper, record.upper_bounds()}}) {
    archive.RequireRoomFor(static_cast<double>(size) * sizeof(double));
    side->resize(size);
    archive.ReadArray(std::span(*side));
  }
  // A search has its mean, its best candidate, and a result for each member.
  const pb::Config& config = saved.settings.message;
  const auto copy = static_cast<double>(sizeof(float) * saved.layout.size());
  const auto results = static_cast<double>(sizeof(double) * config.population());
  archive.RequireRoomFor(archive.content() == pb::HeaderRecord::SEARCH ? 2 * copy + results : copy);
  return saved;
}

void WriteRun(const std::filesystem::path& path, pb::HeaderRecord::Content content,
              const Settings& settings, const pb::SearchRecord& counters, const Layout& layout,
              FunctionRef<void(ArchiveWriter&)> write) {
  WriteArchive(path, content, settings.ToConfig(), [&](ArchiveWriter& archive) {
    pb::Record record;
    *record.mutable_search() = counters;
    record.mutable_search()->set_noise_version(kNoiseVersion);
    record.mutable_search()->set_tensors(layout.tensors().size());
    archive.Write(record);
    for (const Layout::Tensor& tensor : layout.tensors()) {
      record.Clear();
      record.mutable_shape()->set_name(tensor.name);
      record.mutable_shape()->mutable_extent()->Add(tensor.shape.begin(), tensor.shape.end());
      archive.Write(record);
    }
    write(archive);
  });
}

std::unique_ptr<Search> LoadSearch(const std::filesystem::path& path, const Config* config) {
  ArchiveReader archive(path, pb::HeaderRecord::SEARCH);
  const SavedSearch saved = ReadSavedSearch(archive);
  Settings settings = config == nullptr
                          ? saved.settings
                          : Inherit(saved.settings.message, path.string(), Settings::Of(*config));
  // The run that saved it may have left out the task.
  if (!saved.settings.message.has_task()) settings.message.clear_task();
  settings = Complete(std::move(settings), Use::kAsSaved,
                      HasTests(saved.settings.message) ? 0 : saved.layout.size());
  // The file is known to have room for its own config's search, and not for another.
  RequireResumable(saved.settings.message, settings, path.string());

  auto search =
      std::make_unique<Search>(settings, saved.layout, ConstValues(),
                               SearchOptions{.will_load = true,
                                             .data_checksum = saved.record.data_checksum(),
                                             .bounds = saved.bounds});
  search->Load(saved, archive, [] {});
  return search;
}

void Search::Save(const std::filesystem::path& path, FunctionRef<void(ArchiveWriter&)> more) const {
  const std::lock_guard lock(results_mutex_);
  pb::SearchRecord counters;
  ledger_.Describe(counters);
  counters.set_identity(identity_);
  if (started_in_double_) counters.set_started_in_double(true);
  if (data_checksum_ != 0) counters.set_data_checksum(data_checksum_);
  if (start_pending_) counters.set_start_pending(true);
  const Bounds& bounds = space_.bounds();
  if (!bounds.lower.empty()) counters.set_lower_bounds(bounds.lower.size());
  if (!bounds.upper.empty()) counters.set_upper_bounds(bounds.upper.size());
  const auto write = [&](ArchiveWriter& archive) {
    archive.WriteArray(std::span(bounds.lower));
    archive.WriteArray(std::span(bounds.upper));
    archive.BeginSection(kDistributionSection);
    strategy_->Save(archive);
    archive.BeginSection(kBestSection);
    archive.WriteArray(BytesOf(best()));
    ledger_.SaveBestTested(archive);
    results_.Save(archive);
    more(archive);
    for (const Section& section : unknown_sections_) archive.Write(section);
  };
  WriteRun(path, pb::HeaderRecord::SEARCH, settings_, counters, space_.layout(), write);
}

void Search::Load(const SavedSearch& saved, ArchiveReader& archive, FunctionRef<void()> more) {
  if (saved.bounds != space_.bounds())
    Refuse("{} is from another problem: lower and upper cannot change when a run resumes",
           archive.path().string());
  archive.EnterSection(kDistributionSection);
  strategy_->Load(archive, saved.record.generation());
  archive.EnterSection(kBestSection);
  std::visit([&](auto best) { archive.ReadArray(best); }, best_.writable());
  archive.Require(space_.Holds(best()), "the best point");
  ledger_.Load(saved.record, saved.settings.message, archive, space_.layout().size(),
               static_cast<std::int64_t>(population()) * config().repeats());
  results_.Load(archive, config(), saved.record.generation(), population());
  more();
  unknown_sections_ = archive.Finish();
  identity_ = saved.record.identity();
  started_in_double_ = saved.record.started_in_double();
  start_pending_ = scores_start_ && saved.record.start_pending();
  fingerprints_.clear();
  ledger_.report().restarts = strategy_->restarts();
}

}  // namespace saltus::internal
