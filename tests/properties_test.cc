#include <rapidcheck.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "core/src/strategies/shaping.h"
#include "proto/src/settings.h"
#include "tests/support/support.h"

namespace saltus::test::properties_test {
namespace {

const int kSeeded = setenv("RC_PARAMS", "seed=1 max_success=200", 1);

TEST(Property, RanksMatchTheirDefinitionByCounting) {
  EXPECT_TRUE(rc::check([] {
    const auto values =
        *rc::gen::container<std::vector<int>>(*rc::gen::inRange(2, 40), rc::gen::inRange(-5, 5));
    const std::vector<double> fitness(values.begin(), values.end());
    std::vector<double> ranks(fitness.size());
    internal::CenterRanks(fitness, ranks);
    for (std::size_t i = 0; i < ranks.size(); ++i) {
      double rank = -0.5;
      for (const double other : fitness)
        rank += other == fitness[i] ? 0.5 : static_cast<double>(other < fitness[i]);
      RC_ASSERT(std::abs(ranks[i] - (rank / static_cast<double>(ranks.size() - 1) - 0.5)) < 1e-12);
    }
  }));
}

TEST(Property, ConfigTextKeepsAnySeedNumberAndName) {
  EXPECT_TRUE(rc::check([](std::uint64_t seed, double target, const std::string& name) {
    internal::Settings settings;
    settings.message.set_seed(seed);
    settings.message.mutable_stop()->set_target(target);
    settings.message.mutable_optimizer()->add_parameter()->set_name("a" + name);
    const Config read = ParseConfig(settings.ToConfig().ToText());
    RC_ASSERT(internal::Settings::Of(read).message.SerializeAsString() ==
              settings.message.SerializeAsString());
  }));
}

TEST(Property, AnyEditOfAConfigIsReadOrRefused) {
  EXPECT_TRUE(rc::check([](const std::string& insertion) {
    std::string text = ReadFile(SALTUS_SOURCE_DIR "/demo/configs/pendulum.txtpb");
    text.replace(*rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, text.size())),
                 *rc::gen::inRange(0, 4), insertion.substr(0, 3));
    try {
      const std::string printed = ParseConfig(text).ToText();
      RC_ASSERT(ParseConfig(printed).ToText() == printed);
    } catch (const std::invalid_argument& error) {
      RC_ASSERT(std::string(error.what()).starts_with("line "));
    }
  }));
}

TEST(Property, RankedSearchIgnoresAnyIncreasingTransformOfFitness) {
  EXPECT_TRUE(rc::check([](std::uint32_t seed) {
    const std::vector<float> start = RandomFloats(*rc::gen::inRange(1, 70), seed);
    const Config config = ParseConfig("population: 10 open_es {} stop { generations: 3 } seed: " +
                                      std::to_string(seed));
    RC_ASSERT(
        Minimize([](std::span<const float> x) { return x.back(); }, start, config).mean ==
        Minimize([](std::span<const float> x) { return std::exp(5.0 * x.back()); }, start, config)
            .mean);
  }));
}

}  // namespace
}  // namespace saltus::test::properties_test
