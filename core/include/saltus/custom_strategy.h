#ifndef SALTUS_CUSTOM_STRATEGY_H_
#define SALTUS_CUSTOM_STRATEGY_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "saltus/api.h"
#include "saltus/custom_rule.h"

namespace saltus {
namespace internal {
struct NextDraw {
  std::uint64_t seed = 0;
  std::uint32_t number = 0;
};
}  // namespace internal

// One generation of a strategy of your own. The values are scaled: a variable with two bounds
// spans 1, a `log` variable is its logarithm, and integers and choices are rounded afterwards.
struct SALTUS_API StrategyStep {
  // The value of a declared setting. Any other name throws std::invalid_argument.
  double Setting(std::string_view setting) const;
  std::span<double> candidate(std::size_t member) const {
    return candidates.subspan(member * dimension, dimension);
  }
  // These fill `values` with standard normal numbers, or with uniform ones from 0 to below 1. The
  // numbers follow from the seed, the generation, and how many calls this step has made.
  void DrawNormal(std::span<double> values);
  void DrawUniform(std::span<double> values);

  std::int64_t generation;  // From 0.
  std::size_t population;
  std::size_t dimension;
  double sigma;  // The config's.
  std::span<const double> start;
  std::span<const double> lower;  // A bound may be infinite.
  std::span<const double> upper;
  std::span<const RuleSetting> settings;

  // These last from step to step, and are saved. The arrays of the state begin as zeros.
  std::span<const std::span<double>> state;
  std::span<double> mean;        // The run's answer. It begins as the start.
  std::span<double> candidates;  // End to end. Saltus clips them to the bounds.

  // Only for `learn`, with a value for each member. Higher is better, and a member that failed or
  // has no result is minus infinity.
  std::span<const double> merits{};   // With the constraints' penalties, which change over time.
  std::span<const double> fitness{};  // Without them, so that generations can be compared.
  // 0 for a member that meets every constraint, and infinity for one that failed.
  std::span<const double> violations{};
  // A row of the declared outputs for each member, in the user's own units and signs.
  std::span<const double> outputs{};

  internal::NextDraw next_draw{};
};

// The functions run on the thread that drives the search, and on every rank. They should keep
// nothing outside the step, and draw only from it, or a resumed run will differ. If one throws, the
// strategy stays as it was.
struct CustomStrategy {
  std::vector<RuleSetting> settings{};
  // The length of each array of the state.
  std::function<std::vector<std::size_t>(std::size_t population, std::size_t dimension)>
      state_sizes{};
  // Writes the generation's candidates.
  std::function<void(StrategyStep&)> propose{};
  // Takes their results. It is left out for a generation in which every member failed.
  std::function<void(StrategyStep&)> learn{};
  // It reads `outputs`, so a config may give it several objectives, or descriptors.
  bool reads_outputs = false;
};

// Makes `custom_strategy { name: ... }` choose the strategy. A name can be registered once.
SALTUS_API void RegisterStrategy(const std::string& name, CustomStrategy strategy);

}  // namespace saltus

#endif  // SALTUS_CUSTOM_STRATEGY_H_
