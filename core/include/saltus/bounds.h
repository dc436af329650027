#ifndef SALTUS_BOUNDS_H_
#define SALTUS_BOUNDS_H_

#include <vector>

namespace saltus {

// Each side has a bound for each value of the start, one for all, or none. Infinity is no bound.
struct Bounds {
  std::vector<double> lower{};
  std::vector<double> upper{};

  bool empty() const { return lower.empty() && upper.empty(); }
  friend bool operator==(const Bounds&, const Bounds&) = default;
};

}  // namespace saltus

#endif  // SALTUS_BOUNDS_H_
