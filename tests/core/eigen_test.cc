#include <Eigen/Core>

#include "tests/support/support.h"

namespace saltus::test::eigen_test {
namespace {

TEST(Eigen, VectorsAndExpressionsStartASearch) {
  const Config config = ParseConfig("stop { generations: 3 }");
  const auto first = [](std::span<const double> x) { return x[0]; };
  EXPECT_EQ(Minimize(first, Eigen::VectorXd::Ones(3), config).mean,
            Minimize(first, std::vector<double>(3, 1), config).mean);

  Eigen::VectorXf weights = Eigen::VectorXf::Zero(3);
  const Engine engine(config, weights);
  engine.Sample({0, 0}, weights);
  EXPECT_THAT(CandidateOf(engine, {0, 0}), testing::ElementsAreArray(weights.data(), 3));
}

TEST(Eigen, AnObjectiveMayTakeAVectorLikeTheStart) {
  const auto distance = [](const Eigen::VectorXd& x) {
    return (x.array() - 2).matrix().squaredNorm();
  };
  EXPECT_THAT(Minimize(distance, Eigen::VectorXd::Ones(3)).best,
              testing::Each(testing::DoubleNear(2, 1e-5)));
  const auto last = [](const std::vector<double>& x, const Context& /*context*/) {
    return std::abs(x.at(1) - 5);
  };
  EXPECT_NEAR(Minimize(last, std::vector<double>(2, 1)).best[1], 5, 1e-5);
}

TEST(Eigen, BoundsMayBeVectorsOrExpressions) {
  const auto sum = [](const Eigen::VectorXd& x) { return x.sum(); };
  const Eigen::Vector3d lower(-1, 0.5, -3);
  const auto result = Minimize(sum, Eigen::VectorXd::Ones(3), {},
                               {.lower = lower, .upper = Eigen::VectorXf::Constant(3, 2)});
  EXPECT_THAT(result.best, testing::Pointwise(testing::DoubleNear(1e-6), {-1.0, 0.5, -3.0}));

  const Eigen::VectorXd start = lower.array() + 0.01;
  const Engine engine(ParseConfig("open_es { sigma: 1 }"), start, {lower, lower.array() + 1});
  for (const Ticket ticket : engine.Ask()) {
    Eigen::VectorXd x(3);
    engine.Sample(ticket, x);
    EXPECT_TRUE((x.array() >= lower.array() && x.array() <= lower.array() + 1).all());
  }
}

TEST(Eigen, BoundsStillWorkAsVectors) {
  RunOptions options{.lower = {3, 0.5}, .upper = std::vector<double>(2, 4)};
  const std::vector<double>& lower = options.lower;
  EXPECT_THAT(lower, testing::ElementsAre(3, 0.5));
  options.lower = {1};
  options.lower.push_back(2);
  options.upper = options.lower;
  EXPECT_EQ(options.upper, std::vector<double>({1, 2}));
  options.upper = {};
  EXPECT_TRUE(options.upper.empty());
}

TEST(Eigen, MatricesAreSteppedInPlaceUnlessTheyHaveGaps) {
  const auto optimizer = MakeOptimizer(ParseConfig("optimizer { learning_rate: 0.5 sgd {} }"));
  Eigen::MatrixXf weights = Eigen::MatrixXf::Zero(3, 2);
  const Eigen::MatrixXf gradient = Eigen::MatrixXf::Constant(3, 2, 2);
  optimizer->Update("all", weights, gradient);
  optimizer->Update("column", weights.col(1), gradient.col(1));
  EXPECT_EQ(weights(2, 0), -1);
  EXPECT_EQ(weights(2, 1), -2);
  EXPECT_TRUE(Refuses([&] { optimizer->Update("row", weights.row(0), gradient.row(0)); },
                      {"not contiguous"}));
  EXPECT_TRUE(Refuses([&] { optimizer->Update("top", weights.topRows(2), gradient.topRows(2)); },
                      {"not contiguous"}));
}

}  // namespace
}  // namespace saltus::test::eigen_test
