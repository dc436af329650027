#ifndef SALTUS_CORE_SRC_GUIDES_SURROGATE_MODEL_H_
#define SALTUS_CORE_SRC_GUIDES_SURROGATE_MODEL_H_

#include <vector>

#include "core/src/guides/surrogate/evidence.h"

namespace saltus::internal {

// With more axes than this, a model learns no products of two different axes.
inline constexpr Index kMostDenseAxes = 64;

// The most points that a model of so many axes is fitted to.
Index ModelCapacity(Index axes);

// The region that a model is about. Its offsets z stand for the places centre + basis z, and those
// of interest have a length of about 1.
struct Frame {
  Index axes() const { return basis.rows(); }
  bool dense() const { return axes() <= kMostDenseAxes; }
  // A column for each column of places.
  Matrix OffsetsOf(const Eigen::Ref<const Matrix>& places) const;
  Vector PlaceOf(const Vector& offset) const;

  Vector centre;  // With the indices of any unordered choices after the axes.
  // Unless it is dense, both are diagonal, and held as one column.
  Matrix basis;
  Matrix inverse;
};

// value + gradient z + z' hessian z / 2. The Hessian has the form of its frame's basis.
struct Quadratic {
  double At(const Vector& z) const { return value + z.dot(gradient + hessian * z / 2); }

  double value = 0;
  Vector gradient;
  Matrix hessian;
};

// How large each kind of term is expected to be, as a variance, beside 1 for a product of two axes.
struct Expectations {
  double linear = 0;
  double round = 0;     // The same curvature along every axis.
  double diagonal = 0;  // The curvature along one axis.
  double cubic = 0;
  double rough = 0;   // What no polynomial explains.
  double remote = 0;  // The same, growing with the sixth power of the distance.
  double poor = 0;    // The same, growing with the square of the gap to the best fitness.
};

// A Gaussian process with a polynomial kernel, of every output at once. Unlike least squares, it
// takes any number of points, so it is linear while they are few and grows into a full quadratic.
class Model {
 public:
  struct Options {
    Expectations expected;
    Index points;      // It takes so many of the nearest,
    Index latest = 0;  // among which are these latest ones.
    double sign = 1;   // Of the first output, where higher is better.
    // For each output, a Hessian that the model leans toward as far as the points agree. Or none.
    std::span<const Matrix> hessians{};
  };

  // The frame outlives it. There is at least one point.
  Model(const Evidence& evidence, const Frame& frame, const Options& options);

  // False if rounding has spoilt it. Nothing else may then be called.
  bool sound() const { return sound_; }
  // A column of outputs for each column of places.
  Matrix Predict(const Matrix& places) const;
  // The same for the latest points, each predicted from all the others.
  Matrix PredictLeftOut(Index count) const;
  // The model of each output about the frame's centre.
  std::vector<Quadratic> Expand() const;
  // The covariance of a gradient's error.
  Matrix GradientDoubt() const;

 private:
  // Its rows are padded for the kernels.
  using Rows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  // Points, with a column for each.
  struct Features {
    Features() = default;
    Features(const Matrix& offsets, Matrix their_choices);

    Index count = 0;
    Rows linear;
    Rows squares;
    Vector lengths;  // Squared.
    Matrix choices;
  };

  // The kernel between some of `points` and the model's own from `begin` on.
  void Covariances(const Features& points, Index first, Index count, Index begin, double* out,
                   Index stride) const;
  void Factorize();

  const Frame& frame_;
  Expectations expected_;
  Features own_;
  Matrix outputs_;
  Vector offset_;  // Of each output: the model is of (output - offset) / scale.
  Vector scale_;
  std::vector<Matrix> leanings_;
  // The kernel's Cholesky factor U. To its right stand the outputs, what the given Hessians make of
  // the points, and the offsets, each multiplied by the inverse of U'.
  Rows system_;
  Index right_ = 0;  // Where those begin.
  Matrix weights_;   // A column for each output.
  bool sound_ = true;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_GUIDES_SURROGATE_MODEL_H_
