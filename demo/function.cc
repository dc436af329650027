// Minimises a function of your own.

#include <saltus/saltus.h>

#include <cstdio>

int main() {
  const saltus::Config config =
      saltus::ParseConfig("open_es { sigma: 0.01 } stop { generations: 600 }");
  const auto distance = [](std::span<const double> x) {
    return (x[0] - 3) * (x[0] - 3) + 10 * (x[1] + 1) * (x[1] + 1);
  };
  const auto result = saltus::Minimize(distance, std::vector<double>{2, 0}, config);
  std::printf("best point: %.2f %.2f\n", result.best[0], result.best[1]);
}
