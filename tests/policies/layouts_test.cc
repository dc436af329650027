// Members in groups, and the choice between that and a member in each lane.

#include <cmath>

#include "base/src/simd.h"
#include "policies/src/rollouts/grouped_forward.h"
#include "policies/src/rollouts/layout_choice.h"
#include "proto/src/settings.h"
#include "tests/support/support.h"

namespace saltus::test::layouts_test {
namespace {

using internal::AlignedArray;
using internal::GroupedWeights;
using internal::kMemberInEachLane;
using internal::LayoutsWorthTrying;
using internal::LayoutTrial;
using internal::Network;
using testing::ElementsAre;

constexpr std::size_t kSlots = 48;

Network NetworkOf(std::int64_t inputs, const std::string& text, const ActionSpace& actions) {
  const Config config = ParseConfig("task { control { network { " + text + " } } }");
  return {inputs, internal::Settings::Of(config).message.task().control().network(), actions};
}

// The rows of a forward pass.
struct Rows {
  explicit Rows(const Network& network)
      : actions(network.actions().size() * kSlots),
        scratch(network.scratch_size() * kSlots),
        state(network.state_size() * kSlots) {}

  internal::ForwardPass Pass(const AlignedArray<float>& observations) {
    const std::size_t lanes = internal::SimdLanes();
    return {observations.data(), actions.data(), kSlots, kSlots / lanes,
            scratch.data(),      lanes,          false,  state.data()};
  }

  AlignedArray<float> actions;
  AlignedArray<float> scratch;
  AlignedArray<float> state;
};

// Each member plays three episodes of three steps, and some episodes end early.
void ExpectTheBitsOfEachMemberAlone(const Network& network, std::size_t members) {
  const std::size_t size = network.layout().size();
  std::vector<float> values = RandomFloats(members * size, 1);
  for (float& value : values) value /= 4;
  GroupedWeights weights(network, internal::SimdLanes(), 16);
  for (const std::size_t earlier : {std::size_t{7}, members}) {  // The first leaves other values.
    for (const GroupedWeights::Group& group : weights.Arrange(earlier))
      weights.Pack(group, &values[earlier == members ? group.first_member * size : 0],
                   earlier == members ? size : 0);
  }
  internal::GroupedForward forward(network, weights, 3);
  std::vector<std::int32_t> running(3 * members, 1);
  forward.Begin(running);
  Rows grouped(network);
  std::vector<Rows> alone;
  alone.reserve(members);
  for (std::size_t member = 0; member < members; ++member) alone.emplace_back(network);

  AlignedArray<float> observations(network.observations() * kSlots);
  for (std::size_t step = 0; step < 3; ++step) {
    std::ranges::copy(RandomFloats(observations.size(), 2 + step), observations.begin());
    forward.Run(grouped.Pass(observations));
    for (std::size_t member = 0; member < members; ++member) {
      const internal::PackedWeights own(network, std::span(values).subspan(member * size, size));
      Forward(network, own, alone[member].Pass(observations));
    }
    for (std::size_t at = 0; at < grouped.actions.size(); ++at) {
      const std::size_t slot = at % kSlots;
      if (slot >= running.size() || running[slot] == 0) continue;
      ASSERT_EQ(grouped.actions[at], alone[slot % members].actions[at]) << members << " " << at;
    }
    std::fill_n(running.begin(), std::min(running.size(), 3 * step + 2), 0);
  }
}

TEST(Groups, GiveTheBitsOfAMemberInEachLaneAtAwkwardSizes) {
  const ActionSpace free = Continuous(1, -INFINITY, INFINITY);
  OnEveryTarget([&] {
    for (const Network& network :
         {NetworkOf(1, "", free), NetworkOf(3, "hidden: [32, 32]", free),
          NetworkOf(23, "", Continuous(17, -9, 9)), NetworkOf(2, "hidden: [137, 8]", Discrete(8)),
          NetworkOf(5, "hidden: [17, 1, 7] activation: RELU", Continuous(3, -9, 9)),
          NetworkOf(6, "recurrent { size: 5 }", Continuous(2, -9, 9)),
          NetworkOf(3, "hidden: 24 recurrent { size: 16 }", free),
          NetworkOf(4, "hidden: 9 recurrent { cell: LSTM size: 11 }", Continuous(9, -9, 9))}) {
      for (const std::size_t members : {1, 2, 7, 16})
        ExpectTheBitsOfEachMemberAlone(network, members);
    }
  });
}

TEST(Layouts, FollowFromTheSizeOfAMemberAndOfTheCaches) {
  const auto layouts = [](double kib, std::size_t members, bool batched,
                          std::size_t first_kib = 48) {
    return LayoutsWorthTrying({kib * 1024, members, 16, batched, first_kib << 10, 1 << 20});
  };
  EXPECT_THAT(layouts(1, 16, false), ElementsAre(kMemberInEachLane, 16));
  EXPECT_THAT(layouts(5, 16, false), ElementsAre(kMemberInEachLane, 8, 16));
  EXPECT_THAT(layouts(5, 16, false, 32), ElementsAre(kMemberInEachLane, 4, 8, 16));
  EXPECT_THAT(layouts(5, 16, false, 0), ElementsAre(kMemberInEachLane, 4, 8, 16));
  EXPECT_THAT(layouts(5, 5, false), ElementsAre(kMemberInEachLane, 5));
  EXPECT_THAT(layouts(100, 16, false), ElementsAre(kMemberInEachLane, 16));
  EXPECT_THAT(layouts(270, 16, false), ElementsAre(2));
  EXPECT_THAT(layouts(270, 16, true), ElementsAre(kMemberInEachLane, 2));
  EXPECT_THAT(layouts(9000, 16, false), ElementsAre(1));
}

TEST(Layouts, ATrialKeepsTheCheapestDropsTheHopelessAndIsMadeAgain) {
  LayoutTrial trial({0, 4, 8});
  const auto turns = [&](std::size_t blocks, std::map<std::size_t, double> costs) {
    std::map<std::size_t, std::size_t> counts;
    for (std::size_t block = 0; block < blocks; ++block) {
      ++counts[trial.layout()];
      trial.Record(costs[trial.layout()]);
    }
    return counts;
  };
  using testing::Pair;
  constexpr std::size_t kRounds = LayoutTrial::kRounds;
  constexpr std::size_t kBlocks = 2 * kRounds + 2 + LayoutTrial::kBlocksBetween;
  EXPECT_THAT(turns(kBlocks, {{0, 1.1}, {4, 5}, {8, 1}}),
              ElementsAre(Pair(0, kRounds), Pair(4, 2), Pair(8, kBlocks - kRounds - 2)));
  EXPECT_THAT(turns(100, {{0, 2}, {4, 9}, {8, 9}}),
              ElementsAre(Pair(0, 96), Pair(4, 2), Pair(8, 2)));
}

}  // namespace
}  // namespace saltus::test::layouts_test
