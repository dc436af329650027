#ifndef SALTUS_RUN_SRC_FOLDER_METRICS_H_
#define SALTUS_RUN_SRC_FOLDER_METRICS_H_

#include <fmt/ranges.h>

#include <fmt/compile.h>
#include <array>
#include <cmath>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "base/src/cells.h"
#include "proto/src/output_values.h"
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
  Metrics(const std::filesystem::path& folder, const pb::Config& config, const Stepper& stepper)
      : stepper_(stepper),
        has_front_(HasFront(config)),
        has_archive_(HasArchive(config)),
        reports_(
            folder / kMetricsFile,
            fmt::format(
                "generation,evaluations,steps,seconds,fitness_mean,fitness_best,test_mean,test_std,"
                "sigma,failures{}\n",
                has_front_     ? ",hypervolume,front_size"
                : has_archive_ ? ",coverage,score,out_of_range,archive_size"
                               : ""),
            stepper.report().generation) {
    if (stepper.Variables().empty()) return;
    std::string header = "generation";
    for (const char* kind : {"best.", "mean."}) {
      for (const pb::VariableConfig& variable : config.variable())
        header.append(",").append(InertCell(kind + variable.name()));
    }
    variables_.emplace(folder / kVariablesFile, header + "\n", stepper.report().generation);
  }

  void Add() {
    const Report& report = stepper_.report();
    std::array<char, 420> row;  // No number takes more than 25 characters.
    const std::int64_t microseconds = std::llround(report.seconds * 1e6);
    char* end = fmt::format_to(row.data(), FMT_COMPILE("{},{},{},{}.{:06},"), report.generation,
                               report.evaluations, report.steps, microseconds / 1000000,
                               microseconds % 1000000);
    const auto add = [&]<class Number>(std::initializer_list<Number> values) {
      for (const Number value : values) {
        if (!std::isnan(value)) end = fmt::format_to(end, FMT_COMPILE("{}"), value);
        *end++ = ',';
      }
    };
    add({report.fitness_mean, report.fitness_best, report.test_mean, report.test_std,
         report.sigma});
    add({report.failures});
    if (has_front_) {
      add({report.hypervolume});
      add({report.member_count});
    } else if (has_archive_) {
      add({report.coverage, report.score});
      add({report.out_of_range, report.member_count});
    }
    end[-1] = '\n';
    reports_.Add({row.data(), end}, report.seconds);
    if (variables_)
      variables_->Add(
          fmt::format("{},{}\n", report.generation, fmt::join(stepper_.Variables(), ",")),
          report.seconds);
  }

  void Sync() {
    reports_.Sync();
    if (variables_) variables_->Sync();
  }

  std::int64_t last_kept() const { return reports_.last_kept(); }

 private:
  const Stepper& stepper_;
  bool has_front_;
  bool has_archive_;
  GenerationFile reports_;
  std::optional<GenerationFile> variables_;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_FOLDER_METRICS_H_
