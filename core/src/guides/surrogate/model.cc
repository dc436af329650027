#include "core/src/guides/surrogate/model.h"

#include <cmath>
#include <numeric>

#include "core/src/guides/surrogate/polynomial.h"
#include "core/src/strategies/cma/kernels.h"

namespace saltus::internal {
namespace {

constexpr auto kBand = static_cast<Index>(kPanel);
// Further points would overflow the kernel, and tell nothing anyway.
constexpr double kFurthest = 1e30;
// The expected effect of an unordered choice, as in Expectations.
constexpr double kChoiceEffect = 100;
// A little more than all of a given Hessian, since the fit shrinks it again.
constexpr double kMostLeaning = 1.15;
// Keeps the kernel positive despite rounding.
constexpr double kJitter = 1e-13;

Index Padded(Index size) { return (size + kBand - 1) / kBand * kBand; }
std::size_t Size(Index index) { return static_cast<std::size_t>(index); }

// The columns to fit, from the oldest.
std::vector<Index> Nearest(Vector distances, const Model::Options& options) {
  const Index size = distances.size();
  distances.tail(std::min(options.latest, size)).setZero();
  std::vector<Index> columns(size);
  std::iota(columns.begin(), columns.end(), 0);
  if (size <= options.points) return columns;
  std::ranges::nth_element(columns, columns.begin() + options.points, [&](Index a, Index b) {
    return distances[a] < distances[b] || (distances[a] == distances[b] && a > b);
  });
  columns.resize(options.points);
  std::ranges::sort(columns);
  return columns;
}

// How far each value is below the best, where the median's gap is 1.
Vector Poorness(const Vector& values) {
  Vector gaps = values.maxCoeff() - values.array();
  Vector sorted = gaps;
  std::nth_element(sorted.begin(), sorted.begin() + sorted.size() / 2, sorted.end());
  const double usual = sorted[sorted.size() / 2];
  return usual > 0 ? Vector((gaps / usual).cwiseMin(1e100)) : Vector::Zero(values.size());
}

}  // namespace

Index ModelCapacity(Index axes) {
  constexpr double kMostPoints = 400;
  constexpr double kMostProducts = 1e8;
  const auto n = static_cast<double>(std::max<Index>(axes, 1));
  const double quadratic = (n + 1) * (n + 2) / 2;
  return static_cast<Index>(
      std::max(std::min({2 * quadratic + 10, kMostPoints, std::sqrt(kMostProducts / n)}), 20.0));
}

Matrix Frame::OffsetsOf(const Eigen::Ref<const Matrix>& places) const {
  Matrix offsets = places.topRows(axes()).colwise() - centre.head(axes());
  if (dense()) {
    offsets = inverse * offsets;
  } else {
    offsets = inverse.col(0).asDiagonal() * offsets;
  }
  return offsets.unaryExpr([](double z) { return std::abs(z) < kFurthest ? z : kFurthest; });
}

Vector Frame::PlaceOf(const Vector& offset) const {
  Vector place = centre;
  place.head(axes()) += dense() ? Vector(basis * offset) : basis.col(0).cwiseProduct(offset);
  return place;
}

Model::Features::Features(const Matrix& offsets, Matrix their_choices)
    : count(offsets.cols()),
      linear(Rows::Zero(offsets.rows(), Padded(count))),
      choices(std::move(their_choices)) {
  linear.leftCols(count) = offsets;
  squares = linear.cwiseAbs2();
  lengths = squares.colwise().sum();
}

Model::Model(const Evidence& evidence, const Frame& frame, const Options& options)
    : frame_(frame), expected_(options.expected) {
  const Index axes = frame.axes();
  const Index choices = frame.centre.size() - axes;
  const Matrix all = frame.OffsetsOf(evidence.places());
  Vector distances = all.colwise().squaredNorm();
  for (Index i = axes; i < axes + choices; ++i)
    distances += (evidence.places().row(i).array() != frame.centre[i]).cast<double>().matrix();
  const std::vector<Index> columns = Nearest(distances, options);
  const auto count = std::ssize(columns);
  const Index width = evidence.outputs().rows();
  Matrix offsets(axes, count);
  Matrix chosen(choices, count);
  outputs_.resize(width, count);
  for (Index i = 0; i < count; ++i) {
    offsets.col(i) = all.col(columns[i]);
    chosen.col(i) = evidence.places().col(columns[i]).tail(choices);
    outputs_.col(i) = evidence.outputs().col(columns[i]);
  }
  own_ = Features(offsets, std::move(chosen));

  Index nearest = 0;
  own_.lengths.head(count).minCoeff(&nearest);
  offset_ = outputs_.col(nearest);
  const Matrix changes = outputs_.colwise() - offset_;
  scale_ = changes.cwiseAbs().rowwise().maxCoeff().cwiseMax(1e-300);
  const Index leaning = std::ssize(options.hessians);
  right_ = Padded(count);
  // Nothing reads the part to the left of a band.
  system_.resize(count, right_ + Padded(width + leaning + (leaning > 0 ? axes : 0)));
  system_.rightCols(system_.cols() - right_).setZero();
  system_.block(0, right_, count, width) =
      (scale_.cwiseInverse().asDiagonal() * changes).transpose();
  for (Index k = 0; k < leaning; ++k) {
    leanings_.emplace_back(options.hessians[k] / scale_[k]);
    system_.col(right_ + width + k).head(count) =
        (leanings_[k] * offsets).cwiseProduct(offsets).colwise().sum() / 2;
  }
  if (leaning > 0) system_.block(0, right_ + width + leaning, count, axes) = offsets.transpose();

  for (Index row = 0; row < count; row += kBand)
    Covariances(own_, row, std::min(kBand, count - row), row, &system_(row, row), system_.cols());
  const Vector poorness = Poorness(options.sign * outputs_.row(0));
  for (Index i = 0; i < count; ++i) {
    const double length = own_.lengths[i];
    system_(i, i) += kJitter * system_(i, i) + expected_.rough +
                     expected_.remote * length * length * length +
                     expected_.poor * poorness[i] * poorness[i];
  }
  Factorize();
  if (!sound_) return;

  weights_ = system_.block(0, right_, count, width);
  for (Index k = 0; k < leaning; ++k) {
    const Vector leant = system_.col(right_ + width + k).head(count);
    const double agreement = leant.dot(weights_.col(k)) / leant.squaredNorm();
    const double share = agreement > 0 ? std::min(agreement, kMostLeaning) : 0;
    leanings_[k] *= share;
    if (share > 0) weights_.col(k) -= share * leant;
  }
  for (Index k = 0; k < width; ++k)
    system_.topLeftCorner(count, count)
        .triangularView<Eigen::Upper>()
        .solveInPlace(weights_.col(k));
  sound_ = weights_.allFinite();
}

void Model::Covariances(const Features& points, Index first, Index count, Index begin, double* out,
                        Index stride) const {
  const Index size = own_.linear.cols() - begin;
  Rows diagonal(count, size);
  const auto multiply = [&](const Rows& left, const Rows& right, double* to, Index to_stride) {
    MultiplyAdd({left.data() + first, 1, Size(left.cols())}, right.data() + begin,
                Size(right.cols()), Size(right.rows()), 0,
                {to, Size(count), Size(size), Size(to_stride)});
  };
  multiply(points.linear, own_.linear, out, stride);
  multiply(points.squares, own_.squares, diagonal.data(), size);
  for (Index r = 0; r < count; ++r) {
    double* const t = out + r * stride;
    ApplyPolynomial({.linear = expected_.linear,
                     .cubic = expected_.cubic,
                     .diagonal = expected_.diagonal,
                     .round = expected_.round * points.lengths[first + r]},
                    &diagonal(r, 0), &own_.lengths[begin], {t, Size(size)});
    for (Index c = 0; c < own_.choices.rows(); ++c) {
      for (Index i = begin; i < own_.count; ++i)
        t[i - begin] += own_.choices(c, i) == points.choices(c, first + r) ? kChoiceEffect : 0;
    }
  }
}

// Band by band, so that nearly all the work is one matrix product for each.
void Model::Factorize() {
  const Index stride = system_.cols();
  const auto subtract = [&](Index row, Index rows, Index from, Index begin, double decay) {
    MultiplyAdd({&system_(from, row), 1, Size(stride)}, &system_(from, begin), Size(stride),
                Size(row - from), decay,
                {&system_(row, begin), Size(rows), Size(stride - begin), Size(stride)});
  };
  for (Index band = 0; band < own_.count; band += kBand) {
    const Index rows = std::min(kBand, own_.count - band);
    // The kernel can only add, so the band holds the negated remainder.
    subtract(band, rows, 0, band, -1);
    for (Index row = band; row < band + rows; ++row) {
      if (row > band) subtract(row, 1, band, band, 1);
      const double pivot = -system_(row, row);
      sound_ &= pivot > 0 && std::isfinite(pivot);
      if (!sound_) return;
      system_.row(row).tail(stride - band) *= -1 / std::sqrt(pivot);
    }
  }
}

Matrix Model::Predict(const Matrix& places) const {
  const Features points(frame_.OffsetsOf(places), places.bottomRows(own_.choices.rows()));
  Rows covariances(points.count, right_);
  Covariances(points, 0, points.count, 0, covariances.data(), right_);
  const Matrix changes = (covariances.leftCols(own_.count) * weights_).transpose();
  return (scale_.asDiagonal() * changes).colwise() + offset_;
}

// A point's error is its weight over its diagonal entry in the kernel's inverse (Rasmussen and
// Williams, 5.12). For the last points, those entries need only the last rows of the factor.
Matrix Model::PredictLeftOut(Index count) const {
  const Index first = own_.count - count;
  Matrix predicted = outputs_.rightCols(count);
  for (Index i = 0; i < count; ++i) {
    Vector row = Vector::Unit(count - i, 0);
    for (Index j = 0; j < row.size(); ++j) {
      const Index at = first + i + j;
      row[j] /= system_(at, at);
      row.tail(row.size() - j - 1) -= row[j] * system_.row(at).segment(at + 1, row.size() - j - 1);
    }
    predicted.col(i) -=
        scale_.cwiseProduct(weights_.row(first + i).transpose()) / row.squaredNorm();
  }
  return predicted;
}

std::vector<Quadratic> Model::Expand() const {
  const auto offsets = own_.linear.leftCols(own_.count);
  Vector level = Vector::Constant(own_.count, expected_.linear);
  for (Index c = 0; c < own_.choices.rows(); ++c) {
    const auto same = own_.choices.row(c).array() == frame_.centre[frame_.axes() + c];
    level += kChoiceEffect * same.cast<double>().matrix();
  }
  std::vector<Quadratic> quadratics;
  for (Index k = 0; k < weights_.cols(); ++k) {
    const Vector weights = scale_[k] * weights_.col(k);
    const Vector along = 2 * own_.squares.leftCols(own_.count) * weights;
    const Vector diagonal = expected_.diagonal * along.array() + expected_.round * along.sum();
    Matrix hessian = diagonal + along;
    if (frame_.dense()) {
      hessian = 2 * offsets * weights.asDiagonal() * offsets.transpose();
      hessian.diagonal() += diagonal;
      if (!leanings_.empty()) hessian += scale_[k] * leanings_[k];
    }
    quadratics.push_back({offset_[k] + level.dot(weights), expected_.linear * (offsets * weights),
                          std::move(hessian)});
  }
  return quadratics;
}

Matrix Model::GradientDoubt() const {
  const Index axes = frame_.axes();
  const Matrix solved = system_.block(0, right_ + 2 * weights_.cols(), own_.count, axes);
  return expected_.linear *
         (Matrix::Identity(axes, axes) - expected_.linear * solved.transpose() * solved);
}

}  // namespace saltus::internal
