#include "core/src/space/axis.h"

#include <limits>
#include <utility>

#include "base/src/narrow.h"

namespace saltus::internal {

Axis::Axis(const Range& range, double sigma, double unit) : range_(range) {
  const double half = range.integer ? range.grid.step / 2 : 0;
  low_ = std::isfinite(range.lower) ? Place(range.lower - half) : range.lower;
  high_ = std::isfinite(range.upper) ? Place(range.upper + half) : range.upper;
  margin_ = sigma / 6;
  if (bounded()) {
    // Zero keeps its precision, however wide the range is.
    origin_ = range.log ? low_ : std::clamp(0.0, low_, high_);
    // Two close bounds may have the same logarithm.
    scale_ = std::max(high_ - low_, std::numeric_limits<double>::denorm_min());
    low_ = (low_ - origin_) / scale_;
    high_ = range.log ? 1 : (high_ - origin_) / scale_;
    margin_ = 0.05;
  } else {
    scale_ = takes_unit() ? unit : range.grid.step;
    low_ /= scale_;
    high_ /= scale_;
  }
  if (range.integer) margin_ = 0;

  float lowest = Narrowed(range.lower);
  float highest = Narrowed(range.upper);
  if (lowest < range.lower) lowest = std::nextafter(lowest, INFINITY);
  if (highest > range.upper) highest = std::nextafter(highest, -INFINITY);
  if (range.log) lowest = std::max(lowest, std::numeric_limits<float>::denorm_min());
  // With no float between the bounds, the nearest has to do.
  if (lowest > highest) lowest = highest = Narrowed(range.lower);
  lowest_float_ = lowest;
  highest_float_ = highest;
}

double Axis::Place(double value) const {
  return ((range_.log ? Log(value) : value) - origin_) / scale_;
}

Axis::Mirrored Axis::Mirror(double coordinate) const {
  const double first = low_ - margin_;
  const double last = high_ + margin_;
  if (coordinate >= first && coordinate <= last) return {coordinate, false};
  if (!bounded()) return {2 * (coordinate < first ? first : last) - coordinate, true};
  const double period = 2 * (last - first);
  const double phase = std::remainder(coordinate - first, period);
  return {first + std::abs(phase), phase < 0};
}

double Axis::Fold(double coordinate) const {
  const double x = Mirror(coordinate).coordinate;
  const auto parabola = [&](double distance) { return distance * distance / (4 * margin_); };
  if (margin_ == 0) return x;
  if (x < low_ + margin_) return low_ + parabola(x - (low_ - margin_));
  if (x > high_ - margin_) return high_ - parabola(high_ + margin_ - x);
  return x;
}

double Axis::Bend(double place, double gap) const {
  const auto from_turn = [&](double distance) {
    return std::max(2 * std::sqrt(margin_ * std::max(distance, 0.0)), gap);
  };
  if (place < low_ + margin_) return low_ - margin_ + from_turn(place - low_);
  if (place > high_ - margin_) return high_ + margin_ - from_turn(high_ - place);
  return place;
}

// At the very turn, the two halves of a mirrored pair would be the same point.
double Axis::Encode(double value) const { return Bend(Place(value), margin_ / 16); }

double Axis::Unfold(double place, double near) const {
  const Mirrored mirrored = Mirror(near);
  const double bent = Bend(place, 0);
  if (mirrored.coordinate == near) return bent;
  return near + (mirrored.reversed ? mirrored.coordinate - bent : bent - mirrored.coordinate);
}

Axis::Gaps Axis::GapsAround(double coordinate) const {
  const Mirrored mirrored = Mirror(coordinate);
  const double value = Decode(coordinate);
  const double half = range_.grid.step / 2;
  Gaps gaps{std::max(mirrored.coordinate - Place(value - half), 0.0),
            std::max(Place(value + half) - mirrored.coordinate, 0.0)};
  // The stretch of a bound goes on in its mirror image.
  const double width = gaps.below + gaps.above;
  if (value == range_.lower) gaps.below += width;
  if (value == range_.upper) gaps.above += width;
  if (mirrored.reversed) std::swap(gaps.below, gaps.above);
  return gaps;
}

}  // namespace saltus::internal
