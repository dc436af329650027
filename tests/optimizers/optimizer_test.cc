#include <cmath>

#include "tests/support/rules.h"
#include "tests/support/support.h"

namespace saltus::test::optimizer_test {
namespace {

using testing::ElementsAre;
using testing::FloatEq;

float AfterSteps(const std::string& block, const Floats& gradients) {
  Optimizer optimizer = Make(block);
  Floats weights = {2};
  for (const float gradient : gradients) optimizer.Update("w", weights, Floats{gradient});
  return weights[0];
}

TEST(Optimizer, MatchesHandCalculations) {
  EXPECT_FLOAT_EQ(AfterSteps("learning_rate: 0.1 sgd {}", {1, 3}), 1.6F);
  // Velocities 1 and 3.5.
  EXPECT_FLOAT_EQ(AfterSteps("learning_rate: 0.1 sgd { momentum: 0.5 }", {1, 3}), 1.55F);
  // Directions 1.5 and 4.75.
  EXPECT_FLOAT_EQ(AfterSteps("learning_rate: 0.1 sgd { momentum: 0.5 nesterov: true }", {1, 3}),
                  1.375F);
  // Corrected, m is 1 and then 7/3, and s is 1 and then 19/3.
  EXPECT_FLOAT_EQ(AfterSteps("learning_rate: 0.1 adam { beta1: 0.5 beta2: 0.5 }", {1, 3}),
                  1.9 - 0.1 * (7.0 / 3) / std::sqrt(19.0 / 3));
  EXPECT_FLOAT_EQ(AfterSteps("learning_rate: 0.1 weight_decay: 0.5 adam {}", {3}), 1.8F);
  EXPECT_FLOAT_EQ(AfterSteps("learning_rate: 0.1 weight_decay: 0.5 decay_mode: L2 adam {}", {3}),
                  1.9F);
}

TEST(Optimizer, TheFirstStepFixesTheSizeOfAName) {
  Optimizer optimizer = Make("learning_rate: 1 sgd {}");
  Floats two(2);
  Floats three(3);
  EXPECT_TRUE(Refuses(
      [&] {
        optimizer.Update("w", three, Floats{1, 1, NAN});
      },
      {"\"w\"", "nan at index 2"}));
  optimizer.Update("w", two, Floats{1, 1});
  EXPECT_TRUE(Refuses(
      [&] {
        optimizer.Update("w", three, Floats{1, 1, 1});
      },
      {"\"w\"", "size 3", "size 2"}));
  EXPECT_TRUE(Refuses(
      [&] {
        optimizer.Update("w", two, Floats{1, 1, 1});
      },
      {"\"w\"", "2 weights", "size 3"}));
  EXPECT_THAT(two, ElementsAre(-1, -1));
  EXPECT_THAT(three, ElementsAre(0, 0, 0));
}

TEST(Optimizer, EntriesAreInheritedAndTheLaterWins) {
  Optimizer optimizer = Make(R"(learning_rate: 0.1 weight_decay: 0.5 sgd {}
                                parameter { name: "*.bias" weight_decay: 0 learning_rate: 0.2 }
                                parameter { name: "b[0].*" learning_rate: 1 })");
  Floats w(4, 2);
  const Floats g = {1};
  optimizer.Step({{"a.weight", {w.data(), 1}, g},
                  {"a.bias", {&w[1], 1}, g},
                  {"b[0].bias", {&w[2], 1}, g},
                  {"b0.bias", {&w[3], 1}, g}});
  EXPECT_THAT(w, ElementsAre(FloatEq(1.8F), FloatEq(1.8F), FloatEq(1), FloatEq(1.8F)));
}

}  // namespace
}  // namespace saltus::test::optimizer_test
