#include <cmath>

#include "core/src/noise/choice.h"
#include "tests/support/support.h"

namespace saltus::test::aggregator_test {
namespace {

using Floats = std::vector<float>;
using testing::ElementsAre;
using testing::HasSubstr;

// It starts at w = (1, 2) and b = 10.
Aggregator Make(const std::string& config) {
  return {ParseConfig(config), {{"w", {2}}, {"b", {1}}}, Floats{1, 2, 10}};
}

Floats WeightsOf(const Aggregator& aggregator) {
  return {aggregator.weights().begin(), aggregator.weights().end()};
}

// The changes are (4, 0, -8) from 1 sample, and (0, 4, 4) from 3.
Floats AfterTwoClients(Aggregator aggregator) {
  EXPECT_TRUE(aggregator.Add(Floats{5, 2, 2}, 1));
  EXPECT_TRUE(aggregator.Add(Floats{1, 6, 14}, 3));
  aggregator.Update();
  return WeightsOf(aggregator);
}

TEST(Aggregator, FedAvgWeighsChangesBySamples) {
  EXPECT_THAT(AfterTwoClients(Make("")), ElementsAre(2, 5, 11));
}

TEST(Aggregator, SumAddsChanges) {
  EXPECT_THAT(AfterTwoClients(Make("federation { aggregation: SUM }")), ElementsAre(5, 6, 6));
}

TEST(Aggregator, GradientDividesTheSumByAllSamples) {
  // (6, 8, 16) / 4, at rate 0.5.
  EXPECT_THAT(AfterTwoClients(
                  Make("federation { aggregation: GRADIENT } optimizer { learning_rate: 0.5 }")),
              ElementsAre(0.25, 1, 8));
}

TEST(Aggregator, TheServerTakesAnyOptimizer) {
  // Adam's first step is the rate, in the direction of the change.
  EXPECT_THAT(AfterTwoClients(Make("optimizer { learning_rate: 0.5 adam {} }")),
              testing::Pointwise(testing::FloatNear(1e-6), Floats{1.5, 2.5, 10.5}));
}

TEST(Aggregator, PrivateTensorsAreNeitherAveragedNorDecayed) {
  EXPECT_THAT(
      AfterTwoClients(Make("federation { private_tensors: 'b' } optimizer { weight_decay: 0.5 }")),
      ElementsAre(1.5, 4, 10));
  EXPECT_TRUE(Refuses([] { Make("federation { private_tensors: 'c*' }"); },
                      {"private_tensors[0]", "matches no tensor"}));
  EXPECT_TRUE(Refuses([] { Make("federation { private_tensors: '*' }"); }, {"every tensor"}));
}

TEST(Aggregator, BadAnswersAreLeftOutAndCounted) {
  Aggregator aggregator = Make("");
  const auto left_out = [&](bool used, const std::string& fault) {
    EXPECT_FALSE(used);
    EXPECT_THAT(aggregator.last_fault(), HasSubstr(fault));
  };
  const Floats one = {7};
  const Floats two = {7, 7};
  left_out(aggregator.Add(Floats{1, 1, NAN}, 50), "\"b\" is not finite");
  left_out(aggregator.Add(Floats{INFINITY, 1, 1}, 50), "\"w\" is not finite");
  left_out(aggregator.Add(Floats{1e30F, 1, 1}, 50), "beyond");
  left_out(aggregator.Add(two, 50), "2 values");
  left_out(aggregator.Add(Floats{7, 7, 7}, 0), "0 samples");
  left_out(aggregator.Add({{"w", one}, {"b", two}}, 50), "\"w\" has size 1, not 2");
  left_out(aggregator.Add({{"w", two}}, 50), "\"b\" is missing");
  left_out(aggregator.Add({{"w", two}, {"b", one}, {"c", one}}, 50), "\"c\" is not in the layout");
  left_out(aggregator.Add({{"w", two}, {"b", one}, {"b", one}}, 50), "twice");
  aggregator.AddFailure();
  EXPECT_TRUE(aggregator.Add({{"b", Floats{2}}, {"w", Floats{5, 2}}}, 1));
  EXPECT_TRUE(aggregator.Add(Floats{1, 6, 14}, 3));
  EXPECT_THAT(aggregator.Update(), testing::FieldsAre(2, 10, 4, true, false));
  EXPECT_THAT(WeightsOf(aggregator), ElementsAre(2, 5, 11));
}

TEST(Aggregator, ARoundWithNoAnswersMovesNothingNotEvenByMomentum) {
  Aggregator aggregator = Make("optimizer { sgd { momentum: 0.5 } }");
  aggregator.Add(Floats{3, 2, 10}, 1);
  aggregator.Update();
  aggregator.AddFailure();
  EXPECT_FALSE(aggregator.Update().moved);
  EXPECT_FALSE(aggregator.Update().moved);
  EXPECT_THAT(WeightsOf(aggregator), ElementsAre(3, 2, 10));
  aggregator.Add(Floats{3, 2, 10}, 1);
  aggregator.Update();
  EXPECT_THAT(WeightsOf(aggregator), ElementsAre(4, 2, 10));
}

TEST(Aggregator, ARoundNeedsItsQuorum) {
  EXPECT_THAT(AfterTwoClients(Make("quorum: 0.5 federation { per_round: 5 }")),
              ElementsAre(1, 2, 10));
  EXPECT_THAT(AfterTwoClients(Make("quorum: 0.4 federation { per_round: 5 }")),
              ElementsAre(2, 5, 11));
}

TEST(Aggregator, AStepThatDivergesIsNotTaken) {
  Aggregator aggregator = Make("optimizer { learning_rate: 1e30 }");
  aggregator.Add(Floats{1e10F, 2, 10}, 1);
  EXPECT_THAT(aggregator.Update(), testing::FieldsAre(1, 0, 1, false, true));
  EXPECT_THAT(WeightsOf(aggregator), ElementsAre(1, 2, 10));
}

TEST(Aggregator, ResumesInTheMiddleOfARound) {
  const TemporaryFolder folder;
  Aggregator aggregator = Make("optimizer { adam {} } federation { private_tensors: 'b' }");
  aggregator.Add(Floats{3, 0, 1}, 2);
  aggregator.Update();
  aggregator.Add(Floats{-3, 9, 1}, 5);
  aggregator.Save(folder / "a.ckpt");
  EXPECT_EQ(AfterTwoClients(Aggregator::Load(folder / "a.ckpt")),
            AfterTwoClients(std::move(aggregator)));
  EXPECT_TRUE(Refuses([&] { Engine::Load(folder / "a.ckpt"); }, {"an aggregator, not a search"}));
}

TEST(Moments, MergeIntoThoseOfAllSamples) {
  Moments first;
  Moments second;
  for (const double x : {2, 4, 4}) first.Add(std::vector<double>{1e9 + x, 7});
  for (const double x : {4, 5, 5, 7, 9}) second.Add(std::vector<double>{1e9 + x, 7});
  first.Merge(second);
  first.Merge({});
  EXPECT_EQ(first.count, 8);
  EXPECT_THAT(first.mean, ElementsAre(testing::DoubleNear(1e9 + 5, 1e-6), 7));
  EXPECT_THAT(first.Scale(), ElementsAre(testing::DoubleNear(2, 1e-6), 1));
  EXPECT_TRUE(Refuses([&] { first.Add(Floats{1}); }, {"2 features, not 1"}));
  EXPECT_TRUE(Refuses([&] { first.Add(Floats{1, NAN}); }, {"feature 1"}));
  EXPECT_EQ(first.count, 8);
}

TEST(Choice, IsDistinctAndUniformAndTheSameForAFewAsForMany) {
  std::vector<int> counts(10);
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    for (const std::uint32_t chosen : internal::ChooseDistinct({seed}, 3, 10)) ++counts[chosen];
  }
  // 600 each, with a standard deviation of 20.5.
  EXPECT_THAT(counts, testing::Each(testing::AllOf(testing::Gt(520), testing::Lt(680))));
  auto all = internal::ChooseDistinct({1}, 20000, 20000);
  EXPECT_THAT(internal::ChooseDistinct({1}, 300, 20000),
              testing::ElementsAreArray(all.data(), 300));
  std::sort(all.begin(), all.end());
  EXPECT_EQ(std::adjacent_find(all.begin(), all.end()), all.end());
  EXPECT_EQ(all.back(), 19999U);
}

}  // namespace
}  // namespace saltus::test::aggregator_test
