#ifndef SALTUS_CORE_SRC_RUN_METRICS_FILE_H_
#define SALTUS_CORE_SRC_RUN_METRICS_FILE_H_

#include <filesystem>
#include <string>

#include "base/src/files.h"
#include "saltus/report.h"

namespace saltus::internal {

// metrics.csv: a row for each generation, with an empty cell for a figure that does not exist.
class MetricsFile {
 public:
  explicit MetricsFile(const std::filesystem::path& path);

  // Rows are written whole, in batches that span at most a fraction of a second.
  void Add(const Report& report);
  void Flush();

 private:
  File file_;
  std::string pending_;
  double flushed_at_ = 0;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RUN_METRICS_FILE_H_
