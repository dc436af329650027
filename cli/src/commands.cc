#include "cli/src/commands.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/src/errors.h"
#include "base/src/memory.h"
#include "base/src/simd.h"
#include "cli/src/exit_status.h"
#include "cli/src/export/export.h"
#include "cli/src/json_output.h"
#include "cli/src/outputs_text.h"
#include "cli/src/signals.h"
#include "core/src/noise/stream.h"
#include "federation/src/federated_run.h"
#include "proto/src/complete.h"
#include "proto/src/evokit.h"
#include "proto/src/paths.h"
#include "proto/src/spelling.h"
#include "proto/src/text_format.h"
#include "run/src/folder/run_folder.h"
#include "run/src/history/members_files.h"
#include "run/src/loop/json_values.h"
#include "tasks/src/control/environment_task.h"
#include "tasks/src/shipped.h"
#include "tasks/src/table/predict.h"
#include "tasks/src/task.h"

namespace saltus::internal {

namespace fs = std::filesystem;

Settings LoadRunSettings(const fs::path& folder) {
  Settings settings = Settings::Of(LoadRunConfig(folder));
  const pb::TaskConfig& task = settings.message.task();
  if (!settings.message.has_task()) {
    Refuse(
        "{0} is a run of a program's own objective, which only that program can score; its best "
        "point is in {1}, which Python reads with safetensors.numpy.load_file, and C++ with "
        "saltus::LoadWeights",
        folder.string(), (folder / kBestFile).string());
  }
  if (task.has_module()) RefuseRunOfModule(folder);
  if (task.has_control() && !task.control().has_environment() &&
      task.control().gymnasium().empty()) {
    Refuse(
        "{0} was trained on a program's own environment, which only that program can play; in "
        "Python, saltus.train(None, env, out={1}, resume=True) repeats its final test, and "
        "saltus.load_policy({1}) gives its policy; in C++, use "
        "saltus::TestPolicy",
        folder.string(), Quoted(folder.string()));
  }
  return Complete(std::move(settings), Use::kTask);
}

namespace {

std::unique_ptr<Task> MakeTaskOfRun(const Settings& settings, const fs::path& folder,
                                    const OpenGymnasium& open) {
  if (const std::string& id = settings.message.task().control().gymnasium(); !id.empty()) {
    if (!open) throw NeedsPython();
    return std::make_unique<EnvironmentTask<EnvironmentFactory>>(settings.message, open(settings));
  }
  try {
    return MakeTask(settings);
  } catch (const std::invalid_argument& error) {
    if (!HasMissingPath(settings.message.task())) throw;
    Refuse("{}; if it has moved, correct its path in {}", error.what(),
           (folder / kConfigFile).string());
  }
}

}  // namespace

WeightsSource WeightsOf(const RunArguments& run) {
  if (run.member)
    return MemberIn(run.folder, ParseInteger<std::int64_t>("--member", *run.member, 0));
  if (fs::exists(fs::path(run.folder) / kMeritsFile)) RefuseRunOfModule(run.folder);
  fs::path path = fs::path(run.folder) / (run.weights == "best" ? kBestFile : kWeightsFile);
  if (!fs::exists(path) && fs::exists(path.parent_path() / kMetricsFile))
    Refuse("{} is missing: a run writes it with each checkpoint, so let it run on, or resume it",
           path.string());
  return {path};
}

Config LoadConfigOf(const ConfigArguments& arguments) {
  Config config = LoadConfig(FindConfig(arguments.path));
  for (const std::string& assignment : arguments.assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      Refuse("--set {}: must be PATH=VALUE, as in --set stop.generations=50", Quoted(assignment));
    }
    config.Set(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  return config;
}

int EvalCommand(const EvalArguments& arguments, const OpenGymnasium& open) {
  const Settings settings = LoadRunSettings(arguments.run.folder);
  const std::unique_ptr<Task> task = MakeTaskOfRun(settings, arguments.run.folder, open);
  TaskTest options{{.episodes = task->usual_episodes(),
                    .seed = settings.message.seed(),
                    .threads = static_cast<int>(settings.message.threads()),
                    .max_steps = settings.message.task().control().max_steps()}};
  options.notices = Say;
  if (!settings.message.task().control().gymnasium().empty()) options.threads = 1;
  if (settings.message.task().has_command()) options.interrupt = &CatchStopSignals();
  if (arguments.seed) options.seed = ParseInteger<std::uint64_t>("--seed", *arguments.seed, 0);
  if (arguments.episodes)
    options.episodes = ParseInteger<std::int64_t>("--episodes", *arguments.episodes, 1);
  const WeightsSource weights = WeightsOf(arguments.run);
  if (weights.row && !arguments.seed && !arguments.episodes) {
    if (const Ticket ticket = TicketOfMember(weights); ticket != kToldTicket) {
      options.replay = ticket;
      Say("this repeats the member's own evaluation; for fresh seeds, pass --episodes or --seed");
    }
  }
  const TestScore score = task->Test(weights, options);
  if (CaughtSignal() != 0) return 128 + CaughtSignal();
  if (arguments.json) {
    Json object = {{"episodes", score.episodes},
                   {"mean", score.mean},
                   {"std", score.std},
                   {"failures", score.failures}};
    if (DeclaresOutputs(settings.message)) {
      object["feasible"] = DescribeViolations(settings.message, score.outputs).empty();
      object["outputs"] = OutputsAsJson(settings.message, score.outputs);
    }
    PrintJson(object);
  } else {
    fmt::print("episodes  {}\nmean      {:.6g}\nstd       {:.6g}\n", score.episodes, score.mean,
               score.std);
    if (score.failures > 0) fmt::print("failures  {}\n", score.failures);
    PrintOutputs(settings.message, score.outputs);
  }
  return 0;
}

void PredictCommand(const PredictArguments& arguments) {
  DecimalMark mark = DecimalMark::kOpen;
  if (!arguments.decimal.empty())
    mark = arguments.decimal == "comma" ? DecimalMark::kComma : DecimalMark::kPoint;
  Predict(LoadRunSettings(arguments.run.folder),
          {WeightsOf(arguments.run).path, arguments.table, arguments.probabilities, mark, Say},
          stdout);
}

void ExportCommand(const ExportArguments& arguments) {
  const bool is_file = fs::is_regular_file(arguments.run.folder) && !arguments.run.member;
  const bool onnx = arguments.format == "onnx";
  RequireReplaceable(arguments.out, onnx ? ".onnx" : ".h");
  const Exported model =
      Exported::Load(is_file ? WeightsSource{arguments.run.folder} : WeightsOf(arguments.run), Say);
  if (!is_file && fs::exists(fs::path(arguments.run.folder) / kClientsFile))
    Say("the export has the global weights, without any client's private tensors");
  const std::string bytes = onnx ? ExportOnnx(model) : ExportC(model, arguments.name);
  WriteAtomically(arguments.out, [&](File& file) { file.Write(bytes); });
}

void CheckCommand(const ConfigArguments& arguments) {
  const RunOptions options;
  const Launch launch(LoadConfigOf(arguments), Use::kTask, options, Team::Alone());
  const std::unique_ptr<Task> task = MakeTask(launch.settings);
  const double bytes = task->Check(launch);
  for (const std::string& doubt : task->Doubts()) Say(doubt);
  fmt::print("# Needs about {} of memory, besides the program itself.\n{}", FormatBytes(bytes),
             launch.settings.ToConfig().ToText());
}

void ImportEvoKitCommand(const std::string& path) {
  fmt::print("{}", ImportEvoKit(ReadConfigFile(path), path));
}

std::string VersionText(bool has_mpi) {
  std::vector<std::string> parts;
  if (has_mpi) parts.emplace_back("MPI");
  if (!MujocoVersion().empty()) parts.push_back("MuJoCo " + MujocoVersion());
  if (HasOnnx()) parts.emplace_back("ONNX");
  return fmt::format("saltus {}\nSIMD target: {}\nnoise stream: version {}\noptional parts: {}",
                     SALTUS_VERSION, SimdTargetName(), kNoiseVersion,
                     parts.empty() ? "none" : fmt::format("{}", fmt::join(parts, ", ")));
}

}  // namespace saltus::internal
