// Whole runs. Python is called with the GIL taken again.

#include "base/src/errors.h"
#include "policies/src/training/job_evaluator.h"
#include "policies/src/training/policy_problem.h"
#include "proto/src/complete.h"
#include "python/src/binding.h"
#include "python/src/hooks.h"
#include "python/src/interrupt.h"
#include "python/src/python_evaluator.h"
#include "run/src/loop/search_run.h"
#include "run/src/problems/point_problem.h"
#include "tasks/src/task.h"

namespace saltus::internal {
namespace {

// Calls run(launch) without the GIL.
PythonSummary Launched(const Config& config, Use use, std::size_t dimension, const Hooks& hooks,
                       const Bounds& bounds, FunctionRef<TaskResult(const Launch&)> run) {
  RunOptions options = hooks.Options();
  options.lower = bounds.lower;
  options.upper = bounds.upper;
  std::optional<InterruptScope> scope;
  if (hooks.catch_interrupt) {
    scope.emplace();
    options.interrupt = &InterruptScope::flag();
  }
  const nb::gil_scoped_release release;
  const Launch launch(config, use, options, Team::Alone(), dimension);
  const TaskResult result = run(launch);
  return {result, InDeclaredOrder(launch.config(), result.outputs), GoalSign(launch.config()) > 0};
}

PythonSummary OptimizeInPython(const Config& config, const Hooks& hooks, bool maximize,
                               const Shapes& shapes, const Array<nb::ro>& start,
                               const Bounds& bounds, const nb::object& score,
                               const nb::object& score_each, const nb::object& capacity,
                               const DirectCalls* direct, const Array<>& best,
                               const Array<>& mean) {
  const Layout layout = LayoutOf(shapes);
  const Use use = maximize ? Use::kMaximize : Use::kMinimize;
  const auto search = [&](const Launch& launch) {
    Problem::Facts facts{layout, [&] { return Point(Readable(start)); }};
    facts.gives_trials = true;
    PointProblem problem(
        launch.config(), std::move(facts),
        std::make_unique<PythonEvaluator>(launch.config(), score, score_each, capacity, direct));
    Run run(launch, problem);
    const RunSummary summary = run.ToEnd();
    run.CopyBest(Whole(best));
    run.search().CopyMean(Whole(mean));
    return TaskResult{summary};
  };
  return Launched(config, use, layout.size(), hooks, bounds, search);
}

PythonSummary TrainByJobs(const Config& config, const Hooks& hooks, const EnvironmentSpec& spec,
                          const std::string& spaces, const nb::object& play) {
  const auto play_all = [&](const Jobs& jobs) {
    const nb::gil_scoped_acquire gil;
    const auto results = nb::cast<nb::bytes>(play(Jobs(jobs)));
    return std::string(results.c_str(), results.size());
  };
  return Launched(config, Use::kTrain, 0, hooks, {}, [&](const Launch& launch) {
    auto evaluator = std::make_unique<JobEvaluator>(launch.config(), spec, play_all);
    return ResultOf(PolicyProblem(launch, std::move(evaluator), {}, spaces).Train());
  });
}

void SampleRemotely(const RemoteSampler& sampler, const nb::bytes& packed, std::int64_t generation,
                    const std::vector<std::int64_t>& members, const Array<>& rows) {
  const std::size_t size = sampler.dimension();
  if (rows.size() != members.size() * size) Refuse("there must be a row for each member");
  const std::string_view view = ViewOf(packed);
  const nb::gil_scoped_release release;
  const std::unique_ptr<Distribution> distribution = sampler.Unpack(view);
  for (std::size_t row = 0; row < members.size(); ++row)
    distribution->Sample({generation, members[row]}, std::array{Part(rows, row * size, size)});
}

void BindGenerations(nb::module_& module) {
  nb::class_<RemoteSampler>(module, "RemoteSampler")
      .def("__init__", [](RemoteSampler* self,
                          const nb::bytes& outline) { new (self) RemoteSampler(ViewOf(outline)); })
      .def("sample", &SampleRemotely, nb::arg(), nb::arg(), nb::arg(), nb::arg().noconvert());
  nb::class_<DirectCalls>(module, "DirectCalls")
      .def(nb::init<nb::object, std::size_t, nb::object, nb::object, nb::object, nb::object>());
  nb::class_<Generation>(module, "Generation")
      .def_prop_ro("population", [](const Generation& self) { return self.candidates.size(); })
      .def_prop_ro("repeats", [](const Generation& self) { return self.candidates.repeats(); })
      .def("seed", [](const Generation& self, std::size_t member,
                      std::size_t repeat) { return self.candidates.Seed(member, repeat); })
      .def_prop_ro("number", [](const Generation& self) { return self.candidates.generation(); })
      .def_prop_ro("first",
                   [](const Generation& self) { return self.candidates.TicketOf(0).member; })
      .def_prop_ro("packs", [](const Generation& self) { return self.candidates.packs(); })
      .def("outline", [](const Generation& self) { return Bytes(self.candidates.Outline()); })
      .def("pack", [](const Generation& self) { return Bytes(self.candidates.Pack()); })
      .def_prop_ro("journaled", [](const Generation& self) { return self.config.journal(); })
      .def_prop_ro("asynchronous",
                   [](const Generation& self) { return self.config.asynchronous(); })
      .def("halted", [](const Generation& self) { return self.halted.load(); })
      .def("keep_rows", &Generation::KeepRows)
      .def("keep", &Generation::Keep)
      .def("keep", &Generation::KeepAny)
      .def("sample", &Generation::Sample, nb::arg(), nb::arg().noconvert(), WithoutGil());
}

void BindJobs(nb::module_& module) {
  nb::class_<Jobs>(module, "Jobs")
      .def_ro("count", &Jobs::count)
      .def_ro("bytes_each", &Jobs::bytes_each)
      .def_prop_ro("wants_progress", [](const Jobs& jobs) { return jobs.progress != nullptr; })
      .def("progress", [](const Jobs& jobs, std::int64_t done) { jobs.progress(done); })
      .def_prop_ro("has_outline", [](const Jobs& jobs) { return jobs.outline != nullptr; })
      .def_prop_ro("has_shared", [](const Jobs& jobs) { return jobs.shared != nullptr; })
      .def("outline", [](const Jobs& jobs) { return Bytes(jobs.outline()); })
      .def("shared", [](const Jobs& jobs) { return Bytes(jobs.shared()); })
      .def("fail", [](const Jobs& jobs, std::size_t count,
                      const std::string& cause) { return Bytes(jobs.fail(count, cause)); })
      .def("pack", [](const Jobs& jobs, std::size_t first, std::size_t count) {
        return Bytes(jobs.pack(first, count));
      });
  module.def("train", &TrainByJobs);
}

}  // namespace

void BindRuns(nb::module_& module) {
  nb::class_<Hooks>(module, "Hooks")
      .def(nb::init<std::optional<std::filesystem::path>, bool, bool, nb::object, nb::object,
                    nb::object, std::vector<Evaluations>>(),
           nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(),
           nb::arg());
  nb::class_<PythonSummary>(module, "Summary")
      .def_prop_ro("stop_reason",
                   [](const PythonSummary& result) { return ToString(result.stop_reason); })
      .def_ro("generations", &TaskResult::generations)
      .def_ro("evaluations", &TaskResult::evaluations)
      .def_ro("failures", &TaskResult::failures)
      .def_ro("steps", &TaskResult::steps)
      .def_ro("seconds", &TaskResult::seconds)
      .def_ro("best_fitness", &TaskResult::best_fitness)
      .def_ro("standard_error", &TaskResult::standard_error)
      .def_ro("busy", &TaskResult::busy)
      .def_ro("restarts", &TaskResult::restarts)
      .def_ro("stop_detail", &TaskResult::stop_detail)
      .def_ro("strategy", &TaskResult::strategy)
      .def_ro("explanation", &TaskResult::explanation)
      .def_ro("best", &TaskResult::best)
      .def_ro("feasible", &TaskResult::feasible)
      .def_ro("violated", &TaskResult::violated)
      .def_ro("maximizes", &PythonSummary::maximizes)
      .def_prop_ro("outputs",
                   [](const PythonSummary& result) { return NamedNumbers(result.ordered_outputs); })
      .def_prop_ro("history", [](const PythonSummary& result) { return result.history.get(); })
      .def_prop_ro("front", [](const PythonSummary& result) { return result.front.get(); })
      .def_prop_ro("archive", [](const PythonSummary& result) { return result.archive.get(); })
      .def_ro("hypervolume", &TaskResult::hypervolume)
      .def_ro("coverage", &TaskResult::coverage)
      .def_ro("score", &TaskResult::score)
      .def_ro("out_of_range", &TaskResult::out_of_range)
      .def_ro("reference", &TaskResult::reference)
      .def_ro("worst_fitness", &TaskResult::worst_fitness)
      .def_ro("test_fitness", &TaskResult::test_fitness)
      .def_ro("test_std", &TaskResult::test_std)
      .def_prop_ro("policy", [](const PythonSummary& result) { return result.policy; })
      .def_prop_ro("best_policy", [](const PythonSummary& result) { return result.best_policy; });
  module.def("optimize", &OptimizeInPython, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  module.def("run_task", [](const Config& config, const Hooks& hooks) {
    return Launched(config, Use::kTask, 0, hooks, {},
                    [](const Launch& launch) { return MakeTask(launch.settings)->Train(launch); });
  });
  BindGenerations(module);
  BindJobs(module);
}

}  // namespace saltus::internal
