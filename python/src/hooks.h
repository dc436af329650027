#ifndef SALTUS_PYTHON_SRC_HOOKS_H_
#define SALTUS_PYTHON_SRC_HOOKS_H_

#include "python/src/binding.h"
#include "saltus/run.h"
#include "tasks/src/task.h"

// What every kind of run takes from Python, and gives back.
namespace saltus::internal {

struct Hooks {
  // The options refer to these hooks, and take the GIL for each call.
  RunOptions Options() const {
    RunOptions options{.folder = folder.value_or(""), .resume = resume, .prior = prior};
    if (!observe.is_none()) {
      options.observers.emplace_back([this](const Report& report) {
        const nb::gil_scoped_acquire gil;
        return nb::cast<bool>(observe(Report(report))) ? Verdict::kStop : Verdict::kContinue;
      });
    }
    options.notices = [this](const std::string& message) {
      const nb::gil_scoped_acquire gil;
      notify(nb::bytes(message.data(), message.size()));
    };
    if (!show_test.is_none()) {
      options.test_progress = [this](std::int64_t played, std::int64_t episodes) {
        const nb::gil_scoped_acquire gil;
        show_test(played, episodes);
      };
    }
    return options;
  }

  std::optional<std::filesystem::path> folder;
  bool resume;
  bool catch_interrupt;
  nb::object observe;  // Or None.
  nb::object notify;
  nb::object show_test;  // Or None.
  std::vector<Evaluations> prior;
};

struct PythonSummary : TaskResult {
  std::vector<std::pair<std::string, double>> ordered_outputs;
  bool maximizes;
};

}  // namespace saltus::internal

#endif  // SALTUS_PYTHON_SRC_HOOKS_H_
