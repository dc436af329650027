#ifndef SALTUS_PROTO_SRC_OUTPUT_VALUES_H_
#define SALTUS_PROTO_SRC_OUTPUT_VALUES_H_

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proto/src/settings.h"

// The rules of `objective`, `constraint`, `descriptor` and `prior` that the schema cannot declare.
namespace saltus::internal {

// The names of a result that the config does not name: of an episode, and of anything else.
inline constexpr std::string_view kReturnOutput = "return";
inline constexpr std::string_view kFitnessOutput = "fitness";

inline bool DeclaresOutputs(const pb::Config& config) {
  return !config.objective().empty() || !config.constraint().empty() ||
         !config.descriptor().empty();
}
// The first kind of field that makes it do so.
std::string_view FirstOutputField(const pb::Config& config);

inline constexpr std::size_t kMostObjectives = 5;
inline std::size_t ObjectiveCount(const pb::Config& config) {
  return std::max(config.objective_size(), 1);
}
inline bool HasFront(const pb::Config& config) { return config.objective_size() > 1; }
inline bool HasArchive(const pb::Config& config) { return !config.descriptor().empty(); }
// Whether its result is many points.
inline bool Collects(const pb::Config& config) { return HasFront(config) || HasArchive(config); }

// What an evaluation must give: the objectives, the output of each constraint, and the descriptors.
// A name may come more than once.
std::vector<std::string> OutputNames(const pb::Config& config);

// The goal that the config's first objective states, if it does.
std::optional<pb::Config::Goal> GoalOfObjective(const pb::Config& config);

// For each objective of a complete config, +1 to maximise and -1 to minimise.
std::vector<double> ObjectiveSigns(const pb::Config& config);

// The cells of the grid, or the Voronoi cells. It is a double, so that no product overflows.
double CellCount(const pb::Config& config);

// The values that a constraint allows, with its tolerance.
struct Allowed {
  explicit Allowed(const pb::ConstraintConfig& constraint);

  double lower;
  double upper;
};

// Such as "at most 90".
std::string DescribeBounds(const pb::ConstraintConfig& constraint);

void ValidateOutputs(const Settings& settings);
// Gives the objectives after the first this goal, unless they state one.
void DefaultGoalOfOthers(pb::Config& config, pb::Config::Goal goal);
// The size of a front, and the cells of an archive. The dimension is 0 for a network.
void CompleteCollection(pb::Config& config, std::size_t dimension);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_OUTPUT_VALUES_H_
