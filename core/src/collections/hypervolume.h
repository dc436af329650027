#ifndef SALTUS_CORE_SRC_COLLECTIONS_HYPERVOLUME_H_
#define SALTUS_CORE_SRC_COLLECTIONS_HYPERVOLUME_H_

#include <cstddef>
#include <span>

namespace saltus::internal {

// Whether `a` is nowhere above `b`. Lower is better.
inline bool WeaklyDominates(const double* a, const double* b, std::size_t width) {
  bool dominates = true;
  for (std::size_t i = 0; i < width; ++i) dominates &= a[i] <= b[i];
  return dominates;
}

// The volume that the points dominate, up to the reference, which has two or more values. The
// points are end to end, sorted by their first value, and below the reference in every value.
double Hypervolume(std::span<const double> points, std::span<const double> reference);

// Roughly what that takes for a front.
double HypervolumeSeconds(std::size_t points, std::size_t objectives);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_COLLECTIONS_HYPERVOLUME_H_
