// 100 steps of seeded gradients, against torch.optim and against the formulas in double.

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "proto/src/complete.h"
#include "tests/support/rules.h"
#include "tests/support/support.h"

namespace saltus::test::oracle_test {
namespace {

using Doubles = std::vector<double>;

// The first `split` values are one tensor, and the rest another.
void StepBoth(Optimizer& optimizer, Floats& w, const Floats& g, std::size_t split) {
  optimizer.Step({{"a.weight", {w.data(), split}, {g.data(), split}},
                  {"a.bias", {&w[split], w.size() - split}, {&g[split], w.size() - split}}});
}

void ExpectClose(const Floats& weights, const Doubles& expected) {
  for (std::size_t i = 0; i < weights.size(); ++i) {
    ASSERT_NEAR(weights[i], expected[i], 1e-5 * std::max(1.0, std::abs(expected[i]))) << i;
  }
}

TEST(Oracle, EveryCaseFollowsTorch) {
  const auto cases =
      nlohmann::json::parse(ReadFile(SALTUS_SOURCE_DIR "/tests/optimizers/torch_steps.json"));
  ASSERT_EQ(cases.size(), 40U);
  OnEveryTarget([&] {
    for (const auto& entry : cases.items()) {
      SCOPED_TRACE(entry.key());
      Optimizer optimizer = Make(entry.key());
      Floats weights = RandomFloats(12, 0);
      for (int step = 1; step <= 100; ++step) {
        StepBoth(optimizer, weights, RandomFloats(12, step), 9);
        if (entry.value().contains(std::to_string(step)))
          ExpectClose(weights, entry.value()[std::to_string(step)]);
      }
    }
  });
}

double Norm(const Doubles& values, std::size_t begin, std::size_t end) {
  double sum = 0;
  for (std::size_t i = begin; i < end; ++i) sum += values[i] * values[i];
  return std::sqrt(sum);
}

// docs/optimizers.md, as plainly as it can be written.
class Formulas {
 public:
  Formulas(const Config& config, const Floats& start, std::size_t split)
      : w(start.begin(), start.end()),
        c_(Complete(internal::Settings::Of(config), internal::Use::kOptimizer).message.optimizer()),
        split_(split),
        m_(w.size()),
        s_(w.size(), c_.rmsprop().tensorflow() ? 1 : 0),
        u_(w.size()) {}

  void Step(const Floats& gradient) {
    ++t_;
    const std::size_t n = w.size();
    const bool l2 = c_.decay_mode() == pb::OptimizerConfig::L2;
    Doubles h(gradient.begin(), gradient.end());
    const double clip =
        c_.clip().empty() ? 1 : std::min(1.0, c_.clip(0).max_norm() / Norm(h, 0, n));
    for (std::size_t i = 0; i < n; ++i) h[i] = h[i] * clip + (l2 ? c_.weight_decay() * w[i] : 0);
    Doubles x(n);
    for (std::size_t i = 0; i < n; ++i) x[i] = Direction(h[i], m_[i], s_[i], u_[i]);
    if (c_.has_clip_up()) x = ClipUp(h);
    for (std::size_t i = 0; i < n; ++i) x[i] += l2 ? 0 : c_.weight_decay() * w[i];
    Move(x, 0, split_);
    Move(x, split_, n);
  }

  Doubles w;

 private:
  template <class Rule>
  double Adam(const Rule& rule, double h, double& m, double& s) const {
    m = rule.beta1() * m + (1 - rule.beta1()) * h;
    s = rule.beta2() * s + (1 - rule.beta2()) * h * h;
    const double corrected = rule.bias_correction() ? 1 : 0;
    return m / (1 - corrected * std::pow(rule.beta1(), t_)) /
           (std::sqrt(s / (1 - corrected * std::pow(rule.beta2(), t_))) + rule.epsilon());
  }

