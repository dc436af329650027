#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "base/src/errors.h"
#include "base/src/path_parts.h"
#include "core/src/noise/stream.h"
#include "core/src/weights/safetensors.h"
#include "run/src/problems/function_evaluator.h"
#include "run/src/problems/point_problem.h"
#include "tasks/src/command/command.h"
#include "tasks/src/command/scratch.h"
#include "tasks/src/task.h"

namespace saltus::internal {
namespace {

namespace fs = std::filesystem;

// The last lines of both outputs, for a message.
std::string Excerpt(const ProcessResult& process) {
  constexpr std::size_t kShown = 800;
  std::string text;
  for (const auto& [name, output] :
       {std::pair("output", &process.output), {"error", &process.errors}}) {
    std::string_view tail = output->tail().substr(0, output->tail().find_last_not_of(" \r\n") + 1);
    if (tail.empty()) continue;
    tail.remove_prefix(tail.size() - std::min(tail.size(), kShown));
    text += fmt::format("\nThe end of its standard {}:\n{}", name, tail);
  }
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' && c != '\n'; }, ' ');
  return text;
}

// The evaluations of one run.
class Runner {
 public:
  Runner(const Command& command, const Launch& launch)
      : command_(command),
        launch_(launch),
        scratch_(launch.team.leads() ? launch.options.folder : "",
                 launch.config().task().command().keep_failed()) {
    const std::vector<int> threads = launch.team.Share(ThreadBudget(launch.config().threads()));
    first_slot_ = std::accumulate(threads.begin(), threads.begin() + launch.team.rank(), 0);
  }

  // Nothing, if an interrupt cut it short.
  std::optional<Trial> Evaluate(std::span<const double> point, const Context& context) {
    if (Interrupted()) return std::nullopt;
    const bool start = context.ticket.generation < 0;
    const std::string name =
        fmt::format("{}-{}", context.ticket.generation + 1, context.ticket.member);
    const fs::path folder = scratch_.Make(name);
    const auto [trial, process] = command_.Run(
        {point, context.seed, first_slot_ + context.worker, folder, launch_.options.interrupt});
    if (trial.cause.empty() || Interrupted()) {
      Scratch::Discard(folder);
      return trial.cause.empty() ? std::optional(trial) : std::nullopt;
    }
    scratch_.RequireInPlace();  // Or the failure was not the command's.
    const fs::path kept = scratch_.KeepFailed(folder, trial.cause, process);
    const std::string why = trial.cause + (kept.empty() ? "" : "; see " + kept.string());
    if (start)
      throw std::runtime_error("the command failed at the start: " + why + Excerpt(process));
    constexpr int kNotices = 3;
    if (failures_++ < kNotices) launch_.Notify(fmt::format("evaluation {} failed: {}", name, why));
    return trial;
  }

 private:
  bool Interrupted() const {
    return launch_.options.interrupt != nullptr && *launch_.options.interrupt;
  }

  const Command& command_;
  const Launch& launch_;
  Scratch scratch_;
  std::size_t first_slot_;
  std::atomic<std::int64_t> failures_ = 0;
};

class CommandTask final : public Task {
 public:
  explicit CommandTask(const Settings& settings)
      : settings_(settings), command_(settings), layout_(LayoutOfVariables(settings.message)) {}

  std::vector<std::string> Doubts() const override { return command_.Doubts(); }

  TaskResult Train(const Launch& launch) const override {
    RefuseCopiesOf(launch.options.folder);
    const std::unique_ptr<Problem> problem = MakeProblem(launch);
    Run run(launch, *problem);
    for (const std::string& doubt : command_.Doubts()) launch.Notify(doubt);
    TaskResult result{run.ToEnd()};
    result.best.resize(layout_.size());
    run.search().CopyBest(std::span(result.best));
    return result;
  }

  TestScore Test(const fs::path& weights, const TaskTest& options) const override {
    const std::vector<double> saved = SafetensorsReader(weights).ReadDoubles(layout_);
    const std::vector<double> point = Space(settings_, layout_, {}).Admit(settings_.message, saved);
    Scratch scratch({}, 0);
    std::vector<double> values;
    for (std::int64_t i = 0; i < options.episodes; ++i) {
      const fs::path folder = scratch.Make("test");
      const auto [trial, process] =
          command_.Run({point, Stream{options.seed, Purpose::kTestSeed}.Bits(Low(i)), 0, folder,
                        options.interrupt});
      Scratch::Discard(folder);
      if (options.interrupt != nullptr && *options.interrupt) return {};
      if (!trial.cause.empty())
        throw std::runtime_error("the command failed: " + trial.cause + Excerpt(process));
      values.push_back(trial.fitness);
    }
    return {.episodes = options.episodes, .mean = Mean(values), .std = StandardDeviation(values)};
  }

  std::int64_t usual_episodes() const override { return settings_.message.repeats(); }

 private:
  std::unique_ptr<Problem> MakeProblem(const Launch& launch) const override {
    const auto attempt =
        std::bind_front(&Runner::Evaluate, std::make_shared<Runner>(command_, launch));
    const auto objective = [attempt](std::span<const double> point, const Context& context) {
      return attempt(point, context).value_or(Trial()).fitness;
    };
    Problem::Facts facts{layout_, [] { return Point(0, true); }, command_.checksum()};
    facts.noise_free = launch.config().repeats() == 1 && !command_.TakesSeed();
    return std::make_unique<PointProblem>(launch.config(), std::move(facts),
                                          std::make_unique<FunctionEvaluator<double>>(
                                              launch.config(), layout_.size(), objective, attempt));
  }

  // A folder that holds the scratch folders would be copied into itself without end.
  void RefuseCopiesOf(const fs::path& run_folder) const {
    const fs::path scratch = fs::weakly_canonical(
        fs::absolute(run_folder.empty() ? fs::temp_directory_path() : run_folder));
    for (const std::string& copy : settings_.message.task().command().copy()) {
      if (PathBelow(fs::weakly_canonical(copy), scratch).empty()) continue;
      settings_.Reject("task.command.copy", Quoted(copy),
                       fmt::format("holds {}, where the command runs; list only what it needs",
                                   scratch.string()));
    }
  }

  const Settings& settings_;
  Command command_;
  Layout layout_;
};

}  // namespace

std::unique_ptr<Task> MakeCommandTask(const Settings& settings) {
  return std::make_unique<CommandTask>(settings);
}

}  // namespace saltus::internal
