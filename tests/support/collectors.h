#ifndef SALTUS_TESTS_SUPPORT_COLLECTORS_H_
#define SALTUS_TESTS_SUPPORT_COLLECTORS_H_

#include <array>
#include <string>
#include <vector>

#include "tests/support/strategies.h"
#include "tests/support/support.h"

// Lets the suites over every strategy take those that fill a front or an archive.
namespace saltus::test {

// The output "second" is a point's first value, or what a Glider spends.
inline const std::vector<std::string> kEveryCollector = {
    "pareto {} max_front: 10 objective { name: 'return' } objective { name: 'second' goal: "
    "MINIMIZE }",
    "cma_mae { emitters: 3 } descriptor { name: 'second' lower: -1 upper: 1 }",
    "cma_mae { emitters: 2 worst_fitness: 0 } voronoi_cells: 70 descriptor { name: 'second' lower: "
    "0 upper: 2 }",
};

inline std::vector<std::string> EveryStrategyAndCollector() {
  std::vector<std::string> configs = kEveryFunctionStrategy;
  configs.insert(configs.end(), kEveryCollector.begin(), kEveryCollector.end());
  return configs;
}

bool Collects(const Config& config);

// Minimize, with the second output if the config needs one.
template <class Function>
Result<float> MinimizeAny(const Function& function, const std::vector<float>& start,
                          const Config& config, const RunOptions& options = {}) {
  if (!Collects(config)) return Minimize(function, start, config, options);
  const auto both = [&](std::span<const float> x) {
    return std::array<double, 2>{function(x), x[0]};
  };
  return Minimize(both, start, config, options);
}

// A mass on a line, which is rewarded for being near 1.
class Glider final : public Environment {
 public:
  EnvironmentSpec Spec() const override { return {2, Continuous(1, -1, 1), 20}; }
  void Reset(std::uint64_t seed, Mode mode, std::span<float> observation) override;
  StepResult Step(std::span<const float> action, std::span<float> observation) override;
  Outputs EpisodeOutputs() const override { return {{"second", spent_}}; }

 private:
  double spent_ = 0;
};

// Train, on a Glider if the config needs the second output.
TrainResult TrainAny(const BatchEnvironmentFactory& usual, const Config& config,
                     const RunOptions& options);

// The bytes of the files of a run's front or archive, if it has either.
std::string MembersIn(const std::filesystem::path& folder);

}  // namespace saltus::test

#endif  // SALTUS_TESTS_SUPPORT_COLLECTORS_H_
