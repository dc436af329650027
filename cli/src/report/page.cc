#include "cli/src/report/page.h"

#include <algorithm>
#include <cmath>

#include "base/src/errors.h"
#include "base/src/path_parts.h"
#include "cli/src/json_output.h"
#include "cli/src/report/curves.h"
#include "cli/src/report/evaluations.h"
#include "cli/src/report/figures.h"
#include "cli/src/report/members.h"
#include "cli/src/report/variables.h"
#include "proto/src/schema.h"
#include "run/src/folder/run_folder.h"

namespace saltus::internal {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostRuns = 200;

// Every value by its path. A list of values is one.
void Flatten(const Message& message, const std::string& parent, Json::object_t& fields) {
  if (!parent.empty() && SetFields(message).empty()) fields.emplace_back(parent, "{}");
  ForEachValue(message, [&](const Field& field, int index) {
    if (field.message_type() != nullptr)
      return Flatten(ChildOf(message, field, index), FieldPath(parent, field, index), fields);
    if (index <= 0) fields.emplace_back(FieldPath(parent, field), "");
    fields.back()
        .second.get_ref<std::string&>()
        .append(index > 0 ? ", " : "")
        .append(PrintValue(message, field, index));
  });
}

Json Series(const std::vector<Stretch>& history, const pb::Config& config) {
  Json training = Json::array();
  Json tests = Json::array();
  for (const Stretch& s : history) {
    training.push_back({s.generation, s.evaluations, s.steps, s.seconds, Rounded(s.fitness_mean),
                        Rounded(s.fitness_best), Rounded(s.lowest), Rounded(s.highest),
                        Rounded(s.sigma), s.failures});
    if (Collects(config)) {
      for (const double figure :
           {s.members, HasFront(config) ? s.hypervolume : s.score, s.coverage})
        training.back().push_back(figure);
    }
    if (std::isnan(s.test_mean)) continue;
    tests.push_back({s.test_at[0], s.test_at[1], s.test_at[2], s.test_at[3], Rounded(s.test_mean),
                     Rounded(s.test_std)});
  }
  return {{"training", training}, {"tests", tests}};
}

std::string LastPart(const fs::path& folder) { return LastName(fs::absolute(folder)).string(); }

Json DescribeRun(const fs::path& folder, std::span<const fs::path> all) {
  const Config config = LoadRunConfig(folder);
  const auto namesakes = std::count_if(all.begin(), all.end(), [&](const fs::path& other) {
    return LastPart(other) == LastPart(folder);
  });
  const std::vector<Stretch> history =
      ReadCurves(folder / kMetricsFile, Settings::Of(config).message);
  Json run = Series(history, Settings::Of(config).message);
  run["variables"] =
      DescribeVariables(Settings::Of(config).message, folder / kVariablesFile, history);
  DescribeEvaluations(folder, Settings::Of(config).message, all.size() == 1, run);
  DescribeMembers(folder, Settings::Of(config).message, all.size(), run);
  run["name"] = namesakes > 1 ? folder.string() : LastPart(folder);
  run["config"] = config.ToText();
  Json::object_t fields;
  Flatten(Settings::Of(config).message, "", fields);
  run["fields"] = std::move(fields);
  return run;
}

}  // namespace

void WriteReport(std::span<const fs::path> folders, const fs::path& out) {
  if (folders.empty() || folders.size() > kMostRuns)
    Refuse("a report takes 1 to {} run folders, not {}", kMostRuns, folders.size());
  RequireReplaceable(out, ".html");
  Json data = {{"version", SALTUS_VERSION}, {"runs", Json::array()}};
  for (const fs::path& folder : folders) data["runs"].push_back(DescribeRun(folder, folders));

  // Without a "<", nothing in it can end its element.
  std::string text;
  for (const char c : Dump(data)) {
    if (c == '<') {
      text += "\\u003c";
    } else {
      text += c;
    }
  }
  constexpr std::string_view kSlot = "{{data}}";
  const std::string_view page = PageTemplate();
  const std::size_t slot = page.find(kSlot);
  WriteAtomically(out, [&](File& file) {
    file.Write(page.substr(0, slot));
    file.Write(text);
    file.Write(page.substr(slot + kSlot.size()));
  });
}

}  // namespace saltus::internal
