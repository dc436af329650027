// What rollouts add to a policy: its normaliser, and the shared product of low-rank noise.

#include <cmath>
#include <mutex>

#include "policies/src/rollouts/policy_state.h"
#include "tests/support/support.h"

namespace saltus::test::normalizer_test {
namespace {

using Floats = std::vector<float>;
using internal::PolicyState;
using testing::ElementsAre;

// In training it shows 8, then 12, beside a constant. `trouble` sees the first action.
class EightAndTwelve : public Environment {
 public:
  using Trouble = std::function<void(float action, float& observation, StepResult&)>;

  EightAndTwelve(Trouble trouble, bool slow) : trouble_(std::move(trouble)), slow_(slow) {}

  EnvironmentSpec Spec() const override {
    return {.observations = 2,
            .actions = Continuous(1, -INFINITY, INFINITY),
            .max_steps = 2,
            .slow = slow_};
  }
  void Reset(std::uint64_t /*seed*/, Mode mode, std::span<float> observation) override {
    observation[0] = mode == Mode::kTrain ? 8 : 1000;
    observation[1] = 0.1F;
  }
  StepResult Step(std::span<const float> action, std::span<float> observation) override {
    StepResult result{.reward = action[0]};
    const bool first = observation[0] == 8;
    observation[0] += 4;
    if (first && trouble_) trouble_(action[0], observation[0], result);
    return result;
  }

 private:
  Trouble trouble_;
  bool slow_;
};

TrainResult TrainOn(const std::string& config, const RunOptions& options = {},
                    const EightAndTwelve::Trouble& trouble = {}) {
  return Train([=] { return std::make_unique<EightAndTwelve>(trouble, false); },
               ParseConfig(config + " population: 10 task { control { episodes: 3 test_every: 1 "
                                    "network { normalize: true zero_output: true } } }"),
               options);
}

const internal::Normalizer& NormalizerOf(const Policy& policy) {
  return PolicyState::Of(policy).normalizer;
}

TEST(Normalizer, IsPartOfThePolicyAndTakesEachTrainingObservationOnce) {
  const TemporaryFolder folder;
  TrainOn("stop { generations: 3 }", {.folder = folder / "run"});
  const Policy policy = Policy::Load(folder / "run");
  EXPECT_EQ(NormalizerOf(policy).count(), 3 * 10 * 3 * 2);
  // A network that passes on the sum of its inputs. The constant one becomes 0.
  Policy probe = PolicyState::MakePolicy(PolicyState::Of(policy).network, Floats{1, 1, 0},
                                         NormalizerOf(policy));
  Floats action(1);
  for (int asked = 0; asked < 2; ++asked) {
    probe.Act(Floats{14, 0.1F}, action);
    EXPECT_THAT(action, ElementsAre(2));
  }
  EXPECT_THAT(NormalizerOf(policy).scale(), ElementsAre(testing::DoubleEq(2), 1));
}

TEST(Normalizer, NeverSeesAnEvaluationThatFailed) {
  const std::vector<std::function<void(float&, StepResult&)>> failures = {
      [](float& observation, StepResult&) { observation = NAN; },
      [](float&, StepResult& result) { result.reward = NAN; },
      [](float&, StepResult& result) { result.failed = true; }};
  for (const auto& fail : failures) {
    // Of each mirrored pair, one fails.
    const TrainResult result = TrainOn("stop { generations: 1 }", {},
                                       [&](float action, float& observation, StepResult& step) {
                                         if (action > 0) fail(observation, step);
                                       });
    EXPECT_EQ(result.failures, 5);
    EXPECT_EQ(NormalizerOf(result.policy).count(), 5 * 3 * 2);
    EXPECT_EQ(NormalizerOf(result.policy).mean()[0], 10);
  }
}

TEST(Normalizer, GoesWithTheBestPolicyAndWithStartWeights) {
  const TemporaryFolder folder;
  // With weights that never move from zero, every test ties and the last wins.
  const TrainResult first =
      TrainOn("stop { generations: 2 } optimizer { learning_rate: 0 }", {.folder = folder / "run"});
  EXPECT_EQ(NormalizerOf(first.best_policy).count(), 120);
  const std::string start =
      "stop { generations: 1 } start_weights: '" + (folder / "run").string() + "'";
  EXPECT_EQ(NormalizerOf(TrainOn(start).policy).count(), 180);
  EXPECT_TRUE(Refuses(
      [&] {
        Train([] { return std::make_unique<EightAndTwelve>(nullptr, false); }, ParseConfig(start));
      },
      {"normalize: true"}));
}

TEST(Normalizer, IsNotAddedToWeightsThatWereTrainedWithoutOne) {
  const TemporaryFolder folder;
  Train([] { return std::make_unique<EightAndTwelve>(nullptr, false); },
        ParseConfig("stop { generations: 1 }"), {.folder = folder / "run"});
  EXPECT_TRUE(Refuses([&] { TrainOn("start_weights: '" + (folder / "run").string() + "'"); },
                      {"normalize: false"}));
}

TEST(Tests, EndAtAnInterruptAndAreMadeUpForOnResume) {
  const TemporaryFolder folder;
  std::atomic<bool> interrupt = false;
  const Observer last = [&](const Report& report) {
    interrupt = report.generation == 2;
    return Verdict::kContinue;
  };
  const std::string config = "stop { generations: 2 }";
  const TrainResult cut =
      TrainOn(config, {.folder = folder / "run", .observers = {last}, .interrupt = &interrupt});
  EXPECT_EQ(cut.stop_reason, StopReason::kInterrupted);
  EXPECT_TRUE(std::isnan(cut.test_fitness));
  EXPECT_EQ(TrainOn(config, {.folder = folder / "run", .resume = true}).test_fitness,
            TrainOn(config).test_fitness);
}

// With AVX-512 they also run on narrower vectors.
TEST(SlowEnvironments, GiveTheSameWeights) {
  for (const std::string strategy : {"open_es {}", "open_es { low_rank: 2 }"}) {
    const Config config = ParseConfig(strategy + R"( population: 10 stop { generations: 4 }
      task { control { episodes: 3 network { hidden: [11, 8] normalize: true } } })");
    const auto outcome = [&](bool slow) {
      const TrainResult result =
          Train([=] { return std::make_unique<EightAndTwelve>(EightAndTwelve::Trouble{}, slow); },
                config);
      return std::pair(Floats(result.policy.weights().begin(), result.policy.weights().end()),
                       result.test_fitness);
    };
    EXPECT_EQ(outcome(true), outcome(false)) << strategy;
  }
}

// One step, whose actions it notes.
class Recorder : public Environment {
 public:
  explicit Recorder(std::vector<Floats>& actions) : actions_(actions) {}

