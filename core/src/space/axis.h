#ifndef SALTUS_CORE_SRC_SPACE_AXIS_H_
#define SALTUS_CORE_SRC_SPACE_AXIS_H_

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "base/src/portable_math.h"
#include "proto/src/variable_values.h"

namespace saltus::internal {

// Maps a coordinate of the search, which may be any number, onto one variable's values. With two
// bounds, they are 1 apart. Beyond a bound the axis is mirrored, and for a real variable the
// turn is rounded by a parabola, so that an optimum on the bound is a smooth one for the search.
class Axis {
 public:
  // From a coordinate to the edges of the stretch that gives the same integer.
  struct Gaps {
    double below;
    double above;
  };

  // `sigma` sets the width of the parabola where there is only one bound. `unit` is the value of a
  // step of 1, if the axis takes one.
  Axis(const Range& range, double sigma, double unit = 1);

  double Decode(double coordinate) const {
    if (coordinate < low_ + margin_ || coordinate > high_ - margin_) coordinate = Fold(coordinate);
    return ValueAt(coordinate);
  }
  // The inverse of Place, or the nearest value of the range.
  double ValueAt(double place) const {
    double value = origin_ + scale_ * place;
    if (range_.log) value = Exp(std::clamp(value, -kLargestExponent, kLargestExponent));
    return std::clamp(range_.integer ? range_.grid.Nearest(value) : value, range_.lower,
                      range_.upper);
  }
  // For a value within the range.
  double Encode(double value) const;
  Gaps GapsAround(double coordinate) const;

  // A place is the coordinate that a value would have if the axis were straight. The places lie
  // between low() and high().
  double Place(double value) const;
  // The coordinate of a place, in the same mirror image as the coordinate `near`.
  double Unfold(double place, double near) const;
  // Whether the places fall as this coordinate rises.
  bool Reverses(double coordinate) const { return Mirror(coordinate).reversed; }

  // A value of the range in this precision. A float is rounded inward.
  template <class Real>
  Real As(double value) const {
    if constexpr (std::is_same_v<Real, float>)
      value = std::clamp(value, lowest_float_, highest_float_);
    return static_cast<Real>(value);
  }

  // At least 1: how far a step of 1 moves the value, relative to its size or to 1 if that is more.
  double Magnification(double coordinate) const {
    if (scale_ <= 1 || range_.log) return 1;
    return std::max(scale_ / std::max(std::abs(Decode(coordinate)), 1.0), 1.0);
  }
  // Whether a logarithm has run off toward the end of the doubles.
  bool Overflows(double coordinate) const {
    return range_.log && !bounded() && std::abs(Fold(coordinate)) > kLargestExponent / 2;
  }

  const Range& range() const { return range_; }
  double low() const { return low_; }
  double high() const { return high_; }
  bool fixed() const { return range_.lower == range_.upper; }
  bool takes_unit() const { return !bounded() && !range_.log && !range_.integer; }
  bool bounded() const { return std::isfinite(high_ - low_); }

 private:
  static constexpr double kLargestExponent = 700;

  struct Mirrored {
    double coordinate;
    bool reversed;
  };
  Mirrored Mirror(double coordinate) const;
  double Fold(double coordinate) const;
  // In the first mirror image, and at least `gap` from a turn.
  double Bend(double place, double gap) const;

  Range range_;
  double origin_ = 0;
  double scale_ = 1;
  double low_;  // The places of the bounds.
  double high_;
  double margin_;  // A parabola reaches this far to either side of a bound.
  double lowest_float_;
  double highest_float_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_SPACE_AXIS_H_
