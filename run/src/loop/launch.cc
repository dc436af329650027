#include "run/src/loop/launch.h"

#include <glog/logging.h>

#include <algorithm>

#include "base/src/errors.h"
#include "base/src/machine.h"
#include "base/src/simd.h"
#include "base/src/threads.h"
#include "proto/src/comparison.h"
#include "proto/src/inheritance.h"
#include "proto/src/text_format.h"
#include "run/src/folder/checkpoint_files.h"
#include "run/src/folder/stored_config.h"

namespace saltus::internal {
namespace {

std::string DescribeTensor(const Layout& layout, std::size_t index) {
  if (index >= layout.tensors().size()) return "missing";
  const Layout::Tensor& tensor = layout.tensors()[index];
  return fmt::format("{:?} of shape [{}]", tensor.name, fmt::join(tensor.shape, ", "));
}

void RequireAgreement(const Settings& settings, const std::string& text, Team& team) {
  team.RequireSame(std::hash<std::string_view>()(SALTUS_VERSION), "their versions of Saltus");
  team.RequireSame(static_cast<std::uint64_t>(SimdHasFma()),
                   "their arithmetic: one SIMD target has fused multiply-add and the other has "
                   "not; set SALTUS_SIMD=sse4 on all, or leave the older processor out");
  const Config leaders = ParseConfig(team.ShareBytes(team.leads() ? text : "").front());
  RequireSameOnRanks(Settings::Of(leaders).message, settings);
}

void DivideCores(pb::Config& config, Team& team) {
  const std::vector<std::uint64_t> places = team.Share(CoreSetId());
  const auto neighbours = std::count(places.begin(), places.end(), places[team.rank()]);
  if (config.threads() == 0 && neighbours > 1)
    config.set_threads(std::max<std::int64_t>(ThreadBudget(0) / neighbours, 1));
}

// Only rank 0 can see the folder.
std::optional<StoredConfig> ShareStoredConfig(const RunOptions& options, Team& team) {
  std::optional<StoredConfig> stored;
  if (team.leads() && options.resume && !options.folder.empty())
    stored = FindStoredConfig(options.folder);
  if (team.alone() || !team.Any(stored.has_value())) return stored;
  return StoredConfig{ParseConfig(team.ShareBytes(stored ? stored->config.ToText() : "").front()),
                      team.ShareBytes(stored ? stored->source : "").front()};
}

Settings Settle(const Config& given, const std::optional<StoredConfig>& stored,
                FunctionRef<Settings(Settings)> complete) {
  if (!stored) return complete(Settings::Of(given));
  Settings settings =
      InheritForRun(Settings::Of(stored->config).message, stored->source, Settings::Of(given));
  try {
    return complete(std::move(settings));
  } catch (const std::invalid_argument& error) {
    Refuse("{} (what the config leaves out comes from {})", error.what(), stored->source);
  }
}

}  // namespace

Launch::Launch(const Config& given, Use use, const RunOptions& run_options, Team& run_team,
               std::size_t dimension)
    : Launch(given, run_options, run_team,
             [&](Settings settings) { return Complete(std::move(settings), use, dimension); }) {}

Launch::Launch(const Config& given, const RunOptions& run_options, Team& run_team,
               FunctionRef<Settings(Settings)> complete)
    : Launch(Settle(given, ShareStoredConfig(run_options, run_team), complete), run_options,
             run_team) {}

Launch::Launch(Settings complete, const RunOptions& run_options, Team& run_team)
    : settings(std::move(complete)),
      config_text(run_options.folder.empty() && run_team.alone() ? ""
                                                                 : PrintText(settings.message)),
      options(run_options),
      team(run_team) {
  for (const Observer& observer : options.observers) {
    if (!observer) Refuse("RunOptions::observers holds an empty function");
  }
  if (team.leads() && options.resume && options.folder.empty())
    Refuse("RunOptions::resume needs a folder");
  if (!options.folder.empty() && options.folder.is_relative())
    launched_in = std::filesystem::current_path();
  if (!team.alone()) {
    RequireAgreement(settings, config_text, team);
    DivideCores(settings.message, team);
  }
  will_load = team.Any(team.leads() && options.resume && !ListCheckpoints(options.folder).empty());
}

void Launch::RequireSameData(std::uint32_t checksum) const {
  team.RequireSame(checksum, "their data: tables, model files or spaces of actions");
}

void Launch::RequireSameProblem(const SavedSearch& saved, const Layout& layout,
                                std::uint32_t checksum, const std::filesystem::path& path) const {
  RequireResumable(saved.settings.message, settings, path.string());
  for (std::size_t i = 0; i < std::max(layout.tensors().size(), saved.layout.tensors().size());
       ++i) {
    if (DescribeTensor(saved.layout, i) == DescribeTensor(layout, i)) continue;
    Refuse("{} is from another problem: tensor {} is {} there, and {} here{}", path.string(), i,
           DescribeTensor(saved.layout, i), DescribeTensor(layout, i),
           config().task().has_module() ? "; train the same `parameters` as before" : "");
  }
  if (saved.record.data_checksum() != checksum) RefuseOtherData(path);
}

void Launch::RefuseOtherData(const std::filesystem::path& checkpoint) {
  Refuse(
      "{} is from another problem: its table, template, observations, model file or space of "
      "actions has changed; to go on with it, start a run with start_weights",
      checkpoint.string());
}

std::filesystem::path Launch::folder() const {
  const bool stayed = launched_in.empty() || launched_in == std::filesystem::current_path();
  return stayed ? options.folder : launched_in / options.folder;
}

void Launch::Notify(const std::string& message) const {
  VLOG(1) << message;
  if (options.notices) options.notices(message);
}

}  // namespace saltus::internal
