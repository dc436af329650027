#ifndef SALTUS_PROTO_SRC_OUTPUT_VALUES_H_
#define SALTUS_PROTO_SRC_OUTPUT_VALUES_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/src/settings.h"

// The rules of `objective`, `constraint` and `prior` that the schema cannot declare.
namespace saltus::internal {

// The names of a result that the config does not name: of an episode, and of anything else.
inline constexpr std::string_view kReturnOutput = "return";
inline constexpr std::string_view kFitnessOutput = "fitness";

inline bool DeclaresOutputs(const pb::Config& config) {
  return !config.objective().empty() || !config.constraint().empty();
}

// What an evaluation must give: the objective, and then the output of each constraint. A name may
// come more than once.
std::vector<std::string> OutputNames(const pb::Config& config);

// The goal that the config's objective states, if it does.
std::optional<pb::Config::Goal> GoalOfObjective(const pb::Config& config);

// The values that a constraint allows, with its tolerance.
struct Allowed {
  explicit Allowed(const pb::ConstraintConfig& constraint);

  double lower;
  double upper;
};

// Such as "at most 90".
std::string DescribeBounds(const pb::ConstraintConfig& constraint);

void ValidateOutputs(const Settings& settings);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_OUTPUT_VALUES_H_
