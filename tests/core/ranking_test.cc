#include "core/src/ranking/ranking.h"

#include <cmath>

#include "proto/src/settings.h"
#include "tests/support/support.h"

namespace saltus::test::ranking_test {
namespace {

using internal::Outcomes;
using testing::ElementsAre;
using testing::IsNan;

struct Ranked {
  internal::Ranking::Summary summary;
  std::vector<double> merits;
};

Ranked Rank(const std::string& goal, const std::vector<double>& fitness) {
  internal::Ranking ranking(internal::Settings::Of(ParseConfig("goal: " + goal)).message, 1, false);
  Outcomes outcomes(ranking.columns(), fitness.size());
  for (std::size_t row = 0; row < fitness.size(); ++row) outcomes.fitness(row) = fitness[row];
  std::vector<internal::Scored> merits(fitness.size());
  Ranked ranked{ranking.Rank(outcomes, merits), {}};
  for (const internal::Scored& merit : merits) ranked.merits.push_back(merit.fitness);
  return ranked;
}

TEST(Ranking, MeritsAreValuesWithHigherBetterAndFailuresAreLeftOut) {
  const Ranked low = Rank("MINIMIZE", {4, -INFINITY, 1, NAN, 1});
  EXPECT_THAT(low.merits, ElementsAre(-4, IsNan(), -1, IsNan(), -1));
  EXPECT_EQ(low.summary.best, 2U);
  EXPECT_EQ(low.summary.failures, 2U);
  EXPECT_EQ(low.summary.mean, 2);
  EXPECT_EQ(Rank("MAXIMIZE", {4, INFINITY, 1}).summary.best, 0U);
  EXPECT_FALSE(Rank("MAXIMIZE", {NAN, NAN}).summary.best);
}

TEST(Ranking, OnlySeveralEqualSuccessesAreFlat) {
  EXPECT_TRUE(Rank("MINIMIZE", {2, 2}).summary.flat);
  EXPECT_FALSE(Rank("MINIMIZE", {2}).summary.flat);
  EXPECT_FALSE(Rank("MINIMIZE", {2, 2, NAN}).summary.flat);
}

TEST(Outcomes, ARowTravelsWholeAndRepeatsAreAveragedByColumn) {
  const internal::OutcomeColumns columns{
      .constraints = 1, .descriptors = 1, .trials = true, .bytes = true};
  Outcomes sent(columns, 3);
  EXPECT_TRUE(sent.failed(1));
  std::ranges::copy(std::array{1.0, 2.0, 3.0}, sent.outputs(1).begin());
  sent.Set(2, {3, "too hot", {6, HUGE_VAL}, {{"heat", 500}}});
  sent.steps(2) = 200;
  sent.bytes(2) = std::string("a\0b", 3);
  EXPECT_FALSE(sent.failed(1));
  EXPECT_TRUE(sent.failed(2));

  std::string message;
  sent.Pack(2, message);
  internal::ByteReader reader(message);
  Outcomes received(columns, 2);
  received.Unpack(0, reader);
  EXPECT_TRUE(reader.empty());
  EXPECT_THAT(std::vector(received.outputs(0).begin(), received.outputs(0).end()),
              ElementsAre(3, 6, HUGE_VAL));
  EXPECT_EQ(received.steps(0), 200);
  EXPECT_EQ(received.trial(0).cause, "too hot");
  EXPECT_EQ(received.trial(0).extras, (Outputs{{"heat", 500}}));
  EXPECT_EQ(received.bytes(0), sent.bytes(2));

  received.SetToMean(1, {sent.trial(1), sent.trial(2)});
  EXPECT_THAT(std::vector(received.outputs(1).begin(), received.outputs(1).end()),
              ElementsAre(2, 4, IsNan()));
  EXPECT_EQ(received.steps(1), 0);
}

TEST(Outcomes, AQuickRunAllocatesNothingForEachTicket) {
  const auto allocations = [](int population) {
    const Config config = ParseConfig(
        "open_es {} threads: 1 stop { generations: 20 } population: " + std::to_string(population));
    const std::int64_t before = Allocations();
    Minimize([](std::span<const float> x) { return x[0]; }, std::vector<float>(3), config);
    return Allocations() - before;
  };
  allocations(10);  // What the first run of a process sets up.
  // Only lists that double as they grow may differ.
  EXPECT_LT(allocations(2000), allocations(10) + 100);
}

}  // namespace
}  // namespace saltus::test::ranking_test
