#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/src/errors.h"
#include "cli/src/commands.h"
#include "cli/src/exit_status.h"
#include "cli/src/json_output.h"
#include "cli/src/outputs_text.h"
#include "cli/src/progress.h"
#include "cli/src/signals.h"
#include "core/src/ranks/launcher.h"
#include "proto/src/strategy_rules.h"
#include "run/src/loop/json_values.h"
#include "tasks/src/task.h"

namespace saltus::internal {
namespace {

namespace fs = std::filesystem;

// runs/NAME-N, for the first N that is free.
fs::path NewRunFolder(const fs::path& config) {
  for (int number = 1;; ++number) {
    fs::path folder = fs::path("runs") / fmt::format("{}-{}", config.stem().string(), number);
    if (!fs::exists(folder)) return folder;
  }
}

void PrintAsJson(const TaskResult& result, const pb::Config& config, const fs::path& folder) {
  Json object = {{"stop_reason", ToString(result.stop_reason)},
                 {"generations", result.generations},
                 {"evaluations", result.evaluations},
                 {"failures", result.failures},
                 {"steps", result.steps},
                 {"seconds", result.seconds},
                 {"best_fitness", result.best_fitness},
                 {"test_fitness", result.test_fitness},
                 {"strategy", result.strategy},
                 {"explanation", result.explanation},
                 {"feasible", result.feasible},
                 {"violated", result.violated},
                 {"outputs", OutputsAsJson(config, result.outputs)}};
  if (RulesOf(config).has_criteria)
    object.update({{"stop_detail", result.stop_detail}, {"restarts", result.restarts}});
  if (SamplingOf(config).noisy) object["standard_error"] = result.standard_error;
  if (!std::isnan(result.busy)) object["busy"] = result.busy;
  if (!result.best.empty()) object["best"] = PointAsJson(config, result.best);
  if (result.front) {
    object["front"] = {{"size", result.front->size()},
                       {"hypervolume", result.hypervolume},
                       {"reference", result.reference}};
  }
  if (result.archive) {
    object["archive"] = {{"size", result.archive->size()},
                         {"coverage", result.coverage},
                         {"score", result.score},
                         {"worst_fitness", result.worst_fitness},
                         {"out_of_range", result.out_of_range}};
  }
  object["folder"] = folder.string();
  PrintJson(object);
}

void PrintAsText(const TaskResult& result, const pb::Config& config, const fs::path& folder) {
  if (!result.strategy.empty()) fmt::print("strategy      {}\n", result.strategy);
  fmt::print("stop reason   {}{}\nwhy           {}\ngenerations   {}\nevaluations   {}\n",
             ToString(result.stop_reason),
             result.stop_detail.empty() ? "" : " (" + result.stop_detail + ")", result.explanation,
             result.generations, result.evaluations);
  if (result.restarts > 0) fmt::print("restarts      {}\n", result.restarts);
  if (result.failures > 0) fmt::print("failures      {}\n", result.failures);
  if (result.steps > 0) fmt::print("steps         {}\n", result.steps);
  fmt::print("seconds       {:.3f}\n", result.seconds);
  if (!std::isnan(result.busy)) fmt::print("workers busy  {:.0f}%\n", 100 * result.busy);
  fmt::print("best fitness  {:.6g}\n", result.best_fitness);
  if (!std::isnan(result.standard_error))
    fmt::print("std. error    {:.2g}\n", result.standard_error);
  const VariablesByName variables(config);
  for (const auto& [name, value] : result.best)
    fmt::print("  {:<11} {}\n", name, ValueText(variables[name], value));
  if (!config.task().has_command() && RolloutValues(config).final_test_episodes() > 0)
    fmt::print("test fitness  {:.6g}\n", result.test_fitness);
  PrintOutputs(config, result.outputs);
  if (result.front) {
    fmt::print("front         {} members, in front.csv\nhypervolume   {:.6g}, from ({:.6g})\n",
               result.front->size(), result.hypervolume, fmt::join(result.reference, ", "));
  }
  if (result.archive) {
    fmt::print(
        "archive       {} members, in archive.csv\ncoverage      {:.1f}%\nscore         {:.6g}, "
        "from {:.6g}\n",
        result.archive->size(), 100 * result.coverage, result.score, result.worst_fitness);
  }
  fmt::print("run folder    {}\n", folder.string());
}

// What to say of a run that did not end well, or nothing.
std::string Trouble(const TaskResult& result, const pb::Config& config, const fs::path& folder) {
  const StopReason reason = result.stop_reason;
  if (reason == StopReason::kInterrupted)
    return "interrupted and saved; to go on, repeat the command with --resume --out " +
           folder.string() +
           (config.journal() ? "; its evaluations.csv also has what the unfinished generation found"
                             : "");
  return reason == StopReason::kDiverged || reason == StopReason::kFailed ? result.explanation : "";
}

int TrainOn(Team& team, const TrainArguments& arguments) {
  const Config config = LoadConfigOf(arguments.config);
  ProgressDisplay progress(stderr, TerminalWidth(STDERR_FILENO));
  RunOptions options{.resume = arguments.resume};
  if (team.leads()) {
    options.folder =
        arguments.out.empty() ? NewRunFolder(arguments.config.path) : fs::path(arguments.out);
    options.observers = {std::ref(progress)};
    options.notices = [&](const std::string& message) { progress.Interject(message); };
    options.test_progress = std::bind_front(&ProgressDisplay::ShowTest, &progress);
  }
  const Launch launch(config, Use::kTask, options, team);
  const std::unique_ptr<Task> task = MakeTask(launch.settings);
  options.interrupt = &CatchStopSignals();  // Until here there is nothing to save.
  const TaskResult result = task->Train(launch);
  progress.Finish();

  const std::string trouble = Trouble(result, launch.config(), options.folder);
  if (team.leads()) {
    (arguments.json ? PrintAsJson : PrintAsText)(result, launch.config(), options.folder);
    if (!trouble.empty()) Say(trouble);
  }
  if (result.stop_reason != StopReason::kInterrupted) return trouble.empty() ? 0 : kFailure;
  const std::vector<int> signals = team.Share(CaughtSignal());
  return 128 + *std::max_element(signals.begin(), signals.end());
}

}  // namespace

int TrainCommand(const TrainArguments& arguments, StartMpi start_mpi) {
  const auto train = [&](Team& team) { return TrainOn(team, arguments); };
  if (!arguments.mpi) {
    if (const std::string launch = DescribeLaunch(); !launch.empty())
      Say(launch + ", and without --mpi each makes a whole run of its own");
    return train(Team::Alone());
  }
  if (start_mpi == nullptr) {
    Refuse(
        "--mpi: this program was built without MPI; install libopenmpi-dev and run scripts/build, "
        "or use the Debian package");
  }
  const Ranks ranks = start_mpi();
  return ExitStatus([&] { return Team::Together(ranks, train); }, ranks->rank() == 0);
}

}  // namespace saltus::internal
