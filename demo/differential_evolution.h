// A strategy of your own: differential evolution (Storn and Price 1997), in its rand/1/bin form.
#ifndef SALTUS_DEMO_DIFFERENTIAL_EVOLUTION_H_
#define SALTUS_DEMO_DIFFERENTIAL_EVOLUTION_H_

#include <saltus/saltus.h>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace differential_evolution {

// The arrays of the state. Each parent has a point, a fitness and a violation.
constexpr std::size_t kParents = 0, kFitness = 1, kViolations = 2;

inline void Propose(saltus::StrategyStep& step) {
  const std::size_t n = step.population;
  const std::size_t d = step.dimension;
  if (step.generation == 0) {
    step.DrawNormal(step.candidates);
    for (std::size_t i = 0; i < n * d; ++i)
      step.candidates[i] = step.start[i % d] + step.sigma * step.candidates[i];
    std::ranges::copy(step.candidates, step.state[kParents].begin());
    std::ranges::fill(step.state[kViolations], INFINITY);
    return;
  }
  std::vector<double> picks(4 * n);
  std::vector<double> chances(n * d);
  step.DrawUniform(picks);
  step.DrawUniform(chances);
  const double weight = step.Setting("weight");
  const double crossover = step.Setting("crossover");
  const std::span<const double> parents = step.state[kParents];
  for (std::size_t m = 0; m < n; ++m) {
    const auto pick = [&](std::size_t k, std::size_t count) {
      return static_cast<std::size_t>(picks[4 * m + k] * static_cast<double>(count));
    };
    const std::size_t a = pick(0, n);
    const std::size_t b = pick(1, n);
    const std::size_t c = (b + 1 + pick(2, n - 1)) % n;
    for (std::size_t i = 0; i < d; ++i) {
      const double mutant = parents[a * d + i] + weight * (parents[b * d + i] - parents[c * d + i]);
      const bool crosses = chances[m * d + i] < crossover || i == pick(3, d);
      step.candidate(m)[i] = crosses ? mutant : parents[m * d + i];
    }
  }
}

// A candidate replaces its parent unless it is worse: first by its violation, then by its fitness.
inline void Learn(saltus::StrategyStep& step) {
  const std::size_t d = step.dimension;
  const auto cost = [&](std::size_t m) {
    return std::pair(step.state[kViolations][m], -step.state[kFitness][m]);
  };
  std::size_t best = 0;
  for (std::size_t m = 0; m < step.population; ++m) {
    if (std::pair(step.violations[m], -step.fitness[m]) <= cost(m)) {
      std::ranges::copy(step.candidate(m), &step.state[kParents][m * d]);
      step.state[kFitness][m] = step.fitness[m];
      step.state[kViolations][m] = step.violations[m];
    }
    if (cost(m) < cost(best)) best = m;
  }
  std::ranges::copy(step.state[kParents].subspan(best * d, d), step.mean.begin());
}

inline void Register() {
  saltus::RegisterStrategy("differential_evolution",
                           {.settings = {{"weight", 0.7, 0, 2}, {"crossover", 0.9, 0, 1}},
                            .state_sizes =
                                [](std::size_t n, std::size_t d) {
                                  return std::vector{n * d, n, n};
                                },
                            .propose = Propose,
                            .learn = Learn});
}

}  // namespace differential_evolution

#endif  // SALTUS_DEMO_DIFFERENTIAL_EVOLUTION_H_
