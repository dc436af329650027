#ifndef SALTUS_CORE_SRC_ENGINE_CANDIDATES_H_
#define SALTUS_CORE_SRC_ENGINE_CANDIDATES_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "core/src/engine/remote_sampler.h"
#include "core/src/noise/stream.h"
#include "core/src/strategies/strategy.h"

namespace saltus::internal {

// Of a ticket's repeats or episodes.
constexpr Stream SeedsOf(std::uint64_t seed, Ticket ticket) {
  const bool given = ticket.generation < 0;
  return {seed, given ? Purpose::kStartSeed : Purpose::kEvaluationSeed,
          given ? 0 : static_cast<std::uint64_t>(ticket.generation), Low(ticket.member)};
}

// What is to be scored: the members of one generation, with their seeds. It only reads the
// distribution, and a candidate exists only once it is written to a caller's buffer. Threads may
// share it until the distribution moves. Members and sizes are not checked.
class Candidates {
 public:
  Candidates(const pb::Config& config, const Space& space, const Distribution& distribution,
             std::int64_t generation)
      : config_(config), space_(space), distribution_(&distribution), generation_(generation) {}
  // The one member that a draft was issued for.
  Candidates(const pb::Config& config, const Space& space, const Draft& draft, Ticket ticket)
      : config_(config),
        space_(space),
        distribution_(&draft),
        first_(ticket.member),
        generation_(ticket.generation),
        single_(true) {}
  // Given points, end to end, as the members of generation -1 from `first` on. Member 0 of that
  // generation is the start.
  Candidates(const pb::Config& config, const Space& space, std::span<const double> points,
             std::size_t first = 0)
      : config_(config), space_(space), points_(points), first_(first) {}

  std::int64_t generation() const { return generation_; }
  bool given() const { return distribution_ == nullptr; }
  std::size_t size() const {
    if (single_) return 1;
    return given() ? points_.size() / dimension() : distribution_->population();
  }
  std::size_t dimension() const { return space_.layout().size(); }
  std::size_t repeats() const { return config_.repeats(); }

  Ticket TicketOf(std::size_t member) const {
    return {generation_, static_cast<std::int64_t>(first_ + member)};
  }
  // Of one repeat or episode of a member.
  std::uint64_t Seed(std::size_t member, std::size_t repeat) const {
    return SeedsOf(config_.seed(), TicketOf(member)).Bits(Low(repeat));
  }

  // Writes the points of consecutive members, which all have one precision.
  void Sample(std::size_t first, std::span<const Values> points) const {
    if (!given()) return distribution_->Sample(TicketOf(first), points);
    for (const Values& point : points)
      space_.Convert(points_.subspan(first++ * dimension(), dimension()), point);
  }
  void Sample(std::size_t member, Values point) const { Sample(member, std::span(&point, 1)); }

  // Whether a RemoteSampler can sample them, from the outline of the search and what Pack gives.
  bool packs() const { return !given() && distribution_->packs(); }
  std::string Outline() const { return RemoteSampler::Outline(config_, space_); }
  std::string Pack() const { return distribution_->Pack(); }

  // With low-rank noise, a member is also this mean with its factors, as in LowRankNoise::Factor.
  // Whoever hands them to an evaluator sets it.
  std::span<const float> mean() const { return mean_; }
  void set_mean(std::span<const float> mean) { mean_ = mean; }
  void Factor(std::size_t member, std::span<float> factors) const {
    distribution_->Factor(TicketOf(member), mean_, factors);
  }

 private:
  const pb::Config& config_;
  const Space& space_;
  const Distribution* distribution_ = nullptr;
  std::span<const double> points_;
  std::size_t first_ = 0;
  std::span<const float> mean_;
  std::int64_t generation_ = -1;
  bool single_ = false;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_CANDIDATES_H_
