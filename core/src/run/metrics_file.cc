#include "core/src/run/metrics_file.h"

#include <fcntl.h>
#include <fmt/compile.h>

#include <cmath>
#include <iterator>
#include <utility>

namespace saltus::internal {

MetricsFile::MetricsFile(const std::filesystem::path& path)
    : file_(path, O_WRONLY | O_CREAT | O_APPEND) {
  file_.Write(
      "generation,evaluations,steps,seconds,fitness_mean,fitness_best,test_mean,test_std,sigma,"
      "failures\n");
}

void MetricsFile::Add(const Report& report) {
  constexpr double kFlushSeconds = 0.1;
  auto out = std::back_inserter(pending_);
  fmt::format_to(out, FMT_COMPILE("{},{},{},{},"), report.generation, report.evaluations,
                 report.steps, std::round(report.seconds * 1e6) / 1e6);
  for (const double value : {report.fitness_mean, report.fitness_best, report.test_mean,
                             report.test_std, report.sigma}) {
    if (!std::isnan(value)) fmt::format_to(out, FMT_COMPILE("{}"), value);
    pending_ += ',';
  }
  fmt::format_to(out, FMT_COMPILE("{}\n"), report.failures);
  if (report.seconds - flushed_at_ >= kFlushSeconds) {
    flushed_at_ = report.seconds;
    Flush();
  }
}

void MetricsFile::Flush() { file_.Write(std::exchange(pending_, {})); }

}  // namespace saltus::internal
