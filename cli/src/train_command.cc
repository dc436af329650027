#include <unistd.h>

#include <algorithm>

#include "base/src/errors.h"
#include "cli/src/commands.h"
#include "cli/src/exit_status.h"
#include "cli/src/json_output.h"
#include "cli/src/progress.h"
#include "cli/src/signals.h"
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

void PrintResult(const TaskResult& result, const fs::path& folder, bool json) {
  if (json) {
    return PrintJson({{"stop_reason", ToString(result.stop_reason)},
                      {"generations", result.generations},
                      {"evaluations", result.evaluations},
                      {"failures", result.failures},
                      {"steps", result.steps},
                      {"seconds", result.seconds},
                      {"best_fitness", result.best_fitness},
                      {"test_fitness", result.test_fitness},
                      {"folder", folder.string()}});
  }
  fmt::print("stop reason   {}\ngenerations   {}\nevaluations   {}\n", ToString(result.stop_reason),
             result.generations, result.evaluations);
  if (result.failures > 0) fmt::print("failures      {}\n", result.failures);
  if (result.steps > 0) fmt::print("steps         {}\n", result.steps);
  fmt::print("seconds       {:.3f}\nbest fitness  {:.6g}\ntest fitness  {:.6g}\nrun folder    {}\n",
             result.seconds, result.best_fitness, result.test_fitness, folder.string());
}

// What to say of a run that did not end well, or nothing.
std::string Trouble(StopReason reason, const pb::Config& config, const fs::path& folder) {
  if (reason == StopReason::kInterrupted)
    return "interrupted and saved; to go on, repeat the command with --resume --out " +
           folder.string();
  if (reason == StopReason::kDiverged)
    return "the search diverged, and its last usable state was saved; try a lower learning rate or "
           "a larger sigma";
  if (reason != StopReason::kFailed) return "";
  const std::int64_t streak = config.stop().failed_generations();
  return config.has_federation()
             ? fmt::format(
                   "too few clients answered, for {} rounds in a row; try lower learning rates",
                   streak)
             : fmt::format("every evaluation failed, for {} generations in a row", streak);
}

int TrainOn(Team& team, const TrainArguments& arguments) {
  const Settings settings = LoadSettings(arguments.config);
  ProgressDisplay progress(stderr, TerminalWidth(STDERR_FILENO));
  RunOptions options{.resume = arguments.resume};
  if (team.leads()) {
    options.folder =
        arguments.out.empty() ? NewRunFolder(arguments.config.path) : fs::path(arguments.out);
    options.observers = {std::ref(progress)};
    options.notices = Say;
  }
  const Launch launch(settings, options, team);
  const std::unique_ptr<Task> task = MakeTask(launch.settings);
  options.interrupt = &CatchStopSignals();  // Until here there is nothing to save.
  const TaskResult result = task->Run(launch);
  progress.Finish();

  const std::string trouble = Trouble(result.stop_reason, launch.config(), options.folder);
  if (team.leads()) {
    PrintResult(result, options.folder, arguments.json);
    if (!trouble.empty()) Say(trouble);
  }
  if (result.stop_reason != StopReason::kInterrupted) return trouble.empty() ? 0 : kFailure;
  const std::vector<int> signals = team.Share(CaughtSignal());
  return 128 + *std::max_element(signals.begin(), signals.end());
}

}  // namespace

int TrainCommand(const TrainArguments& arguments, StartMpi start_mpi) {
  const auto train = [&](Team& team) { return TrainOn(team, arguments); };
  if (!arguments.mpi) return train(Team::Alone());
  if (start_mpi == nullptr) {
    Refuse(
        "--mpi: this program was built without MPI; install libopenmpi-dev and run scripts/build, "
        "or use the Debian package");
  }
  const Ranks ranks = start_mpi();
  return ExitStatus([&] { return Team::Together(ranks, train); }, ranks->rank() == 0);
}

}  // namespace saltus::internal
