#include "run/src/journal/equal_points.h"

#include <cmath>
#include <memory>
#include <utility>

namespace saltus::internal {

void EqualPoints::Remember(std::vector<double> point, double fitness) {
  const std::lock_guard lock(mutex_);
  if (std::isfinite(fitness)) succeeded_.try_emplace(std::move(point), fitness);
}

std::optional<double> EqualPoints::FindOr(const std::vector<double>& point,
                                          FunctionRef<void()> evaluate) {
  {
    std::unique_lock lock(mutex_);
    landed_.wait(lock, [&] { return !in_flight_.contains(point); });
    if (const auto found = succeeded_.find(point); found != succeeded_.end()) return found->second;
    in_flight_.insert(point);
  }
  const auto land = [&](EqualPoints* /*self*/) {
    const std::lock_guard lock(mutex_);
    in_flight_.erase(point);
    landed_.notify_all();
  };
  const std::unique_ptr<EqualPoints, decltype(land)> even_after_a_throw(this, land);
  evaluate();
  return std::nullopt;
}

}  // namespace saltus::internal
