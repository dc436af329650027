#ifndef SALTUS_RUN_SRC_WEIGHTLESS_STEPS_H_
#define SALTUS_RUN_SRC_WEIGHTLESS_STEPS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "proto/src/checkpoint.h"
#include "run/src/weightless/plan.h"

namespace saltus::internal {

// Turns a generation's merits into its step. Learning rates may change when a run resumes, so it
// keeps those of every earlier generation too.
class Steps {
 public:
  // The plan outlives it.
  explicit Steps(const PlanState& plan);

  // Whether these merits lead to a step. If not, the weights and the step count stay.
  static bool Moves(std::span<const double> merits);
  // For merits that do. There is no step if its gradient would be too large to work with.
  std::optional<WeightStep> Make(std::int64_t generation, std::int64_t count,
                                 std::span<const double> merits) const;

  void Describe(pb::WeightlessRecord& record) const;
  // The plan's own optimizer then holds from `generation` on.
  void Load(const pb::WeightlessRecord& record, std::int64_t generation,
            const CheckpointReader& checkpoint);

 private:
  struct Rate {
    double unscheduled;
    pb::ScheduleConfig schedule;
    double max_speed;
  };
  struct Epoch {
    pb::OptimizerConfig optimizer;
    std::vector<Rate> rates;  // For each tensor.
  };

  Epoch EpochOf(const pb::OptimizerConfig& optimizer) const;

  const PlanState& plan_;
  std::map<std::int64_t, Epoch> epochs_;  // By their first generation.
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_WEIGHTLESS_STEPS_H_
