#ifndef SALTUS_CORE_SRC_STRATEGIES_PERTURBATION_H_
#define SALTUS_CORE_SRC_STRATEGIES_PERTURBATION_H_

#include <cstdint>
#include <span>

#include "core/src/noise/stream.h"
#include "core/src/strategies/values.h"
#include "saltus/ticket.h"
#include "saltus_private/config.pb.h"

namespace saltus::internal {

// Candidates as mean + sigma z, with one sigma for all parameters, mirrored or not.
class Perturbation {
 public:
  Perturbation(std::uint64_t seed, double sigma, pb::ScheduleConfig schedule, bool mirrored);

  double SigmaAt(std::int64_t generation) const;
  double unscheduled_sigma() const { return sigma_; }

  // A mirrored pair shares one draw, which its second member takes with the opposite sign.
  std::int64_t DrawOf(std::int64_t member) const { return mirrored_ ? member / 2 : member; }
  double SignOf(std::int64_t member) const { return mirrored_ && member % 2 == 1 ? -1 : 1; }
  Stream NoiseOf(std::int64_t generation, std::int64_t draw) const;

  // As Distribution::Sample. All candidates have the same precision.
  void Sample(std::span<const float> mean, Ticket first, std::span<const Values> candidates) const;

 private:
  // One member, or the two of a mirrored pair.
  void SampleDraw(std::span<const float> mean, Ticket first, double sigma,
                  std::span<const Values> candidates) const;

  std::uint64_t seed_;
  double sigma_;
  pb::ScheduleConfig schedule_;
  bool mirrored_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_PERTURBATION_H_