  EnvironmentSpec Spec() const override {
    return {
        .observations = 5, .actions = Continuous({-2, 0, -INFINITY}, {2, 1, 9}), .max_steps = 1};
  }
  void Reset(std::uint64_t /*seed*/, Mode mode, std::span<float> observation) override {
    training_ = mode == Mode::kTrain;
    std::copy_n(RandomFloats(5, 3).begin(), 5, observation.begin());
  }
  StepResult Step(std::span<const float> action, std::span<float> /*observation*/) override {
    if (training_) actions_.emplace_back(action.begin(), action.end());
    return {};
  }

 private:
  std::vector<Floats>& actions_;
  bool training_ = false;
};

TEST(LowRank, TheSharedProductGivesTheActionsOfAFullCandidate) {
  for (const std::string rank : {"1", "3"}) {
    OnEveryTarget([&] {
      Config config = ParseConfig(
          "threads: 1 population: 22 stop { generations: 0 } task { control { network { hidden: "
          "[37, 9] } } }");
      config.Set("open_es.low_rank", rank);
      std::vector<Floats> actions;
      const auto factory = [&] { return std::make_unique<Recorder>(actions); };
      const Policy start = Train(factory, config).policy;
      config.Set("stop.generations", "1");
      Train(factory, config);
      ASSERT_EQ(actions.size(), 22U);
      const Engine engine(config, start.layout(), start.weights());
      for (const Ticket ticket : engine.Ask()) {
        Floats expected(3);
        PolicyState::MakePolicy(PolicyState::Of(start).network, CandidateOf(engine, ticket))
            .Act(RandomFloats(5, 3), expected);
        EXPECT_THAT(actions[ticket.member], testing::Pointwise(testing::FloatNear(2e-6), expected));
      }
    });
  }
}

}  // namespace
}  // namespace saltus::test::normalizer_test
