#include "saltus/sampler.h"

#include "base/src/errors.h"
#include "base/src/simd.h"
#include "core/src/collections/collection.h"
#include "core/src/engine/fingerprint.h"
#include "core/src/engine/saved_search.h"
#include "core/src/guides/guide.h"
#include "core/src/strategies/strategy_kinds.h"

namespace saltus {

struct __attribute__((visibility("hidden"))) Sampler::State {
  explicit State(internal::CheckpointReader& checkpoint)
      : saved(internal::ReadSavedSearch(checkpoint)),
        space(saved.settings, saved.layout, saved.bounds) {
    saved.Restore(space, checkpoint);
    strategy = LoadDistribution(saved.settings, space, checkpoint, generation());
    guide = MakeGuide(saved.settings.message, space, *strategy);
    distribution = guide ? guide.get() : strategy.get();
    if (guide) {
      checkpoint.EnterSection(internal::kGuideSection);
      guide->Load(checkpoint);
    }
    collection = internal::Collection::Make(saved.settings.message, space, true);
    if (collection) collection->Load(checkpoint, saved.record.started_in_double());
    fingerprint =
        internal::Fingerprint(saved.record.identity(), distribution->MeanAt(generation()));
  }

  std::int64_t generation() const { return saved.record.generation(); }
  std::int64_t population() const { return static_cast<std::int64_t>(distribution->population()); }

  void Sample(Ticket ticket, internal::Values candidate) const {
    if (ticket.generation != generation() || ticket.member < 0 || ticket.member >= population()) {
      internal::Refuse(
          "unknown ticket {{generation {}, member {}}}: the sampler has generation {}, with "
          "members 0 to {}",
          ticket.generation, ticket.member, generation(), population() - 1);
    }
    saved.layout.RequireSize(internal::SizeOf(candidate));
    distribution->Sample(ticket, {&candidate, 1});
  }

  void CopyMean(internal::Values to) const {
    CopyAnswer(collection.get(), *distribution, space, generation(), to);
  }

  internal::SavedSearch saved;
  internal::Space space;
  std::unique_ptr<internal::Distribution> strategy;
  std::unique_ptr<internal::Guide> guide;
  std::unique_ptr<internal::Collection> collection;
  const internal::Distribution* distribution;  // The guide, or else the strategy.
  std::uint64_t fingerprint;
};

Sampler Sampler::Load(const std::filesystem::path& checkpoint) {
  internal::ApplySimdCap();
  internal::CheckpointReader reader(checkpoint, pb::HeaderRecord::SEARCH);
  return Sampler(std::make_shared<const State>(reader));
}

std::int64_t Sampler::generation() const { return state_->generation(); }
std::int64_t Sampler::population() const { return state_->population(); }
std::uint64_t Sampler::fingerprint() const { return state_->fingerprint; }
const Layout& Sampler::layout() const { return state_->saved.layout; }

void Sampler::Sample(Ticket ticket, View<float> candidate) const {
  state_->Sample(ticket, candidate);
}
void Sampler::Sample(Ticket ticket, View<double> candidate) const {
  state_->Sample(ticket, candidate);
}
void Sampler::Mean(View<float> mean) const { state_->CopyMean(mean); }
void Sampler::Mean(View<double> mean) const { state_->CopyMean(mean); }

}  // namespace saltus
