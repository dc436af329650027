#include "tasks/src/table/table.h"

#include <cmath>
#include <numeric>
#include <set>

#include "base/src/cells.h"
#include "base/src/portable_math.h"
#include "run/src/csv/csv.h"
#include "tasks/src/table/scorer.h"
#include "tests/support/support.h"

namespace saltus::test::table_test {
namespace {

using internal::DecimalMark;
using internal::ParseNumber;
using internal::Rows;
using internal::Scorer;
using Doubles = std::vector<double>;
using Metric = pb::DatasetConfig;

TEST(TableNumbers, AreReadAsSpreadsheetsWriteThem) {
  const std::vector<std::pair<std::string, double>> with_point = {
      {"1.5", 1.5},        {"+1.5", 1.5},   {"-.5", -0.5},       {"\u22122", -2},
      {"1E+03", 1000},     {"007", 7},      {"1,234", 1234},     {"-1,234,567.25", -1234567.25},
      {"1 234.5", 1234.5}, {"1'234", 1234}, {"1\u202F234", 1234}};
  for (auto [text, value] : with_point) {
    EXPECT_EQ(ParseNumber(text, DecimalMark::kPoint), value) << text;
    for (char& c : text) c = c == '.' ? ',' : c == ',' ? '.' : c;
    EXPECT_EQ(ParseNumber(text, DecimalMark::kComma), value) << text;
  }
  for (const char* text : {"", "-", ".", "nan", "inf", "1e999", "1,5", "0,123", "1,2345", "12%",
                           "$5", "0x10", "1 2", "+-1", "1.2.3", "1e"})
    EXPECT_EQ(ParseNumber(text, DecimalMark::kPoint), std::nullopt) << text;
  EXPECT_EQ(ParseNumber("1,234", DecimalMark::kOpen), std::nullopt);
}

TEST(TableCells, StayTextInASpreadsheet) {
  EXPECT_EQ(internal::InertCell("=1+1"), "'=1+1");
  EXPECT_EQ(internal::InertCell("a,\"b\""), R"("a,""b""")");
  EXPECT_EQ(internal::InertCell("-1"), "-1");
  EXPECT_EQ(internal::InertCell("<b>"), "<b>");
}

TEST(PortableLog, MatchesTheCLibrary) {
  for (const double x : {1.0, 0.7, 0.71, 1.41, 1.42, 3.0, 1e-200, 1e256})
    EXPECT_NEAR(internal::Log(x), std::log(x), 1e-14 * std::abs(std::log(x))) << x;
}

// A random table and model, and the same arithmetic as plain loops in double.
struct Problem {
  Problem(const std::vector<std::int64_t>& hidden, pb::NetworkConfig::Activation activation,
          std::size_t classes, std::size_t size)
      : model{MakeNetwork(hidden, activation, classes), {}, {}, {}, "",
              std::vector<std::string>(classes)},
        rows(size, kFeatures),
        weights(RandomFloats(model.network.layout().size(), 2)) {
    const std::vector<float> values = RandomFloats(size * (kFeatures + 1), 1);
    for (std::size_t row = 0; row < size; ++row) {
      for (std::size_t i = 0; i <= kFeatures; ++i)
        rows.at(row, i) = values[row * (kFeatures + 1) + i];
      if (classes > 0) rows.at(row, kFeatures) = static_cast<float>(row % classes);
    }
  }

  static internal::Network MakeNetwork(const std::vector<std::int64_t>& hidden,
                                       pb::NetworkConfig::Activation activation,
                                       std::size_t classes) {
    pb::NetworkConfig config;
    config.mutable_hidden()->Add(hidden.begin(), hidden.end());
    config.set_activation(activation);
    return {kFeatures, config,
            classes > 0 ? Discrete(static_cast<std::int64_t>(classes)) : Continuous(1, -1, 1)};
  }

  Doubles Outputs(const Doubles& w, std::size_t row) {
    Doubles values(kFeatures);
    for (std::size_t i = 0; i < kFeatures; ++i) values[i] = rows.at(row, i);
    for (const auto& layer : model.network.layers()) {
      Doubles next(layer.outputs);
      for (std::size_t o = 0; o < layer.outputs; ++o) {
        next[o] =
            std::inner_product(values.begin(), values.end(), &w[layer.offset + o * layer.inputs],
                               w[layer.offset + layer.inputs * layer.outputs + o]);
        if (&layer == &model.network.layers().back()) continue;
        next[o] = model.network.config().activation() == pb::NetworkConfig::TANH
                      ? std::tanh(next[o])
                      : std::max(next[o], 0.0);
      }
      values = next;
    }
    return values;
  }

  double Sum(const Doubles& w, Metric::Metric metric) {
    double sum = 0;
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const Doubles out = Outputs(w, row);
      const double target = rows.at(row, kFeatures);
      double total = 0;
      for (const double value : out) total += std::exp(value);
      if (metric == Metric::MSE) sum += (out[0] - target) * (out[0] - target);
      if (metric == Metric::LOG_LOSS)
        sum += std::log(total) - out[static_cast<std::size_t>(target)];
      if (metric == Metric::ACCURACY)
        sum += static_cast<double>(std::max_element(out.begin(), out.end()) - out.begin() ==
                                   static_cast<int>(target));
    }
    return sum;
  }

  static constexpr std::size_t kFeatures = 5;
  internal::TableModel model;
  Rows rows;
  std::vector<float> weights;
};

TEST(Scorer, MatchesPlainLoopsOnEveryTarget) {
  for (const std::size_t size : {1, 17, 64, 150}) {
    for (const Metric::Metric metric : {Metric::ACCURACY, Metric::LOG_LOSS, Metric::MSE}) {
      Problem problem({19, 8, 3}, pb::NetworkConfig::TANH, metric == Metric::MSE ? 0 : 7, size);
      const double expected =
          problem.Sum({problem.weights.begin(), problem.weights.end()}, metric) /
          static_cast<double>(size);
      OnEveryTarget([&] {
        EXPECT_NEAR(Scorer(problem.model, metric).Score(problem.weights, problem.rows), expected,
                    1e-5)
            << size << " " << metric;
      });
      problem.weights.back() = NAN;
      EXPECT_TRUE(std::isnan(Scorer(problem.model, metric).Score(problem.weights, problem.rows)));
    }
  }
}

TEST(Scorer, GradientsAgreeWithFiniteDifferencesAndAcrossTargets) {
  for (const auto activation : {pb::NetworkConfig::TANH, pb::NetworkConfig::RELU}) {
    for (const Metric::Metric metric : {Metric::LOG_LOSS, Metric::MSE}) {
      for (const std::vector<std::int64_t>& hidden : {std::vector<std::int64_t>{}, {16, 3}}) {
        Problem problem(hidden, activation, metric == Metric::MSE ? 0 : 3, 70);
        Doubles gradient(problem.weights.size());
        Scorer(problem.model, metric).Differentiate(problem.weights, problem.rows, gradient);
        for (std::size_t i = 0; i < gradient.size(); i += hidden.empty() ? 1 : 2) {
          constexpr double kStep = 1e-6;
          Doubles above(problem.weights.begin(), problem.weights.end());
          Doubles below = above;
          above[i] += kStep;
          below[i] -= kStep;
          const double expected =
              (problem.Sum(above, metric) - problem.Sum(below, metric)) / (2 * kStep);
          EXPECT_NEAR(gradient[i], expected, 1e-4 * std::max(1.0, std::abs(expected))) << i;
        }
        OnEveryFmaTarget([&] {
          Doubles again(gradient.size());
          Scorer(problem.model, metric).Differentiate(problem.weights, problem.rows, again);
          EXPECT_EQ(again, gradient);
        });
      }
    }
  }
}

TEST(Scorer, AConfidentMistakeCostsItsMargin) {
  Problem problem({}, pb::NetworkConfig::TANH, 2, 1);
  std::fill(problem.weights.begin(), problem.weights.end(), 0.0F);
  problem.weights.back() = 1e4;
  EXPECT_EQ(Scorer(problem.model, Metric::LOG_LOSS).Score(problem.weights, problem.rows), 1e4);
}

TEST(Batches, AreDistinctRowsThatChangeWithTheStep) {
  Rows rows(200, 1);
  for (std::size_t row = 0; row < 200; ++row)
    rows.at(row, 0) = -(rows.at(row, 1) = static_cast<float>(row));
  internal::Batches batches(rows, 20);
  const auto draw = [&](std::int64_t step) {
    batches.Draw(1, step);
    const Rows::Block block = batches.current().block(0);
    for (std::size_t i = 0; i < block.size; ++i) EXPECT_EQ(block.features[i], -block.targets[i]);
    return std::set<float>(block.targets, block.targets + block.size);
  };
  EXPECT_EQ(draw(0).size(), 20U);
  EXPECT_NE(draw(0), draw(1));
  EXPECT_EQ(draw(1), draw(1));
  EXPECT_EQ(&internal::Batches(rows, 200).current(), &rows);
}

}  // namespace
}  // namespace saltus::test::table_test
