#ifndef SALTUS_TASKS_SRC_TASK_H_
#define SALTUS_TASKS_SRC_TASK_H_

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "run/src/loop/search_run.h"
#include "saltus/train.h"

namespace saltus::internal {

struct TaskResult : RunSummary {
  double test_fitness = kNoValue;  // Of the final mean.
  double test_std = kNoValue;
  // Only from a task that trains one.
  std::optional<Policy> policy{};
  std::optional<Policy> best_policy{};
  // The value of each active variable, from a function or a command that has them.
  std::vector<std::pair<std::string, double>> best{};
};

inline TaskResult ResultOf(const TrainResult& result) {
  return {result, result.test_fitness, result.test_std, result.policy, result.best_policy};
}

struct TaskTest : TestOptions {
  // For a command, which has scratch folders to remove. Once it is set, no score is given.
  const std::atomic<bool>* interrupt = nullptr;
  // Hears of a command's failures, which its score leaves out.
  std::function<void(std::string_view)> notices = [](std::string_view) {};
  // Repeats the evaluation of this ticket, in place of fresh ones.
  std::optional<Ticket> replay{};
};

// What a config's `task` names. It makes a Problem, or a federation's clients.
class Task {
 public:
  virtual ~Task() = default;

  // Makes every check that Train would, and returns the memory that it needs. For both, the task
  // was made from the launch's settings.
  virtual double Check(const Launch& launch) const {
    return Run(launch, *MakeProblem(launch)).bytes();
  }
  virtual TaskResult Train(const Launch& launch) const = 0;
  // What is allowed, but probably a mistake. Train passes these on as notices.
  virtual std::vector<std::string> Doubts() const { return {}; }

  // Scores the weights in a file that Train wrote.
  virtual TestScore Test(const WeightsSource& weights, const TaskTest& options) const = 0;
  // The episodes of a test, unless the user says how many.
  virtual std::int64_t usual_episodes() const { return TestOptions().episodes; }

 protected:
  virtual std::unique_ptr<Problem> MakeProblem(const Launch& launch) const = 0;
};

// `settings` is complete, and outlives the task.
std::unique_ptr<Task> MakeTask(const Settings& settings);

std::unique_ptr<Task> MakeFunctionTask(const Settings& settings);
std::unique_ptr<Task> MakeCommandTask(const Settings& settings);
std::unique_ptr<Task> MakeControlTask(const Settings& settings);
std::unique_ptr<Task> MakeDatasetTask(const Settings& settings);
std::unique_ptr<Task> MakeMujocoTask(const Settings& settings);

// Empty in a build without it.
std::string MujocoVersion();

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TASK_H_
