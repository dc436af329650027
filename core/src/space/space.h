#ifndef SALTUS_CORE_SRC_SPACE_SPACE_H_
#define SALTUS_CORE_SRC_SPACE_SPACE_H_

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "base/src/narrow.h"
#include "base/src/values.h"
#include "core/src/space/axis.h"
#include "core/src/space/ranges.h"
#include "proto/src/conditions.h"

namespace saltus::internal {

// Leaves room to add noise of the largest sigma to a float without overflow.
inline constexpr float kLargestWeight = 1.0000001e37F;  // The float above 1e37.

inline constexpr double kSmallestUnit = 1e-60;

// Refuses a value that is not finite, or too large to add noise to.
void RequireUsableStart(const Layout& layout, ConstValues start);

// Stands between a strategy, which searches unbounded coordinates, and its user, who sees points:
// values in their own units and within their bounds. A value that is fixed by equal
// bounds, or frozen with its tensor, has no coordinate. The coordinates of unordered choices come
// last, and each is simply an index. A variable whose condition does not hold is at its start.
class Space {
 public:
  // `settings` is complete.
  Space(const Settings& settings, Layout layout, Bounds bounds);

  // The values of the frozen tensors, end to end. They are 0 until they are set, or taken from a
  // point.
  std::span<const double> frozen_values() const { return frozen_values_; }
  std::span<double> frozen_values() { return frozen_values_; }
  void FreezeAt(std::span<const double> point);

  // The value of a step of 1, for the real values that lack a range or a logarithm to scale them.
  double unit() const { return unit_; }
  void SetUnit(double unit);
  // The root mean square of those values, without any that lie on a bound, or 1 if that is 0.
  double UnitOf(ConstValues point) const { return SizesOf(point).typical; }
  struct Sizes {
    double typical = 1;
    double least = 1;  // These two are magnitudes above 0.
    double most = 1;
  };
  Sizes SizesOf(ConstValues point) const;

  // Of a point, and of the coordinates.
  const Layout& layout() const { return layout_; }
  const Layout& searched() const { return searched_ ? *searched_ : layout_; }
  // The names of the tensors that have no coordinate.
  const std::vector<std::string_view>& held_tensors() const { return held_tensors_; }
  const Bounds& bounds() const { return bounds_; }
  // Whether it has no variables, bounds or frozen tensors.
  bool plain() const { return plain_; }
  // Whether a point differs from its coordinates.
  bool transforms() const { return transforms_; }
  // The coordinates that lie on an axis, and the number of choices of each of the others.
  std::size_t axes() const { return searched().size() - unordered_.size(); }
  const std::vector<std::size_t>& unordered() const { return unordered_; }
  // Whether any value has a bound, a logarithm or whole steps.
  bool has_ranges() const { return has_ranges_; }
  bool has_integers() const { return has_integers_; }
  bool has_jumps() const { return has_integers_ || !unordered_.empty(); }
  // The position of each variable's value, if they cover the point one to one. Otherwise none.
  const std::vector<std::size_t>& positions() const { return positions_; }

  // A start as a point. Refuses one outside the bounds, by the name of its variable.
  std::vector<double> Admit(const pb::Config& config, ConstValues start,
                            std::string_view what = "the start") const;
  // Mends rounding in a point from elsewhere, and puts its inactive variables at their starts.
  // Returns the position of a value that the search still could not have drawn, if there is one.
  std::optional<std::size_t> Fit(std::span<double> point) const;
  const Conditions& conditions() const { return conditions_; }
  // The positions in a point of the variables whose conditions do not hold, in rising order.
  std::vector<std::size_t> Inactive(std::span<const double> point) const;
  // The same as coordinates.
  std::vector<std::size_t> InactiveCoordinates(std::span<const double> point) const;
  // Whether stored values could be a point.
  bool Holds(ConstValues point) const;
  std::vector<double> Encode(ConstValues point) const { return Along(&Axis::Encode, point); }
  // The same with straight axes.
  std::vector<double> Places(ConstValues point) const { return Along(&Axis::Place, point); }
  // Those of the point that these coordinates give.
  std::vector<double> PlacesAt(std::span<const double> coordinates) const;
  // Whether stored coordinates have a possible index for each unordered choice.
  bool HasChoices(std::span<const double> coordinates) const;

