#include "core/src/run/metrics_file.h"

#include <fcntl.h>
#include <fmt/compile.h>

#include <charconv>
#include <cmath>
#include <fstream>
#include <iterator>
#include <utility>

namespace saltus::internal {
namespace {

// The length of the file's header and of its whole rows before `generation`.
std::uint64_t LengthToKeep(const std::filesystem::path& path, std::int64_t generation) {
  std::ifstream file(path, std::ios::binary);
  std::uint64_t length = 0;
  for (std::string line; generation > 1 && std::getline(file, line) && !file.eof();
       length += line.size() + 1) {
    std::int64_t row = 0;
    std::from_chars(line.data(), line.data() + line.size(), row);
    if (row >= generation) break;
  }
  return length;
}

}  // namespace

MetricsFile::MetricsFile(const std::filesystem::path& path, std::int64_t generation)
    : file_(path, O_WRONLY | O_CREAT | O_APPEND) {
  file_.Truncate(LengthToKeep(path, generation));
  if (file_.Size() > 0) return;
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

void MetricsFile::Sync() {
  Flush();
  file_.Sync();
}

void MetricsFile::Flush() { file_.Write(std::exchange(pending_, {})); }

}  // namespace saltus::internal
