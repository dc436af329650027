#ifndef SALTUS_CLI_SRC_OUTPUTS_TEXT_H_
#define SALTUS_CLI_SRC_OUTPUTS_TEXT_H_

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "proto/src/output_values.h"
#include "run/src/loop/answer.h"

namespace saltus::internal {

// The lines of a summary about named outputs and constraints, if the config has any.
inline void PrintOutputs(const pb::Config& config, const Outputs& outputs) {
  if (!DeclaresOutputs(config)) return;
  if (!outputs.empty()) fmt::print("outputs\n");
  for (const auto& [name, value] : InDeclaredOrder(config, outputs))
    fmt::print("  {:<11} {:.6g}\n", name, value);
  if (config.constraint().empty()) return;
  const std::vector<std::string> broken = DescribeViolations(config, outputs);
  fmt::print("feasible      {}{}\n", broken.empty() ? "yes" : "no: ", fmt::join(broken, "; "));
}

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_OUTPUTS_TEXT_H_
