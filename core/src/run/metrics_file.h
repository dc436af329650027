#ifndef SALTUS_CORE_SRC_RUN_METRICS_FILE_H_
#define SALTUS_CORE_SRC_RUN_METRICS_FILE_H_

#include <cstdint>
#include <filesystem>
#include <string>

#include "base/src/files.h"
#include "saltus/report.h"

namespace saltus::internal {

// metrics.csv: a row for each generation, with an empty cell for a figure that does not exist.
class MetricsFile {
 public:
  // Of what the file holds already, only whole rows before `generation` are kept.
  MetricsFile(const std::filesystem::path& path, std::int64_t generation);

  // Rows are written in batches that span at most a fraction of a second.
  void Add(const Report& report);
  void Sync();

 private:
  void Flush();

  File file_;
  std::string pending_;
  double flushed_at_ = 0;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RUN_METRICS_FILE_H_
