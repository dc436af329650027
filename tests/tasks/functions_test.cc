#include "tasks/src/functions/functions.h"

#include <cmath>
#include <numbers>

#include "tests/support/support.h"

namespace saltus::test::functions_test {
namespace {

TEST(Functions, MatchHandCalculations) {
  const std::vector<float> x = {1, -2, 0.5};
  EXPECT_EQ(internal::Sphere(x), 5.25);
  EXPECT_NEAR(internal::Ellipsoid(3)(x), 1 + 4e3 + 0.25e6, 1e-7);
  EXPECT_EQ(internal::Rosenbrock(x), 900 + 1225 + 9);
  EXPECT_NEAR(internal::Rastrigin(x), 25.25, 1e-13);
  EXPECT_EQ(internal::Rosenbrock(std::vector<float>{3}), 4);
  EXPECT_EQ(internal::Ellipsoid(1)(std::vector<float>{3}), 9);
  EXPECT_TRUE(std::isfinite(internal::Sphere(std::vector<float>{1e37F})));
}

TEST(Functions, MatchPlainLoopsAtAwkwardLengths) {
  OnEveryTarget([] {
    for (const std::size_t size : kAwkwardLengths) {
      if (size == 1) continue;
      std::vector<float> x = RandomFloats(size, 4);
      for (float& value : x) value *= 5;
      double sphere = 0;
      double ellipsoid = 0;
      double rosenbrock = 0;
      double rastrigin = 0;
      for (std::size_t i = 0; i < size; ++i) {
        const double v = x[i];
        sphere += v * v;
        ellipsoid += std::pow(1e6, static_cast<double>(i) / static_cast<double>(size - 1)) * v * v;
        if (i + 1 < size) rosenbrock += 100 * std::pow(x[i + 1] - v * v, 2) + std::pow(1 - v, 2);
        rastrigin += 10 + v * v - 10 * std::cos(2 * std::numbers::pi * v);
      }
      EXPECT_NEAR(internal::Sphere(x) / sphere, 1, 1e-12) << size;
      EXPECT_NEAR(internal::Ellipsoid(size)(x) / ellipsoid, 1, 1e-12) << size;
      EXPECT_NEAR(internal::Rosenbrock(x) / rosenbrock, 1, 1e-12) << size;
      EXPECT_NEAR(internal::Rastrigin(x) / rastrigin, 1, 1e-12) << size;
    }
  });
}

}  // namespace
}  // namespace saltus::test::functions_test
