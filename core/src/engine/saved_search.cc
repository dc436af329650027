// Search::Save and Search::Load.

#include "core/src/engine/saved_search.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/src/errors.h"
#include "core/src/engine/search.h"
#include "core/src/noise/stream.h"
#include "proto/src/comparison.h"
#include "proto/src/complete.h"
#include "proto/src/overlay.h"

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
  for (const auto& [side, size] : {std::pair(&saved.bounds.lower, record.lower_bounds()),
                                   {&saved.bounds.upper, record.upper_bounds()}}) {
    archive.RequireRoomFor(static_cast<double>(size) * sizeof(double));
    side->resize(size);
    archive.ReadArray(std::span(*side));
  }
  // A search has its mean, its best candidate, and a result for each member.
  const pb::Config& config = saved.settings.message;
  const auto copy = static_cast<double>(sizeof(float) * saved.layout.size());
  archive.Require(config.has_federation() == (archive.content() != pb::HeaderRecord::SEARCH),
                  "its config");
  archive.RequireRoomFor(config.has_federation()
                             ? copy
                             : 2 * copy +
                                   static_cast<double>(sizeof(double) * config.population()));
  return saved;
}

void RequireSameProblem(const SavedSearch& saved, const Settings& settings, const Layout& layout,
                        std::uint32_t data_checksum, const std::filesystem::path& path) {
  RequireResumable(saved.settings.message, settings, path.string());
  for (std::size_t i = 0; i < std::max(layout.tensors().size(), saved.layout.tensors().size());
       ++i) {
    if (Describe(saved.layout, i) == Describe(layout, i)) continue;
    Refuse("{} is from another problem: tensor {} is {} there, and {} here", path.string(), i,
           Describe(saved.layout, i), Describe(layout, i));
  }
  if (saved.record.data_checksum() != data_checksum) {
    Refuse(
        "{} is from another problem: its table, template, model file or space of actions has "
        "changed; to go "
        "on with it, start a run with start_weights",
        path.string());
  }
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

void WriteMoments(ArchiveWriter& archive, const Moments& moments) {
  pb::Record record;
  record.mutable_moments()->set_count(moments.count);
  record.mutable_moments()->set_features(moments.mean.size());
  archive.Write(record);
  archive.WriteArray(std::span(moments.mean));
  archive.WriteArray(std::span(moments.squares));
}

Moments ReadMoments(ArchiveReader& archive) {
  const pb::MomentsRecord record = archive.Read(pb::Record::kMoments).moments();
  archive.Require(IsCount(record.count()), "a counter");
  archive.RequireRoomFor(2.0 * sizeof(double) * static_cast<double>(record.features()));
  Moments moments{record.count(), std::vector<double>(record.features()),
                  std::vector<double>(record.features())};
  archive.ReadArray(std::span(moments.mean));
  archive.ReadArray(std::span(moments.squares));
  return moments;
}

std::unique_ptr<Search> LoadSearch(const std::filesystem::path& path, const Config* config) {
  ArchiveReader archive(path, pb::HeaderRecord::SEARCH);
  const SavedSearch saved = ReadSavedSearch(archive);
  Settings settings = saved.settings;
  if (config != nullptr) {
    const Settings& changes = Settings::Of(*config);
    Overlay(changes.message, settings.message);
    settings.origins = changes.origins;
  }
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
  search->Load(saved, archive);
  return search;
}

void Search::Save(const std::filesystem::path& path) const {
  const std::lock_guard lock(results_mutex_);
  pb::SearchRecord counters;
  ledger_.Describe(counters);
  counters.set_identity(identity_);
  if (observed_.count > 0) counters.set_observed(true);
  if (started_in_double_) counters.set_started_in_double(true);
  if (data_checksum_ != 0) counters.set_data_checksum(data_checksum_);
  if (start_pending_) counters.set_start_pending(true);
  const Bounds& bounds = space_.bounds();
  if (!bounds.lower.empty()) counters.set_lower_bounds(bounds.lower.size());
  if (!bounds.upper.empty()) counters.set_upper_bounds(bounds.upper.size());
  WriteRun(path, pb::HeaderRecord::SEARCH, settings_, counters, layout(),
           [&](ArchiveWriter& archive) {
             archive.WriteArray(std::span(bounds.lower));
             archive.WriteArray(std::span(bounds.upper));
             strategy_->Save(archive);
             archive.WriteArray(BytesOf(best()));
             ledger_.SaveBestTested(archive);
             results_.Save(archive);
             if (observed_.count == 0) return;
             WriteMoments(archive, observed_);
             WriteMoments(archive, observed_at_best_);
           });
}

void Search::Load(const SavedSearch& saved, ArchiveReader& archive) {
  RequireSameProblem(saved, settings_, layout(), data_checksum_, archive.path());
  if (saved.bounds != space_.bounds())
    Refuse("{} is from another problem: lower and upper cannot change when a run resumes",
           archive.path().string());
  strategy_->Load(archive, saved.record.generation());
  std::visit([&](auto best) { archive.ReadArray(best); }, best_.writable());
  archive.Require(space_.Holds(best()), "the best point");
  ledger_.Load(saved.record, saved.settings.message, archive, layout().size(),
               static_cast<std::int64_t>(population()) * config().repeats());
  results_.Load(archive, saved.record.generation(), population());
  for (Moments* moments : {&observed_, &observed_at_best_}) {
    *moments = saved.record.observed() ? ReadMoments(archive) : Moments();
    const std::vector<std::int64_t>& first = layout().tensors()[0].shape;
    archive.Require(
        moments->count == 0 || (first.size() == 2 && std::ssize(moments->mean) == first[1]),
        "the normaliser");
  }
  archive.Finish();
  identity_ = saved.record.identity();
  started_in_double_ = saved.record.started_in_double();
  start_pending_ = scores_start_ && saved.record.start_pending();
  fingerprints_.clear();
  FollowStrategy();
}

}  // namespace saltus::internal
