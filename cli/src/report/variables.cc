#include "cli/src/report/variables.h"

#include <algorithm>

#include "cli/src/report/figures.h"
#include "proto/src/variable_values.h"

namespace saltus::internal {

Json DescribeVariables(const pb::Config& config, const std::filesystem::path& path,
                       std::span<const Stretch> history) {
  constexpr int kMostVariables = 100;
  const int count =
      std::filesystem::exists(path) ? std::min(config.variable_size(), kMostVariables) : 0;
  Json variables = Json::array();
  std::vector<std::string> names = {"generation"};
  for (int i = 0; i < count; ++i) {
    const pb::VariableConfig& variable = config.variable(i);
    names.insert(names.end(), {"best." + variable.name(), "mean." + variable.name()});
    variables.push_back({{"name", variable.name()},
                         {"log", variable.log()},
                         {"integer", RangeOf(variable).integer},
                         {"best", nullptr},
                         {"rows", Json::array()}});
    if (!variable.choice().empty()) variables.back()["choices"] = variable.choice();
  }
  if (count == 0) return variables;
  ReadFigures(path, names, [&](std::span<const double> figures) {
    while (!history.empty() && history.front().generation < figures[0])
      history = history.subspan(1);
    if (history.empty() || history.front().generation != figures[0]) return;
    const Stretch& s = history.front();
    for (int i = 0; i < count; ++i) {
      const double best = figures[1 + 2 * i];
      const Range range = RangeOf(config.variable(i));
      variables[i]["rows"].push_back(
          {s.generation, s.evaluations, s.steps, s.seconds, figures[2 + 2 * i], best});
      if (BrokenStartRule(range, best).empty())
        variables[i]["best"] =
            range.integer ? ValueText(config.variable(i), best) : fmt::format("{:.6g}", best);
    }
  });
  return variables;
}

}  // namespace saltus::internal
