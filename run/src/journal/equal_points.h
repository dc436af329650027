#ifndef SALTUS_RUN_SRC_JOURNAL_EQUAL_POINTS_H_
#define SALTUS_RUN_SRC_JOURNAL_EQUAL_POINTS_H_

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/src/function_ref.h"
#include "core/src/ranking/trial.h"

namespace saltus::internal {

// The trial of each point that has succeeded, so that none is evaluated twice. Thread-safe.
class EqualPoints {
 public:
  // Passes over a failure, which may not happen again.
  void Remember(std::vector<double> point, const Trial& trial) {
    const std::lock_guard lock(mutex_);
    if (trial.cause.empty()) succeeded_.try_emplace(std::move(point), trial);
  }

  // Waits while another thread is at the same point. Then returns its trial, or if it has none
  // calls `evaluate` and returns nothing.
  std::optional<Trial> FindOr(const std::vector<double>& point, FunctionRef<void()> evaluate) {
    {
      std::unique_lock lock(mutex_);
      landed_.wait(lock, [&] { return !in_flight_.contains(point); });
      if (const auto found = succeeded_.find(point); found != succeeded_.end())
        return found->second;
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

 private:
  std::mutex mutex_;
  std::condition_variable landed_;
  std::map<std::vector<double>, Trial> succeeded_;
  std::set<std::vector<double>> in_flight_;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_JOURNAL_EQUAL_POINTS_H_
