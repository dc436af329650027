#include "cli/src/commands.h"

#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/src/errors.h"
#include "base/src/memory.h"
#include "base/src/simd.h"
#include "cli/src/progress.h"
#include "cli/src/signals.h"
#include "core/src/noise/stream.h"
#include "core/src/run/run_folder.h"
#include "proto/src/complete.h"
#include "proto/src/evokit.h"
#include "proto/src/spelling.h"
#include "proto/src/text_format.h"
#include "tasks/src/task.h"

namespace saltus::internal {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

Settings LoadSettings(const ConfigArguments& arguments) {
  Config config = LoadConfig(arguments.path);
  for (const std::string& assignment : arguments.assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      Refuse("--set {}: must be PATH=VALUE, as in --set stop.generations=50", Quoted(assignment));
    }
    config.Set(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  return Complete(Settings::Of(config), Use::kTask);
}

// runs/NAME-N, for the first N that is free.
fs::path NewRunFolder(const fs::path& config) {
  for (int number = 1;; ++number) {
    fs::path folder = fs::path("runs") / fmt::format("{}-{}", config.stem().string(), number);
    if (!fs::exists(folder)) return folder;
  }
}

void PrintSummary(const TaskResult& result, const fs::path& folder) {
  fmt::print("stop reason   {}\ngenerations   {}\nevaluations   {}\n", ToString(result.stop_reason),
             result.generations, result.evaluations);
  if (result.failures > 0) fmt::print("failures      {}\n", result.failures);
  if (result.steps > 0) fmt::print("steps         {}\n", result.steps);
  fmt::print("seconds       {:.3f}\nbest fitness  {:.6g}\ntest fitness  {:.6g}\nrun folder    {}\n",
             result.seconds, result.best_fitness, result.test_fitness, folder.string());
}

void PrintJson(const Json& object) {
  // A folder's name need not be UTF-8.
  fmt::print("{}\n", object.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace

int TrainCommand(const TrainArguments& arguments) {
  const Settings settings = LoadSettings(arguments.config);
  const fs::path folder =
      arguments.out.empty() ? NewRunFolder(arguments.config.path) : fs::path(arguments.out);
  ProgressDisplay progress(stderr, TerminalWidth(STDERR_FILENO));
  const TaskResult result = MakeTask(settings)->Run(
      {.folder = folder,
       .resume = arguments.resume,
       .observers = {std::ref(progress)},
       .interrupt = &CatchStopSignals(),
       .notices = [](const std::string& message) { fmt::print(stderr, "saltus: {}\n", message); }});
  progress.Finish();
  if (arguments.json) {
    PrintJson({{"stop_reason", ToString(result.stop_reason)},
               {"generations", result.generations},
               {"evaluations", result.evaluations},
               {"failures", result.failures},
               {"steps", result.steps},
               {"seconds", result.seconds},
               {"best_fitness", result.best_fitness},
               {"test_fitness", result.test_fitness},
               {"folder", folder.string()}});
  } else {
    PrintSummary(result, folder);
  }
  if (result.stop_reason == StopReason::kInterrupted) {
    fmt::print(
        stderr,
        "saltus: interrupted and saved; to go on, repeat the command with --resume --out {}\n",
        folder.string());
    return 128 + CaughtSignal();
  }
  if (result.stop_reason == StopReason::kDiverged) {
    fmt::print(stderr,
               "saltus: the search diverged, and its last usable state was saved; try a lower "
               "learning rate or a larger sigma\n");
    return 1;
  }
  if (result.stop_reason == StopReason::kFailed) {
    fmt::print(stderr, "saltus: every evaluation failed, for {} generations in a row\n",
               settings.message.stop().failed_generations());
    return 1;
  }
  return 0;
}

void EvalCommand(const EvalArguments& arguments) {
  const fs::path folder = arguments.folder;
  if (!fs::exists(folder / kConfigFile))
    Refuse("{} is not a run folder: it has no {}", folder.string(), kConfigFile);
  const Settings settings = LoadSettings({(folder / kConfigFile).string(), {}});
  TestOptions options{.seed = settings.message.seed(),
                      .threads = static_cast<int>(settings.message.threads())};
  if (arguments.seed) options.seed = ParseInteger<std::uint64_t>("--seed", *arguments.seed, 0);
  if (arguments.episodes)
    options.episodes = ParseInteger<std::int64_t>("--episodes", *arguments.episodes, 1);
  const TestScore score = MakeTask(settings)->Test(
      folder / (arguments.weights == "best" ? kBestFile : kWeightsFile), options);
  if (arguments.json) {
    PrintJson({{"episodes", score.episodes}, {"mean", score.mean}, {"std", score.std}});
  } else {
    fmt::print("episodes  {}\nmean      {:.6g}\nstd       {:.6g}\n", score.episodes, score.mean,
               score.std);
  }
}

void CheckCommand(const ConfigArguments& arguments) {
  const Settings settings = LoadSettings(arguments);
  const double bytes = MakeTask(settings)->Check();
  fmt::print("# Needs about {} of memory, besides the program itself.\n{}", FormatBytes(bytes),
             settings.ToConfig().ToText());
}

void ImportEvoKitCommand(const std::string& path) {
  fmt::print("{}", ImportEvoKit(ReadConfigFile(path), path));
}

std::string VersionText() {
  return fmt::format("saltus {}\nSIMD target: {}\nnoise stream: version {}\noptional parts: none",
                     SALTUS_VERSION, SimdTargetName(), kNoiseVersion);
}

}  // namespace saltus::internal
