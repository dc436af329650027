#include <Eigen/Core>
#include <cmath>

#include "core/src/guides/surrogate/polynomial.h"
#include "core/src/guides/surrogate/step.h"
#include "proto/src/complete.h"
#include "tests/support/support.h"

namespace saltus::test::surrogate_test {
namespace {

using internal::Evidence;
using internal::Frame;
using internal::Matrix;
using internal::Model;
using internal::Quadratic;
using internal::Vector;
using testing::DoubleNear;
using testing::ElementsAre;

Matrix RandomMatrix(Eigen::Index rows, Eigen::Index columns, std::uint32_t seed) {
  const std::vector<float> values = RandomFloats(rows * columns, seed);
  Matrix matrix(rows, columns);
  std::ranges::copy(values, matrix.data());
  return matrix;
}

Frame UnitFrame(Eigen::Index axes) {
  return {Vector::Zero(axes), Matrix::Identity(axes, axes), Matrix::Identity(axes, axes)};
}

constexpr internal::Expectations kExact = {.linear = 100, .round = 1, .diagonal = 1};

TEST(SurrogateModel, CovariancesFollowTheirPolynomialOnEveryTarget) {
  const std::array<double, 8> squares = {0, 1, 0, 0, 0, 0, 1, 2};
  const std::array<double, 8> lengths = {0, 0, 1, 0, 0, 0, 1, 3};
  OnEveryTarget([&] {
    std::array<double, 8> products = {0, 0, 0, 1, -1, 0.5, 2, -2};
    internal::ApplyPolynomial({.linear = 2, .cubic = 3, .diagonal = 10, .round = 100},
                              squares.data(), lengths.data(), products);
    EXPECT_THAT(products, ElementsAre(2, 12, 102, 8, -2, 3.625, 144, 298));
  });
}

TEST(SurrogateModel, RecoversAQuadraticFromEnoughPoints) {
  const auto f = [](const Vector& x) {
    return 7 + x[0] - 2 * x[2] + 3 * x[0] * x[1] + x[2] * x[2];
  };
  const Matrix points = RandomMatrix(3, 13, 1);
  Evidence evidence(3, 1, 20);
  for (Eigen::Index i = 0; i < 13; ++i) evidence.Add(points.col(i), std::array{f(points.col(i))});
  const Frame frame = UnitFrame(3);
  OnEveryTarget([&] {
    const Model model(evidence, frame, {kExact, 20});
    ASSERT_TRUE(model.sound());
    const Quadratic found = model.Expand()[0];
    EXPECT_NEAR(found.value, 7, 1e-6);
    EXPECT_THAT(found.gradient,
                ElementsAre(DoubleNear(1, 1e-6), DoubleNear(0, 1e-6), DoubleNear(-2, 1e-6)));
    EXPECT_NEAR(found.hessian(0, 1), 3, 1e-6);
    EXPECT_NEAR(found.hessian(2, 2), 2, 1e-6);
    EXPECT_NEAR(found.hessian(0, 0), 0, 1e-6);
    const Vector other = RandomMatrix(3, 1, 2);
    EXPECT_NEAR(model.Predict(other)(0, 0), f(other), 1e-6);
  });
}

TEST(SurrogateModel, LeavingAPointOutEqualsFittingWithoutIt) {
  Matrix points = RandomMatrix(4, 19, 3);
  points.col(0).setZero();  // Both fits then measure from the same point.
  const auto evidence_without = [&](Eigen::Index skipped) {
    Evidence evidence(4, 1, 20);
    for (Eigen::Index i = 0; i < points.cols(); ++i) {
      if (i != skipped) evidence.Add(points.col(i), std::array{std::sin(3 * points.col(i).sum())});
    }
    return evidence;
  };
  Model::Options options{kExact, 20};
  options.expected.rough = 0.01;
  const Frame frame = UnitFrame(4);
  const Matrix left_out = Model(evidence_without(-1), frame, options).PredictLeftOut(10);
  for (Eigen::Index i = 9; i < 19; ++i) {
    EXPECT_NEAR(left_out(0, i - 9),
                Model(evidence_without(i), frame, options).Predict(points.col(i))(0, 0), 1e-8);
  }
}

// Lowers `cost` over two variables, where `limited` must be at most 0.
Vector StepOf(const Quadratic& cost, const Quadratic& limited, double radius, double upper) {
  const internal::Settings settings =
      Complete(internal::Settings::Of(
                   ParseConfig("goal: MINIMIZE cma_es {} constraint { name: 'g' upper: 0 }")),
               internal::Use::kAskTell, 2);
  internal::Box box(internal::Space(settings, {{"x", {2}}}, {}));
  box.high[1] = upper;
  const internal::Programme programme({cost, limited}, internal::Requirements(settings.message));
  return BestStep(programme, UnitFrame(2), box, radius, 0).offset;
}

TEST(SurrogateStep, MeetsLimitsAndBoundsWhereAHandCalculationDoes) {
  const auto near = [](double x, double y, double error) {
    return ElementsAre(DoubleNear(x, error), DoubleNear(y, error));
  };
  const Matrix flat = Matrix::Zero(2, 2);
  const Matrix round = 2 * Matrix::Identity(2, 2);
  const Quadratic bowl{0, Vector{{-6, -8}}, round};  // Its bottom is at (3, 4).
  const Quadratic never{-1, Vector::Zero(2), flat};
  EXPECT_THAT(StepOf(bowl, never, 10, INFINITY), near(3, 4, 1e-3));
  EXPECT_THAT(StepOf(bowl, never, 1, INFINITY), near(0.6, 0.8, 0.03));
  EXPECT_THAT(StepOf(bowl, never, 10, 1), near(3, 1, 1e-3));
  // x + y <= 3, alone and with y <= 1.
  const Quadratic line{-3, Vector{{1, 1}}, flat};
  EXPECT_THAT(StepOf(bowl, line, 10, INFINITY), near(1, 2, 1e-3));
  EXPECT_THAT(StepOf(bowl, line, 10, 1), near(2, 1, 1e-3));
  // x >= 5 is out of reach, so the step goes toward it.
  EXPECT_GT(StepOf({0, Vector{{1, 0}}, flat}, {5, Vector{{-1, 0}}, flat}, 1, INFINITY)[0], 0.75);
}

}  // namespace
}  // namespace saltus::test::surrogate_test
