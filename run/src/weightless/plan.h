#ifndef SALTUS_RUN_SRC_WEIGHTLESS_PLAN_H_
#define SALTUS_RUN_SRC_WEIGHTLESS_PLAN_H_

#include <string>
#include <vector>

#include "core/src/noise/low_rank.h"
#include "proto/src/strategy_rules.h"
#include "saltus/weightless.h"

namespace saltus::internal {

// What is inside a WeightlessPlan. Its noise is that of a Search with the same config and layout.
class PlanState {
 public:
  // `complete` is for Use::kModule. Refuses patterns that match no tensor.
  PlanState(Settings complete, Layout shapes);

  double SigmaAt(std::int64_t generation) const;
  std::int64_t members_per_draw() const { return sampling.mirrored ? 2 : 1; }
  std::int64_t draws() const { return config().population() / members_per_draw(); }
  const pb::Config& config() const { return settings.message; }

  Settings settings;
  Layout layout;
  Sampling sampling;
  LowRankNoise noise;
  std::string rule;
  std::vector<TensorPlan> tensors;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_WEIGHTLESS_PLAN_H_
