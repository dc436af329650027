#ifndef SALTUS_CLI_SRC_REPORT_CURVES_H_
#define SALTUS_CLI_SRC_REPORT_CURVES_H_

#include <array>
#include <filesystem>
#include <string_view>
#include <vector>

#include "saltus_private/config.pb.h"

namespace saltus::internal {

// A stretch of generations in a run's metrics. A figure that does not exist is NaN.
struct Stretch {
  // Totals at its end.
  double generation;
  double evaluations;
  double steps;
  double seconds;
  double failures;
  // Of a front or an archive.
  double members;
  double hypervolume;
  double coverage;
  double score;
  // Means over the stretch.
  double fitness_mean;
  double fitness_best;
  double sigma;
  // Of its last test, which was at these totals.
  double test_mean;
  double test_std;
  std::array<double, 4> test_at;
  // The extremes of fitness_mean and fitness_best, so that no spike is lost.
  double lowest;
  double highest;
};

// A metrics file of any length, also one that is still being written, as at most about a thousand
// stretches. The first and the last generation are stretches of their own.
std::vector<Stretch> ReadCurves(const std::filesystem::path& path, const pb::Config& config);

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_REPORT_CURVES_H_
