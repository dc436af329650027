// Runs a strategy of your own on Rosenbrock's function.

#include <cstdio>

#include "differential_evolution.h"

int main() {
  differential_evolution::Register();
  const auto rosenbrock = [](std::span<const double> x) {
    return 100 * (x[1] - x[0] * x[0]) * (x[1] - x[0] * x[0]) + (1 - x[0]) * (1 - x[0]);
  };
  const auto config = saltus::ParseConfig("custom_strategy { name: 'differential_evolution' }");
  const auto result = saltus::Minimize(rosenbrock, std::vector{-1.2, 1.0}, config);
  std::printf("best point: %.4f %.4f\n", result.best[0], result.best[1]);
}