  double Direction(double h, double& m, double& s, double& u) const {
    if (c_.has_adam()) return Adam(c_.adam(), h, m, s);
    if (c_.has_lamb()) return Adam(c_.lamb(), h, m, s);
    if (const auto& r = c_.sgd(); c_.has_sgd()) {
      m = r.momentum() * m + (1 - r.dampening()) * h;
      return r.nesterov() ? h + r.momentum() * m : m;
    }
    if (const auto& r = c_.adamax(); c_.has_adamax()) {
      m = r.beta1() * m + (1 - r.beta1()) * h;
      u = std::max(r.beta2() * u, std::abs(h) + r.epsilon());
      return m / (r.bias_correction() ? 1 - std::pow(r.beta1(), t_) : 1) / u;
    }
    if (const auto& r = c_.adagrad(); c_.has_adagrad()) {
      s += h * h;
      return m = r.momentum() * m + h / (std::sqrt(s) + r.epsilon());
    }
    if (const auto& r = c_.rmsprop(); c_.has_rmsprop()) {
      s = r.alpha() * s + (1 - r.alpha()) * h * h;
      if (r.centered()) u = r.alpha() * u + (1 - r.alpha()) * h;
      const double spread = std::max(s - u * u, 0.0);
      return m = r.momentum() * m + h / (r.tensorflow() ? std::sqrt(spread + r.epsilon())
                                                        : std::sqrt(spread) + r.epsilon());
    }
    if (const auto& r = c_.adadelta(); c_.has_adadelta()) {
      s = r.alpha() * s + (1 - r.alpha()) * h * h;
      const double x = h * std::sqrt(u + r.epsilon()) / std::sqrt(s + r.epsilon());
      u = r.alpha() * u + (1 - r.alpha()) * x * x;
      return m = r.momentum() * m + x;
    }
    return c_.has_custom() ? (m = 0.5 * m + h) / std::pow(t_, 0.1) : 0;
  }

  Doubles ClipUp(const Doubles& h) {
    const double norm = Norm(h, 0, h.size());
    for (std::size_t i = 0; i < h.size(); ++i)
      m_[i] = c_.clip_up().momentum() * m_[i] + c_.learning_rate() * h[i] / norm;
    const double shortening = std::min(1.0, c_.clip_up().max_speed() / Norm(m_, 0, h.size()));
    Doubles x;
    for (double& v : m_) x.push_back((v *= shortening) / c_.learning_rate());
    return x;
  }

  void Move(const Doubles& x, std::size_t begin, std::size_t end) {
    const double cap = c_.lamb().has_max_weight_norm() ? c_.lamb().max_weight_norm() : 1e300;
    const double trust =
        c_.has_lamb() ? std::min(Norm(w, begin, end), cap) / Norm(x, begin, end) : 1;
    for (std::size_t i = begin; i < end; ++i) w[i] -= c_.learning_rate() * trust * x[i];
  }

  pb::OptimizerConfig c_;
  std::size_t split_;
  int t_ = 0;
  Doubles m_;
  Doubles s_;
  Doubles u_;
};

void ExpectFormulas(const std::string& block, std::size_t size, int steps) {
  SCOPED_TRACE(block);
  Optimizer optimizer = Make(block);
  Floats weights = RandomFloats(size + 5, 0);
  Formulas formulas(optimizer.config(), weights, size);
  for (int step = 1; step <= steps; ++step) {
    const Floats gradient = RandomFloats(weights.size(), step);
    StepBoth(optimizer, weights, gradient, size);
    formulas.Step(gradient);
  }
  ExpectClose(weights, formulas.w);
}

class EveryVariant : public testing::TestWithParam<std::string> {};

TEST_P(EveryVariant, FollowsTheFormulasInDouble) {
  for (const std::string more :
       {"", "weight_decay: 0.1", "weight_decay: 0.1 decay_mode: L2 clip { max_norm: 3.4 }"}) {
    OnEveryTarget([&] { ExpectFormulas(GetParam() + " " + more, 31, 100); });
  }
}

TEST_P(EveryVariant, FollowsThemAtAwkwardLengths) {
  OnEveryTarget([&] {
    for (const std::size_t size : kAwkwardLengths)
      ExpectFormulas(GetParam() + " weight_decay: 0.1 clip {}", size, 2);
  });
}

INSTANTIATE_TEST_SUITE_P(
    , EveryVariant,
    testing::Values(
        "sgd {}", "sgd { momentum: 0.8 dampening: 0.3 }", "sgd { momentum: 0.9 nesterov: true }",
        "adam {}", "adam { bias_correction: false }", "adamax {}",
        "adamax { bias_correction: false }", "lamb {}",
        "lamb { beta1: 0.5 beta2: 0.9 epsilon: 0.1 bias_correction: false max_weight_norm: 2 }",
        "adagrad {}", "adagrad { momentum: 0.7 }", "rmsprop { momentum: 0.6 }",
        "rmsprop { centered: true }", "rmsprop { tensorflow: true epsilon: 0.1 }",
        "rmsprop { tensorflow: true centered: true momentum: 0.5 }", "adadelta { epsilon: 0.01 }",
        "adadelta { epsilon: 0.01 momentum: 0.8 }", "clip_up {}",
        "clip_up { momentum: 0 max_speed: 0.005 }", "clip_up { momentum: 0.5 max_speed: 1 }",
        "custom { name: 'test_rule' }"));

}  // namespace
}  // namespace saltus::test::oracle_test
