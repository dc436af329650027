#ifndef SALTUS_RUN_SRC_LOOP_ANSWER_H_
#define SALTUS_RUN_SRC_LOOP_ANSWER_H_

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "saltus/run.h"
#include "saltus_private/config.pb.h"

// A run's answer: its best point or its policy's final test, and how that stands to the
// constraints.
namespace saltus::internal {

inline constexpr std::string_view kResultFile = "saltus-result.json";

std::vector<std::string> ViolatedNames(const pb::Config& config, const Outputs& outputs);

// Gives the summary these outputs, and says which constraints they break.
void SetOutputs(const pb::Config& config, Outputs outputs, RunSummary& summary);

// Such as `"peak" is 95.2 but must be at most 90`, for each constraint that is broken.
std::vector<std::string> DescribeViolations(const pb::Config& config, const Outputs& outputs);

// The outputs, with those that the config declares first.
std::vector<std::pair<std::string, double>> InDeclaredOrder(const pb::Config& config,
                                                            const Outputs& outputs);

struct RunAnswer {
  double fitness;
  Outputs outputs;
  // The best point by name, without the variables whose conditions do not hold.
  std::vector<std::pair<std::string, double>> point{};
  bool from_prior = false;
  const TestScore* test = nullptr;  // If the outputs are those of a policy's final test.
  double standard_error = kNoValue;
};

// docs/history.md gives its fields.
void WriteResultFile(const std::filesystem::path& folder, const pb::Config& config,
                     const RunAnswer& answer);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_LOOP_ANSWER_H_
