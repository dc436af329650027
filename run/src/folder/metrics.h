#ifndef SALTUS_RUN_SRC_FOLDER_METRICS_H_
#define SALTUS_RUN_SRC_FOLDER_METRICS_H_

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "run/src/folder/generation_file.h"
#include "run/src/loop/stepper.h"
#include "saltus_private/config.pb.h"

namespace saltus::internal {

inline constexpr std::string_view kMetricsFile = "metrics.csv";
inline constexpr std::string_view kVariablesFile = "variables.csv";

// What a run folder records of each generation: its report, with an empty cell for a figure that
// does not exist, and if it has variables their values at the best point so far and at the mean.
class Metrics {
 public:
  // Rows from the stepper's generation on are dropped.
  Metrics(const std::filesystem::path& folder, const pb::Config& config, const Stepper& stepper);

  void Add();
  void Sync();
  std::int64_t last_kept() const { return reports_.last_kept(); }

 private:
  const Stepper& stepper_;
  GenerationFile reports_;
  std::optional<GenerationFile> variables_;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_FOLDER_METRICS_H_
