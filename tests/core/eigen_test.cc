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
