// Three clients fit one line by federated averaging. Each sees only its own stretch of x.

#include <saltus/saltus.h>

#include <cstdio>

class Site : public saltus::Client {
 public:
  Site(float from, int points) {
    for (int i = 0; i < points; ++i)
      xs_.push_back(from + static_cast<float>(i) / static_cast<float>(points));
  }

  std::int64_t Samples() const override { return std::ssize(xs_); }

  saltus::Answer Train(std::span<const float> weights, const saltus::Round& round) override {
    std::vector<float> line(weights.begin(), weights.end());
    saltus::Optimizer optimizer(round.config);
    for (std::int64_t step = 0; step < round.local_steps; ++step) {
      std::vector<float> gradient(2);
      for (const float x : xs_) {
        const float error = (line[0] * x + line[1] - (2 * x + 1)) / static_cast<float>(xs_.size());
        gradient[0] += error * x;
        gradient[1] += error;
      }
      optimizer.Update("line", line, gradient);
    }
    return {line, Samples()};
  }

 private:
  std::vector<float> xs_;
};

int main() {
  const auto config =
      saltus::ParseConfig("federation { per_round: 2 local_steps: 5 } stop { generations: 200 }");
  const auto result =
      saltus::Federate({std::make_shared<Site>(-1, 10), std::make_shared<Site>(0, 40),
                        std::make_shared<Site>(1, 25)},
                       {{"line", {2}}}, std::vector<float>(2), config);
  std::printf("y = %.2f x + %.2f\n", result.weights[0], result.weights[1]);
}
