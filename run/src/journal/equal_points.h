#ifndef SALTUS_RUN_SRC_JOURNAL_EQUAL_POINTS_H_
#define SALTUS_RUN_SRC_JOURNAL_EQUAL_POINTS_H_

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include "base/src/function_ref.h"

namespace saltus::internal {

// The fitness of each point that has succeeded, so that none is evaluated twice. Thread-safe.
class EqualPoints {
 public:
  // Passes over a failure, which may not happen again.
  void Remember(std::vector<double> point, double fitness);

  // Waits while another thread is at the same point. Then returns its fitness, or if it has none
  // calls `evaluate` and returns nothing.
  std::optional<double> FindOr(const std::vector<double>& point, FunctionRef<void()> evaluate);

 private:
  std::mutex mutex_;
  std::condition_variable landed_;
  std::map<std::vector<double>, double> succeeded_;
  std::set<std::vector<double>> in_flight_;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_JOURNAL_EQUAL_POINTS_H_
