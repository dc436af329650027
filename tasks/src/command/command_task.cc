#include <algorithm>
#include <cmath>
#include <functional>

#include "base/src/errors.h"
#include "base/src/path_parts.h"
#include "core/src/noise/stream.h"
#include "core/src/weights/safetensors.h"
#include "run/src/problems/function_evaluator.h"
#include "run/src/problems/point_problem.h"
#include "tasks/src/command/runner.h"
#include "tasks/src/task.h"

namespace saltus::internal {
namespace {

namespace fs = std::filesystem;

class CommandTask final : public Task {
 public:
  explicit CommandTask(const Settings& settings)
      : settings_(settings), command_(settings), layout_(LayoutOfVariables(settings.message)) {}

  std::vector<std::string> Doubts() const override { return command_.Doubts(); }

  TaskResult Train(const Launch& launch) const override {
    RefuseCopiesOf(launch.options.folder);
    const auto runner = std::make_shared<CommandRunner>(command_, launch);
    const std::unique_ptr<Problem> problem = ProblemOf(launch, runner);
    Run run(launch, *problem);
    for (const std::string& doubt : command_.Doubts()) launch.Notify(doubt);
    TaskResult result;
    try {
      result = {run.ToEnd()};
    } catch (const std::runtime_error&) {
      if (run.opening()) runner->CountFailedStart();
      throw;
    }
    result.best = run.NamedBest();
    return result;
  }

  TestScore Test(const WeightsSource& weights, const TaskTest& options) const override {
    const std::vector<double> saved = SafetensorsReader(weights).ReadDoubles(layout_);
    const std::vector<double> point = Space(settings_, layout_, {}).Admit(settings_.message, saved);
    Scratch scratch({}, 0);
    std::vector<double> values;
    std::vector<Trial> trials;
    std::string why;
    for (std::int64_t i = 0; i < options.episodes; ++i) {
      for (std::uint32_t retry = 0; retry <= settings_.message.retries(); ++retry) {
        const std::uint64_t seed =
            options.replay
                ? SeedsOf(options.seed, *options.replay).Bits(Low(i + retry * options.episodes))
                : Stream{options.seed, Purpose::kTestSeed, 0, retry}.Bits(Low(i));
        const Command::Call call{point, seed, 0, scratch.Make("test"), options.interrupt};
        const auto [trial, process] = command_.Run(call);
        Scratch::Discard(call.folder);
        if (options.interrupt != nullptr && *options.interrupt) return {};
        if (trial.cause.empty()) {
          values.push_back(trial.fitness);
          if (DeclaresOutputs(settings_.message)) trials.push_back(trial);
          break;
        }
        why = trial.cause + Excerpt(process);
        options.notices(fmt::format("episode {} failed, with the seed {}: {}{}", i + 1,
                                    Command::ShortSeed(call.seed), trial.cause,
                                    retry < settings_.message.retries() ? "; trying again" : ""));
      }
    }
    if (values.empty()) throw std::runtime_error("the command failed: " + why);
    return {
        options.episodes, options.episodes - std::ssize(values), Mean(values),
        StandardDeviation(values),
        trials.empty() ? Outputs() : AllOutputs(OutputNames(settings_.message), MeanOf(trials))};
  }

  std::int64_t usual_episodes() const override { return settings_.message.repeats(); }

 private:
  std::unique_ptr<Problem> MakeProblem(const Launch& launch) const override {
    return ProblemOf(launch, std::make_shared<CommandRunner>(command_, launch));
  }

  std::unique_ptr<Problem> ProblemOf(const Launch& launch,
                                     const std::shared_ptr<CommandRunner>& runner) const {
    const auto attempt = std::bind_front(&CommandRunner::Evaluate, runner);
    Problem::Facts facts{layout_, [] { return Point(0, true); }, command_.checksum()};
    facts.noise_free = launch.config().repeats() == 1 && !command_.TakesSeed();
    facts.gives_trials = true;
    return std::make_unique<PointProblem>(launch.config(), std::move(facts),
                                          std::make_unique<FunctionEvaluator<double>>(
                                              launch.config(), layout_.size(), nullptr, attempt));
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