  // Writes the point whose coordinates are at(i), which may read the start of the same buffer.
  template <class At, double (Axis::*kValue)(double) const = &Axis::Decode>
  void Decode(At at, Values point) const {
    std::visit(
        [&](auto values) {
          DecodeInto<kValue>(at, values);
          if (!conditions_.empty()) ResetInactive(values);
        },
        point);
  }
  // The same from places.
  void PointAt(const double* places, Values point) const {
    const auto at = [=](std::size_t i) { return places[i]; };
    Decode<decltype(at), &Axis::ValueAt>(at, point);
  }
  // The coordinates of places that lie within their axes' bounds.
  std::vector<double> CoordinatesAt(std::span<const double> places) const;
  // Copies a point, perhaps into floats.
  void Convert(ConstValues point, Values to) const;

  // Of a coordinate that lies on one.
  const Axis& AxisOf(std::size_t coordinate) const;
  // Calls visit(i, axis) for each coordinate that lies on an axis.
  template <class Visit>
  void ForEachAxis(Visit visit) const {
    std::size_t coordinate = 0;
    for (const Run& run : runs_) {
      for (std::size_t i = 0; i < run.size && run.on_axis(); ++i) visit(coordinate++, run.axis);
    }
  }

 private:
  struct Run {
    Axis axis;
    std::size_t size;
    int variable;
    bool frozen = false;
    bool unordered = false;

    bool searched() const { return !frozen && !axis.fixed(); }
    bool on_axis() const { return searched() && !unordered; }
  };

  template <class Real>
  void ResetInactive(std::span<Real> point) const {
    conditions_.ForEachInactive([&](int variable) -> double { return point[positions_[variable]]; },
                                [&](int variable, double start) {
                                  point[positions_[variable]] = static_cast<Real>(start);
                                });
  }

  template <double (Axis::*kValue)(double) const, class At, class Real>
  void DecodeInto(At at, std::span<Real> point) const {
    if (!transforms_) {
      for (std::size_t i = 0; i < point.size(); ++i)
        point[i] = std::is_same_v<Real, float> ? Narrowed(at(i)) : at(i);
      return;
    }
    std::size_t coordinate = axes();
    std::size_t choice = searched().size();
    std::size_t position = point.size();
    std::size_t frozen = frozen_values_.size();
    for (auto run = runs_.rbegin(); run != runs_.rend(); ++run) {  // NOLINT(*-loop-convert)
      if (run->frozen) {
        for (std::size_t i = 0; i < run->size; ++i)
          point[--position] = run->axis.template As<Real>(frozen_values_[--frozen]);
        continue;
      }
      if (run->unordered) {
        for (std::size_t i = 0; i < run->size; ++i)
          point[--position] = static_cast<Real>(at(--choice));
        continue;
      }
      const Axis axis = run->axis;  // A copy, which no store can alias.
      for (std::size_t i = 0; i < run->size; ++i) {
        const double value = axis.fixed() ? axis.range().lower : (axis.*kValue)(at(--coordinate));
        point[--position] = axis.template As<Real>(value);
      }
    }
  }

  // Calls visit(position, run) for each value of a point.
  template <class Visit>
  void ForEachValue(Visit visit) const {
    std::size_t position = 0;
    for (const Run& run : runs_) {
      for (std::size_t i = 0; i < run.size; ++i) visit(position++, run);
    }
  }

  std::vector<double> Along(double (Axis::*convert)(double) const, ConstValues point) const;
  void MarkFrozenRuns(const Settings& settings);
  void LeaveOutHeldValues();
  void MarkUnorderedRuns(const pb::Config& config);

  Layout layout_;
  std::optional<Layout> searched_;
  std::vector<std::string_view> held_tensors_;
  Bounds bounds_;
  std::vector<Run> runs_;
  std::vector<std::size_t> positions_;
  std::vector<double> frozen_values_;
  std::vector<std::size_t> unordered_;
  Conditions conditions_;
  double sigma_;
  double unit_ = 1;
  bool plain_;
  bool has_ranges_ = false;
  bool transforms_ = false;
  bool has_integers_ = false;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_SPACE_SPACE_H_
