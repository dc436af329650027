#ifndef SALTUS_RUN_SRC_WEIGHTLESS_MERITS_H_
#define SALTUS_RUN_SRC_WEIGHTLESS_MERITS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "saltus/report.h"

namespace saltus::internal {

// What a generation's table of fitnesses comes to.
struct Merits {
  // `table` has `rows` fitnesses for each member. `sign` is that of GoalSign.
  Merits(std::span<const double> table, std::size_t rows, double sign);

  // One for each member. Higher is better, and NaN is a failure.
  std::vector<double> values;
  std::int64_t failures = 0;
  bool flat = false;
  // Of the members' averages, in the user's sign.
  double mean = kNoValue;
  double best = kNoValue;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_WEIGHTLESS_MERITS_H_
