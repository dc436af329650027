#include "core/src/collections/hypervolume.h"

#include <algorithm>
#include <iterator>
#include <vector>

namespace saltus::internal {
namespace {

double DominatedArea(std::span<const double> points, std::span<const double> reference) {
  double area = 0;
  double lowest = reference[1];
  for (std::size_t i = 0; i < points.size(); i += 2) {
    if (points[i + 1] >= lowest) continue;
    area += (reference[0] - points[i]) * (lowest - points[i + 1]);
    lowest = points[i + 1];
  }
  return area;
}

// Sweeps along the first axis, and keeps the staircase that the other two dominate.
double DominatedVolume(std::span<const double> points, std::span<const double> reference) {
  struct Stair {
    double x;
    double y;
  };
  std::vector<Stair> stairs;
  double volume = 0;
  for (std::size_t i = 0; i < points.size(); i += 3) {
    const Stair added{points[i + 1], points[i + 2]};
    const auto first = std::ranges::lower_bound(stairs, added.x, {}, &Stair::x);
    Stair corner{added.x, first == stairs.begin() ? reference[2] : std::prev(first)->y};
    if (corner.y <= added.y ||
        (first != stairs.end() && first->x == added.x && first->y <= added.y))
      continue;
    double area = 0;
    auto last = first;
    for (; last != stairs.end() && last->y >= added.y; corner = *last++)
      area += (last->x - corner.x) * (corner.y - added.y);
    area += ((last == stairs.end() ? reference[1] : last->x) - corner.x) * (corner.y - added.y);
    volume += area * (reference[0] - points[i]);
    if (first == last) {
      stairs.insert(first, added);
    } else {
      *first = added;
      stairs.erase(first + 1, last);
    }
  }
  return volume;
}

// The same sweep in more dimensions. What a point adds to the slice is its box, less the part that
// the earlier points cover (While, Bradstreet and Barone 2012).
double DominatedBySlices(std::span<const double> points, std::span<const double> reference) {
  const std::span<const double> corner = reference.subspan(1);
  const std::size_t width = corner.size();
  std::vector<const double*> slice;  // Sorted by the first value, and none dominates another.
  std::vector<double> covered;
  double volume = 0;
  for (std::size_t i = 0; i < points.size(); i += width + 1) {
    const double* const added = &points[i + 1];
    if (std::ranges::any_of(slice,
                            [&](const double* one) { return WeaklyDominates(one, added, width); }))
      continue;
    covered.resize(slice.size() * width);
    for (std::size_t k = 0; k < slice.size(); ++k) {
      for (std::size_t j = 0; j < width; ++j)
        covered[k * width + j] = std::max(slice[k][j], added[j]);
    }
    double box = 1;
    for (std::size_t j = 0; j < width; ++j) box *= corner[j] - added[j];
    volume += (box - Hypervolume(covered, corner)) * (reference[0] - points[i]);
    std::erase_if(slice, [&](const double* one) { return WeaklyDominates(added, one, width); });
    slice.insert(
        std::ranges::upper_bound(slice, *added, {}, [](const double* one) { return *one; }), added);
  }
  return volume;
}

}  // namespace

double Hypervolume(std::span<const double> points, std::span<const double> reference) {
  if (reference.size() == 2) return DominatedArea(points, reference);
  return reference.size() == 3 ? DominatedVolume(points, reference)
                               : DominatedBySlices(points, reference);
}

double HypervolumeSeconds(std::size_t points, std::size_t objectives) {
  const auto count = static_cast<double>(points);
  if (objectives <= 3) return count * (objectives == 2 ? 5e-9 : 6e-8);
  return count * count * (objectives == 4 ? 4e-9 : 3e-8);
}

}  // namespace saltus::internal
