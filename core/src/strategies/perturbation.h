#ifndef SALTUS_CORE_SRC_STRATEGIES_PERTURBATION_H_
#define SALTUS_CORE_SRC_STRATEGIES_PERTURBATION_H_

#include <cstdint>
#include <optional>
#include <span>

#include "base/src/values.h"
#include "core/src/noise/low_rank.h"
#include "core/src/noise/stream.h"
#include "core/src/space/space.h"
#include "proto/src/checkpoint.h"
#include "proto/src/strategy_rules.h"
#include "saltus/ticket.h"

namespace saltus::internal {

// The config's low-rank noise, if it has that.
std::optional<LowRankNoise> LowRankOf(const pb::Config& config, const Layout& layout);
// Of the stream that its noise comes from.
Purpose PurposeOf(const Sampling& sampling);

// How the gradient strategies draw: mean + sigma z, mirrored or not, with dense or low-rank z.
class Perturbation {
 public:
  // For the strategy of a complete config. The space outlives it.
  Perturbation(const pb::Config& config, const Space& space);

  double SigmaAt(std::int64_t generation) const;
  double unscheduled_sigma() const { return sampling_.sigma; }
  std::size_t population() const { return population_; }

  // A common sigma is this share of the config's, which is below 1 for a while after a retreat.
  double narrowing() const { return narrowing_; }
  void Narrow(double factor);
  void Save(CheckpointWriter& checkpoint) const;
  void Load(CheckpointReader& checkpoint);
  // As Distribution::Pack, for the arguments of Sample.
  std::string Pack(std::span<const float> mean, std::span<const float> sigmas) const;

  // A mirrored pair shares one draw, which its second member takes with the opposite sign.
  std::int64_t DrawOf(std::int64_t member) const {
    return sampling_.mirrored ? member / 2 : member;
  }
  double SignOf(std::int64_t member) const {
    return sampling_.mirrored && member % 2 == 1 ? -1 : 1;
  }
  Stream NoiseOf(std::int64_t generation, std::int64_t draw) const;

  // As Distribution::Sample. All candidates have the same precision. `sigmas`, unless it is empty,
  // has one for each parameter in place of the common one.
  void Sample(std::span<const float> mean, std::span<const float> sigmas, Ticket first,
              std::span<const Values> candidates) const;
  // Keeps the neighbours of each integer within reach. Sample does so itself for a common sigma.
  void RaiseIntegerSigmas(std::span<const float> mean, std::span<float> sigmas) const;

  // As LowRankNoise::Factor, if the noise is of that kind.
  void Factor(std::span<const float> mean, Ticket ticket, std::span<float> factors) const;
  // Adds weights[d] times the z of each draw d to the coordinates from `begin`.
  void AddWeighted(std::int64_t generation, std::size_t begin, std::span<const float> weights,
                   std::span<float> sum) const;

 private:
  // One member, or the two of a mirrored pair.
  void SampleDraw(std::span<const float> mean, std::span<const float> sigmas, Ticket first,
                  double sigma, std::span<const Values> candidates) const;

  // Turns the coordinates at the start of a candidate into its point. `sigma` is the common one, or
  // 0.
  void ToPoint(std::span<const float> mean, double sigma, Values candidate) const;

  const Space& space_;
  std::size_t population_;
  std::uint64_t seed_;
  Sampling sampling_;
  std::optional<LowRankNoise> low_rank_;
  bool saves_narrowing_;
  double narrowing_ = 1;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_PERTURBATION_H_
