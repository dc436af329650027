// Drives the engine from a loop of your own, to fit the line y = 2 x + 1 by its largest error.

#include <saltus/saltus.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

int main() {
  const saltus::Config config = saltus::ParseConfig(R"(
    goal: MINIMIZE
    open_es { sigma: 0.02 }
    stop { target: 0.002 generations: 1000 }
  )");
  const saltus::Layout layout = {{"line.slope", {1}}, {"line.bias", {1}}};
  std::vector<float> weights(layout.size());
  const std::span<float> slope = layout.View("line.slope", weights);
  const std::span<float> bias = layout.View("line.bias", weights);

  saltus::Engine engine(config, layout, weights);
  while (!engine.stopped()) {
    for (const saltus::Ticket ticket : engine.Ask()) {
      engine.Sample(ticket, weights);
      float error = 0;
      for (const float x : {-1.0F, 0.0F, 1.0F}) {
        error = std::max(error, std::abs(slope[0] * x + bias[0] - (2 * x + 1)));
      }
      engine.Tell(ticket, error);
    }
    engine.Update();
  }
  engine.Best(weights);
  std::printf("y = %.2f x + %.2f\n", slope[0], bias[0]);
}
