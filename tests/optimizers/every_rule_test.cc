#include <algorithm>
#include <cmath>

#include "tests/support/rules.h"
#include "tests/support/support.h"

namespace saltus::test::every_rule_test {
namespace {

using testing::FloatNear;
using testing::Pointwise;

// Two tensors and their optimizer.
struct Model {
  explicit Model(Optimizer made, std::size_t size = 37)
      : optimizer(std::move(made)), a(RandomFloats(size, 1)), b(RandomFloats(5, 2)) {}

  static Floats Gradient(const Floats& weights, int step, float scale = 1) {
    Floats gradient = RandomFloats(weights.size(), 100 * step + static_cast<int>(weights.size()));
    for (float& value : gradient) value *= scale;
    return gradient;
  }

  Model& Train(int first, int last, float scale = 1) {
    for (int step = first; step <= last; ++step) {
      optimizer.Step({{"a", a, Gradient(a, step, scale)}, {"b", b, Gradient(b, step, scale)}});
    }
    return *this;
  }

  Floats Weights() const {
    Floats all = a;
    all.insert(all.end(), b.begin(), b.end());
    return all;
  }

  std::string State() const {
    const TemporaryFolder folder;
    optimizer.Save(folder / "state");
    return ReadFile(folder / "state");
  }

  Optimizer optimizer;
  Floats a;
  Floats b;
};

class EveryRule : public testing::TestWithParam<std::string> {
 protected:
  static Optimizer With(const std::string& more = "", int threads = 1) {
    return Make(GetParam() + " " + more, threads);
  }
};

TEST_P(EveryRule, DescendsAQuadratic) {
  Optimizer optimizer = With();
  Floats w = {2, -1, 0.5};
  for (int step = 0; step < 1500; ++step)
    optimizer.Update("w", w, Floats{w[0] - 1, 4 * (w[1] - 1), 2 * (w[2] - 1)});
  EXPECT_THAT(w, testing::Each(FloatNear(1, 0.05)));
}

TEST_P(EveryRule, IsDrivenByTheEngine) {
  const auto result = Minimize(
      [](std::span<const float> x) { return std::hypot(x[0] - 1, x[1] - 2); }, Floats{1.5, 1.5},
      ParseConfig("population: 16 stop { generations: 400 } optimizer {" + GetParam() + "}"));
  EXPECT_THAT(result.mean, Pointwise(FloatNear(0.1), Floats{1, 2}));
}

TEST_P(EveryRule, SavingAndLoadingChangesNothing) {
  const TemporaryFolder folder;
  Model whole(With("weight_decay: 0.1"));
  Model parted(With("weight_decay: 0.1"));
  for (Model* model : {&whole, &parted}) {
    model->Train(1, 5).optimizer.Set("optimizer.learning_rate", "0.02");
    model->optimizer.Accumulate({{"b", Model::Gradient(model->b, 0)}}, 3);
  }
  parted.optimizer.Save(folder / "state");
  parted.optimizer = Optimizer::Load(folder / "state");
  for (Model* model : {&whole, &parted}) {
    model->optimizer.StepAccumulated({{"b", model->b}});
    model->Train(6, 10);
  }
  EXPECT_EQ(parted.Weights(), whole.Weights());
  EXPECT_TRUE(parted.State() == whole.State());
}

TEST_P(EveryRule, ThreadsAndFmaTargetsChangeNothing) {
  const auto run = [](int threads) {
    return Model(With("weight_decay: 0.1 clip { max_norm: 50 }", threads), 100003)
        .Train(1, 2)
        .Weights();
  };
  const Floats expected = run(1);
  EXPECT_TRUE(run(2) == expected);
  OnEveryFmaTarget([&] { EXPECT_TRUE(run(3) == expected); });
}

TEST_P(EveryRule, ATensorIgnoresTheOthersUnlessAJointNormTiesThem) {
  for (const std::string clip : {"", "clip { name: 'a' }", "clip {}"}) {
    Model together(With(clip));
    Model alone(With(clip));
    together.Train(1, 4);
    alone.optimizer.Update("c", alone.b, Model::Gradient(alone.b, 9));
    for (int step = 1; step <= 4; ++step)
      alone.optimizer.Update("a", alone.a, Model::Gradient(alone.a, step));
    EXPECT_EQ(alone.a == together.a, clip != "clip {}" && !GetParam().starts_with("clip_up"))
        << clip;
  }
}

TEST_P(EveryRule, ALossScaleUndoesLargerGradients) {
  const std::string more = "weight_decay: 0.1 decay_mode: L2 clip { max_norm: 3.7 }";
  EXPECT_EQ(Model(With(more + " loss_scale: 1024")).Train(1, 10, 1024).Weights(),
            Model(With(more)).Train(1, 10).Weights());
}

TEST_P(EveryRule, AccumulatedPartsEqualTheWholeBatch) {
  // The mean gradient of some rows. Eighths add exactly.
  const auto batch = [](int step, int first, int last, double scale) {
    Floats mean(20);
    for (std::size_t i = 0; i < mean.size(); ++i) {
      double sum = 0;
      for (int row = first; row < last; ++row)
        sum += static_cast<double>((row * 7 + static_cast<int>(i) * 3 + step) % 13 + 1) / 8;
      mean[i] = static_cast<float>(scale * sum / (last - first));
    }
    return mean;
  };
  for (const std::vector<int>& cuts : {std::vector{0, 4, 8, 12, 16}, std::vector{0, 1, 6, 16}}) {
    Model whole(With("clip { max_norm: 3 }"), 20);
    Model parts(With("clip { max_norm: 3 } loss_scale: 8"), 20);
    for (int step = 1; step <= 10; ++step) {
      whole.optimizer.Update("a", whole.a, batch(step, 0, 16, 1));
      for (std::size_t i = 1; i < cuts.size(); ++i) {
        parts.optimizer.Accumulate({{"a", batch(step, cuts[i - 1], cuts[i], 8)}},
                                   cuts[i] - cuts[i - 1]);
      }
      parts.optimizer.StepAccumulated({{"a", parts.a}});
    }
    EXPECT_THAT(parts.a, Pointwise(FloatNear(cuts.size() == 5 ? 0 : 1e-6), whole.a));
  }
}

TEST_P(EveryRule, ARateOfZeroFreezesATensorEvenInMotion) {
  Model model(With("weight_decay: 0.1 parameter { name: 'b' }"));
  model.Train(1, 3).optimizer.Set("optimizer.parameter[0].learning_rate", "0");
  const Floats a = model.a;
  const Floats b = model.b;
  model.Train(4, 6);
  EXPECT_NE(model.a, a);
  EXPECT_EQ(model.b, b);
}

TEST_P(EveryRule, ARefusedStepChangesNothing) {
  Model model(With("", 2), 70001);
  model.Train(1, 2);
  const Floats weights = model.Weights();
  const std::string state = model.State();
  Floats& a = model.a;
  Floats& b = model.b;
  Floats fresh(3);
  const Floats ga = Model::Gradient(a, 3);
  const Floats gb = Model::Gradient(b, 3);
  const auto refused = [&](const TensorUpdate& last, std::initializer_list<std::string> words) {
    EXPECT_TRUE(Refuses(
        [&] {
          model.optimizer.Step({{"new", fresh, Floats(3, 1)}, {"a", a, ga}, last});
        },
        words));
    EXPECT_TRUE(model.Weights() == weights && fresh == Floats(3) && model.State() == state)
        << *words.begin();
  };
  refused({"b", {b.data(), 4}, {gb.data(), 4}}, {"size 4", "size 5", "\"b\""});
  refused({"b", b, {gb.data(), 4}}, {"gradient has size 4"});
  for (const float bad : {NAN, INFINITY, -1.1e18F})
    refused({"b", b, Floats{0, 0, 0, 0, bad}}, {"index 4", "\"b\""});
  Floats other = a;
  refused({"a", other, ga}, {"twice", "\"a\""});
  refused({"new", b, gb}, {"twice", "\"new\""});
  refused({"b", b, b}, {"overlap the gradient"});
  refused({"b", b, {&a[69996], 5}},
          {"weights of parameter \"a\" overlap the gradient of parameter \"b\""});
  refused({"b", {&a[7], 5}, gb}, {"overlap the weights"});
}

TEST_P(EveryRule, StaysFiniteOnZeroTinyAndHugeGradients) {
  Optimizer optimizer = With();
  Floats w = {0, 0};
  for (const float size : {0.0F, 1e-45F, 1e-25F, 1e18F, -1e18F, 0.0F}) {
    optimizer.Update("w", w, Floats{size, 0});
    ASSERT_TRUE(std::isfinite(w[0])) << size;
    ASSERT_EQ(w[1], 0) << size;
  }
}

TEST_P(EveryRule, AStepOnKnownNamesAllocatesNothing) {
  const std::string a = "a name that is too long to fit inside a string";
  Model model(With("clip {}", 2), 70001);
  const Floats ga = Model::Gradient(model.a, 1);
  const Floats gb = Model::Gradient(model.b, 1);
  model.optimizer.Update(a, model.a, ga);
  model.optimizer.Accumulate({{"b", gb}});
  const std::int64_t before = Allocations();
  model.optimizer.Accumulate({{"b", gb}});
  model.optimizer.StepAccumulated({{"b", model.b}});
  model.optimizer.Step({{a, model.a, ga}, {"b", model.b, gb}});
  EXPECT_EQ(Allocations(), before);
}

INSTANTIATE_TEST_SUITE_P(, EveryRule, testing::ValuesIn(kEveryRule));

TEST(HalfVelocity, TakesHalfTheMemoryAndStaysClose) {
  constexpr std::size_t kSize = 10000;
  for (const std::string rule :
       {"sgd { momentum: 0.9 }", "adam {}", "lamb {}", "rmsprop { momentum: 0.5 }", "clip_up {}"}) {
    Model full(Make(rule), kSize);
    Model half(Make(rule + " velocity_type: FLOAT16 velocity_scale: 256"), kSize);
    OnEveryFmaTarget([&] {
      EXPECT_THAT(half.Train(1, 50).Weights(),
                  Pointwise(FloatNear(3e-3), full.Train(1, 50).Weights()))
          << rule;
    });
    EXPECT_NEAR(full.State().size() - half.State().size(), 2 * kSize, 100) << rule;
  }
}

TEST(HalfVelocity, DecaysLikeFullPrecisionAfterTheGradientStops) {
  const auto coast = [](const std::string& block) {
    Optimizer optimizer = Make(block);
    Floats w(3);
    for (int step = 0; step < 20000; ++step)
      optimizer.Update("w", w, Floats(3, step == 0 ? 1e-3F : 0));
    return w;
  };
  for (const std::string rule : {"adam {}", "adamax {}", "sgd { momentum: 0.9999 }"}) {
    const float full = coast(rule)[0];
    EXPECT_THAT(coast(rule + " velocity_type: FLOAT16"),
                testing::Each(FloatNear(full, -0.03F * full)))
        << rule;
  }
}

TEST(HalfVelocity, ItsScaleKeepsSmallValuesAndCanChange) {
  const auto moved = [](const std::string& scale, const std::string& later_scale) {
    Optimizer optimizer = Make(
        "learning_rate: 1e9 sgd { momentum: 0.5 } velocity_type: FLOAT16 velocity_scale: " + scale);
    Floats w = {0};
    optimizer.Update("w", w, Floats{1e-9F});
    optimizer.Set("optimizer.velocity_scale", later_scale);
    optimizer.Update("w", w, Floats{0});
    return -w[0];
  };
  EXPECT_FLOAT_EQ(moved("1", "1"), 1);
  EXPECT_NEAR(moved("1e9", "1e9"), 1.5, 1e-3);
  EXPECT_NEAR(moved("1e9", "1e12"), 1.5, 1e-3);
  EXPECT_NEAR(moved("1e15", "1e15"), 1 + 0.5 * 0.065504, 1e-4);
}

}  // namespace
}  // namespace saltus::test::every_rule_test
