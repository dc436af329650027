#include "core/src/noise/noise.h"

#include <Random123/philox.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "tests/support/support.h"

namespace saltus::test::noise_test {
namespace {

using internal::Purpose;
using internal::Stream;

internal::PhiloxWords Random123(const internal::PhiloxWords& counter, std::uint64_t key) {
  const philox4x32_ctr_t words = philox4x32_R(7, {{counter[0], counter[1], counter[2], counter[3]}},
                                              {{internal::Low(key), internal::High(key)}});
  return {words.v[0], words.v[1], words.v[2], words.v[3]};
}

// docs/noise.md, step by step, with Random123 and the C library.
double DocumentedNormal(const Stream& stream, std::uint64_t position) {
  const auto index = static_cast<std::uint32_t>(position / 32 * 8 + position % 16 / 2);
  const auto top = static_cast<std::uint32_t>(stream.generation >> 32 |
                                              static_cast<std::uint64_t>(stream.purpose) << 24);
  const auto words = Random123(
      {index, stream.member, static_cast<std::uint32_t>(stream.generation), top}, stream.seed);
  const std::uint32_t a = words[position % 2 == 0 ? 1 : 0];
  const auto b = static_cast<std::int32_t>(words[position % 2 == 0 ? 3 : 2]);
  const double u = static_cast<float>((a >> 1) | 1) * 0x1p-31;
  const double radius = std::sqrt(-2 * std::log(u)) * (a % 2 == 1 ? -1 : 1);
  const double angle = b * 0x1p-32 * std::numbers::pi;
  return radius * (position % 32 < 16 ? std::cos(angle) : std::sin(angle));
}

std::vector<float> Normals(const Stream& stream, std::size_t size, std::size_t begin = 0) {
  std::vector<float> normals(size, NAN);
  Perturb(stream, begin, std::vector<float>(size), 1, normals.data());
  return normals;
}

// In standard errors, for independent standard normals.
double Correlation(std::span<const float> a, std::span<const float> b, bool squares) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    sum += squares ? (a[i] * a[i] - 1) * (b[i] * b[i] - 1) / 2 : a[i] * b[i];
  return std::abs(sum) / std::sqrt(static_cast<double>(a.size()));
}

TEST(Philox, GivesRandom123sAnswers) {
  // The first is from Random123's published vectors for seven rounds.
  EXPECT_THAT(internal::Philox({0, 0, 0, 0}, 0),
              testing::ElementsAre(0x5f6fb709, 0x0d893f64, 0x4f121f81, 0x4f730a48));
  EXPECT_EQ(internal::Philox({~0U, ~0U, ~0U, ~0U}, ~0ULL), Random123({~0U, ~0U, ~0U, ~0U}, ~0ULL));
  std::mt19937_64 random(1);
  for (int i = 0; i < 1000; ++i) {
    internal::PhiloxWords counter;
    for (std::uint32_t& word : counter) word = internal::Low(random());
    const std::uint64_t key = random();
    ASSERT_EQ(internal::Philox(counter, key), Random123(counter, key));
  }
}

TEST(Noise, EveryTargetFollowsTheDocumentedStream) {
  const Stream stream{0xFEDCBA9876543210, Purpose::kInitialWeights, (1ULL << 40) + 5, 77};
  OnEveryTarget([&] {
    for (const std::size_t begin : {0UL, 96UL, (1UL << 34) - 8192}) {
      for (const std::size_t size : kAwkwardLengths) {
        const std::vector<float> normals = Normals(stream, size, begin);
        for (std::size_t i = 0; i < size; ++i) {
          ASSERT_NEAR(normals[i], DocumentedNormal(stream, begin + i), 5e-6) << size << " " << i;
        }
      }
    }
  });
}

TEST(Signs, EveryTargetFollowsTheDocumentedStream) {
  const Stream stream{0xFEDCBA9876543210, Purpose::kSigns, (1ULL << 40) + 5, 77};
  const auto documented = [&](std::uint64_t position) {
    const auto words = Random123(
        {static_cast<std::uint32_t>(position / 128), 77, 5, (19U << 24) + 256}, stream.seed);
    return (words[position / 32 % 4] >> (position % 32)) % 2 == 1 ? -1 : 1;
  };
  OnEveryTarget([&] {
    for (const std::size_t begin : {0UL, 32UL, 96UL, 4064UL, (1UL << 34) - 16384}) {
      std::vector<std::size_t> sizes(kAwkwardLengths.begin(), kAwkwardLengths.end());
      sizes.push_back(9001);
      for (const std::size_t size : sizes) {
        const std::vector<float> signs = Normals(stream, size, begin);
        for (std::size_t i = 0; i < size; ++i)
          ASSERT_EQ(signs[i], documented(begin + i)) << begin << " " << size << " " << i;
      }
    }
  });
}

TEST(Signs, AreAddedExactlyAndStayInsideTheirBuffers) {
  const std::vector<float> weights = {0.3F, 0, -2.1F, 1};
  OnEveryTarget([&] {
    for (const std::size_t size : kAwkwardLengths) {
      const std::vector<float> mean = RandomFloats(size, 2);
      std::vector<float> plus(size + 2, 99);
      std::vector<float> minus = plus;
      std::vector<float> sum = mean;
      PerturbMirrored(Stream{9, Purpose::kSigns}, 64, mean, 0.3F, &plus[1], &minus[1]);
      AddWeightedNoise(Stream{9, Purpose::kSigns}, 64, weights, sum);
      EXPECT_THAT((std::array{plus.front(), plus.back(), minus.front(), minus.back()}),
                  testing::Each(99));

      std::vector<float> expected = mean;
      for (std::uint32_t member = 0; member < weights.size(); ++member) {
        const std::vector<float> z = Normals({9, Purpose::kSigns, 0, member}, size, 64);
        for (std::size_t i = 0; i < size; ++i) expected[i] += weights[member] * z[i];
        for (std::size_t i = 0; i < size && member == 0; ++i) {
          ASSERT_EQ(plus[i + 1], mean[i] + 0.3F * z[i]);
          ASSERT_EQ(minus[i + 1], mean[i] - 0.3F * z[i]);
        }
      }
      EXPECT_EQ(sum, expected);
    }
  });
}

TEST(Noise, PerturbationsMatchAPlainLoopAndStayInsideTheirBuffers) {
  OnEveryTarget([] {
    const Stream stream{3};
    for (const std::size_t size : kAwkwardLengths) {
      const std::vector<float> mean = RandomFloats(size, 2);
      const std::vector<float> z = Normals(stream, size);
      std::vector<float> plus(size + 2, 99);
      std::vector<float> minus = plus;
      std::vector<float> alone = plus;
      PerturbMirrored(stream, 0, mean, 0.3F, &plus[1], &minus[1]);
      Perturb(stream, 0, mean, -0.3F, &alone[1]);
      EXPECT_EQ(alone, minus);
      EXPECT_THAT((std::array{plus.front(), plus.back(), minus.front(), minus.back()}),
                  testing::Each(99));
      for (std::size_t i = 0; i < size; ++i) {
        ASSERT_NEAR(plus[i + 1], mean[i] + 0.3 * z[i], 3e-7);
        ASSERT_NEAR(minus[i + 1], mean[i] - 0.3 * z[i], 3e-7);
      }
    }
  });
}

TEST(Noise, WeightedSumsMatchAPlainLoop) {
  const std::vector<float> weights = {0.5, 0, -2, 1};
  OnEveryTarget([&] {
    for (const std::size_t size : kAwkwardLengths) {
      std::vector<float> sum = RandomFloats(size, 1);
      std::vector<double> expected(sum.begin(), sum.end());
      AddWeightedNoise(Stream{9}, 64, weights, sum);

      for (std::uint32_t member = 0; member < weights.size(); ++member) {
        const std::vector<float> z = Normals({9, Purpose::kPerturbation, 0, member}, size, 64);
        for (std::size_t i = 0; i < size; ++i) expected[i] += weights[member] * z[i];
      }
      for (std::size_t i = 0; i < size; ++i) ASSERT_NEAR(sum[i], expected[i], 2e-6);
    }
  });
}

// The limits below are 4.5 standard errors, or a chance of about one in 100,000.
TEST(Noise, HasTheMomentsOfANormal) {
  const std::vector<float> z = Normals({1}, 1 << 22);
  const std::array<double, 6> expected = {0, 1, 0, 3, 0, 15};
  const std::array<double, 6> variance = {1, 2, 15, 96, 945, 10170};
  std::array<double, 6> sums{};
  for (const float value : z) {
    double power = 1;
    for (double& sum : sums) sum += power *= value;
  }
  const auto count = static_cast<double>(z.size());
  for (std::size_t k = 0; k < sums.size(); ++k) {
    EXPECT_NEAR(sums[k] / count, expected[k], 4.5 * std::sqrt(variance[k] / count)) << k + 1;
  }
}

TEST(Noise, HasTheTailsOfANormal) {
  constexpr std::uint32_t kMembers = 32;
  constexpr std::size_t kSize = 1 << 20;
  std::vector<float> far;
  for (std::uint32_t member = 0; member < kMembers; ++member) {
    for (const float value : Normals({2, Purpose::kPerturbation, 0, member}, kSize)) {
      if (value > 3 || value < -3) far.push_back(value);
    }
  }
  for (const double limit : {3.0, 4.0, 4.5}) {
    const double expected = kMembers * kSize * std::erfc(limit / std::numbers::sqrt2) / 2;
    for (const double side : {-1.0, 1.0}) {
      const auto count =
          std::count_if(far.begin(), far.end(), [&](float x) { return side * x > limit; });
      EXPECT_NEAR(static_cast<double>(count), expected, 4.5 * std::sqrt(expected)) << side * limit;
    }
  }
}

TEST(Noise, PassesKolmogorovSmirnov) {
  std::vector<float> z = Normals({0}, 1 << 20);
  std::sort(z.begin(), z.end());
  const auto count = static_cast<double>(z.size());
  double distance = 0;
  for (std::size_t i = 0; i < z.size(); ++i) {
    const double share = std::erfc(-z[i] / std::numbers::sqrt2) / 2;
    distance = std::max(distance, std::abs(share - static_cast<double>(i) / count));
  }
  EXPECT_LT(distance * std::sqrt(count), 2.4);
}

TEST(Noise, ShowsNoCorrelationBetweenAddressesOrPositions) {
  constexpr std::size_t kSize = 1 << 17;
  const std::vector<float> z = Normals({5}, kSize + 64);
  const std::span<const float> first(z.data(), kSize);
  for (const bool squares : {false, true}) {
    for (const Stream other :
         {Stream{6}, Stream{5 + (1ULL << 63)}, Stream{5, Purpose::kTestSeed},
          Stream{5, Purpose::kPerturbation, 1}, Stream{5, Purpose::kPerturbation, 1ULL << 32},
          Stream{5, Purpose::kPerturbation, 0, 1}}) {
      EXPECT_LT(Correlation(first, Normals(other, kSize), squares), 4.5);
    }
    for (const std::size_t lag : {1, 2, 3, 4, 8, 15, 16, 17, 32, 64}) {
      EXPECT_LT(Correlation(first, {&z[lag], kSize}, squares), 4.5) << lag;
    }
  }
}

}  // namespace
}  // namespace saltus::test::noise_test
