#include <array>
#include <cmath>
#include <numeric>

#include "core/src/strategies/cma/covariance.h"
#include "tests/support/support.h"

namespace saltus::test::limited_covariance_test {
namespace {

// Three steps fit the directions exactly, so nothing is lost to the projection.
TEST(LimitedCovariance, HoldsAFewStepsExactlyAndUnshapeUndoesShape) {
  constexpr std::size_t kSize = 523;
  constexpr std::size_t kStride = internal::StrideOf(kSize);
  const std::vector<float> steps = RandomFloats(3 * kSize, 4);
  const std::array weights = {0.75, 2.0, 1.0};
  OnEveryTarget([&] {
    internal::AlignedArray<double> z(kSize * kStride);
    internal::AlignedArray<double> y(kSize * kStride);
    for (std::size_t m = 0; m < 3; ++m) std::copy_n(&steps[m * kSize], kSize, &y[m * kStride]);
    const auto covariance = internal::MakeLimitedCovariance(kSize, 2);
    covariance->Reset();
    covariance->Update({y.data(), 3, kSize, kStride}, weights.data(), 0.25);
    for (std::size_t i = 0; i < kSize; ++i) z[i * kStride + i] = 1;
    covariance->Shape({z.data(), kSize, kSize, kStride}, {y.data(), kSize, kSize, kStride});
    std::vector<double> deviations(kSize);
    covariance->GetDeviations(deviations);
    for (const auto& [i, j] : {std::pair(0, 0), {1, 522}, {515, 515}, {300, 7}}) {
      double expected = i == j ? 0.25 : 0;
      for (std::size_t m = 0; m < 3; ++m)
        expected += weights[m] * steps[m * kSize + i] * steps[m * kSize + j];
      double product = 0;
      for (std::size_t m = 0; m < kSize; ++m) product += y[m * kStride + i] * y[m * kStride + j];
      EXPECT_NEAR(product, expected, 1e-10);
      EXPECT_TRUE(i != j || std::abs(deviations[i] * deviations[i] - expected) < 1e-10);
    }
    covariance->Unshape(&y[9 * kStride]);
    for (std::size_t i = 0; i < kSize; ++i) EXPECT_NEAR(y[9 * kStride + i], i == 9, 1e-10);
  });
}

TEST(LimitedCovariance, ItsKernelsGiveThePlainResultsOnEveryTarget) {
  constexpr std::size_t kCount = 7;
  for (const std::size_t size : {1, 13, 300}) {
    const std::size_t stride = internal::StrideOf(size);
    const std::vector<float> random = RandomFloats(kCount * size, 5);
    internal::AlignedArray<double> values(kCount * stride);
    const internal::Vectors x{values.data(), kCount, size, stride};
    for (std::size_t m = 0; m < kCount; ++m) std::copy_n(&random[m * size], size, x[m]);
    const std::array<double, kCount> weights = {0.5, 0, -2, 0, 1, 3, 0.25};
    OnEveryTarget([&] {
      internal::AlignedArray<double> results(kCount * stride);
      const internal::Vectors out{results.data(), kCount, size, stride};
      std::array<double, kCount * 5> products{};
      internal::InnerProducts(x, {x[2], 5, size, stride}, products.data());
      for (std::size_t k = 0; k < products.size(); ++k) {
        const double* const left = x[k / 5];
        EXPECT_NEAR(products[k], std::inner_product(left, left + size, x[2 + k % 5], 0.0), 1e-12);
      }
      internal::AddAndScale(x, weights.data(), {x[3], 1, size, stride}, x[4], out);
      for (std::size_t m = 0; m < kCount; ++m) {
        for (std::size_t i = 0; i < size; ++i)
          EXPECT_NEAR(out[m][i], (x[m][i] + weights[m] * x[3][i]) * x[4][i], 1e-14);
      }
      internal::SumVectors(x, weights.data(), out[0]);
      internal::Shift(x[0], 0.3, x[1], size, out[1]);
      for (std::size_t i = 0; i < size; ++i) {
        double sum = 0;
        for (std::size_t m = 0; m < kCount; ++m) sum += weights[m] * x[m][i];
        EXPECT_NEAR(out[0][i], sum, 1e-14);
        EXPECT_DOUBLE_EQ(out[1][i], x[0][i] + 0.3 * x[1][i]);
      }
    });
  }
}

}  // namespace
}  // namespace saltus::test::limited_covariance_test
