#include "run/src/loop/answer.h"

#include <algorithm>
#include <cmath>

#include "base/src/cells.h"
#include "base/src/errors.h"
#include "base/src/files.h"
#include "proto/src/output_values.h"
#include "run/src/folder/json.h"
#include "run/src/loop/json_values.h"

namespace saltus::internal {
namespace {

bool Meets(const pb::ConstraintConfig& constraint, const Outputs& outputs) {
  const Allowed allowed(constraint);
  const auto found = outputs.find(constraint.name());
  return found != outputs.end() && found->second >= allowed.lower && found->second <= allowed.upper;
}

}  // namespace

std::vector<std::string> ViolatedNames(const pb::Config& config, const Outputs& outputs) {
  std::vector<std::string> names;
  for (const pb::ConstraintConfig& constraint : config.constraint()) {
    if (!Meets(constraint, outputs)) names.push_back(constraint.name());
  }
  return names;
}

void SetOutputs(const pb::Config& config, Outputs outputs, RunSummary& summary) {
  summary.violated = ViolatedNames(config, outputs);
  summary.feasible = summary.violated.empty();
  summary.outputs = std::move(outputs);
}

std::vector<std::string> DescribeViolations(const pb::Config& config, const Outputs& outputs) {
  std::vector<std::string> broken;
  for (const pb::ConstraintConfig& constraint : config.constraint()) {
    if (Meets(constraint, outputs)) continue;
    const auto found = outputs.find(constraint.name());
    std::string value = found == outputs.end() ? "unknown" : fmt::format("{:.6g}", found->second);
    // Six digits could hide the excess.
    if (found != outputs.end() &&
        Meets(constraint, {{constraint.name(), ParseBareNumber(value).value_or(0)}}))
      value = fmt::format("{}", found->second);
    broken.push_back(fmt::format("{} is {} but must be {}", Quoted(constraint.name()), value,
                                 DescribeBounds(constraint)));
  }
  return broken;
}

std::vector<std::pair<std::string, double>> InDeclaredOrder(const pb::Config& config,
                                                            const Outputs& outputs) {
  Outputs rest = outputs;
  std::vector<std::pair<std::string, double>> ordered;
  for (const std::string& name : OutputNames(config)) {
    if (const auto found = rest.extract(name)) ordered.emplace_back(name, found.mapped());
  }
  ordered.insert(ordered.end(), rest.begin(), rest.end());
  return ordered;
}

void WriteResultFile(const std::filesystem::path& folder, const pb::Config& config,
                     const RunAnswer& answer) {
  const Json result = AnswerAsJson(config, answer);
  WriteAtomically(folder / kResultFile, [&](File& file) { file.Write(Dump(result, 2) + "\n"); });
}

}  // namespace saltus::internal
