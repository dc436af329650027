#include <functional>
#include <utility>

#include "core/src/weights/safetensors.h"
#include "run/src/problems/function_evaluator.h"
#include "run/src/problems/point_problem.h"
#include "tasks/src/functions/functions.h"
#include "tasks/src/lookup.h"
#include "tasks/src/task.h"

namespace saltus::internal {
namespace {

template <class Real>
class FunctionTask final : public Task {
 public:
  explicit FunctionTask(const Settings& settings)
      : settings_(settings),
        config_(settings.message.task().function()),
        layout_(PointLayout(settings.message, has_variables() ? 0 : config_.dimension())),
        make_function_(LookUp<Maker>(
            settings, "task.function.name", config_.name(),
            {{"sphere", [](std::size_t) { return Adapt(Sphere); }},
             {"ellipsoid", [](std::size_t dimension) { return Adapt(Ellipsoid(dimension)); }},
             {"rosenbrock", [](std::size_t) { return Adapt(Rosenbrock); }},
             {"rastrigin", [](std::size_t) { return Adapt(Rastrigin); }}})) {}

  TaskResult Train(const Launch& launch) const override {
    const std::unique_ptr<Problem> problem = MakeProblem(launch);
    Run run(launch, *problem);
    TaskResult result{run.ToEnd()};
    const Standing end = run.standing();
    result.test_fitness =
        make_function_(layout_.size())(std::get<std::span<const Real>>(end.mean), {});
    if (has_variables()) result.best = run.NamedBest();
    return result;
  }

  TestScore Test(const WeightsSource& weights, const TaskTest& /*options*/) const override {
    const std::vector<double> saved = SafetensorsReader(weights).ReadDoubles(layout_);
    RequireUsableStart(layout_, saved);
    const std::vector<Real> x(saved.begin(), saved.end());
    return {.episodes = 1, .mean = make_function_(layout_.size())(x, {}), .std = 0};
  }

 private:
  using Maker = Objective<Real> (*)(std::size_t dimension);

  template <class Function>
  static Objective<Real> Adapt(Function function) {
    return [function = std::move(function)](std::span<const Real> x, const Context& /*context*/) {
      return function(x);
    };
  }

  bool has_variables() const { return !settings_.message.variable().empty(); }

  std::unique_ptr<Problem> MakeProblem(const Launch& launch) const override {
    const pb::Config& config = launch.config();
    // A function may have a table as long as its point.
    Search::RequireFits(settings_, layout_,
                        FunctionEvaluator<Real>::BytesFor(config, layout_.size()));
    const auto start = [this] {
      Point point(has_variables() ? 0 : layout_.size(), std::is_same_v<Real, double>);
      std::ranges::fill(std::get<std::span<Real>>(point.writable()),
                        static_cast<Real>(config_.start()));
      return point;
    };
    return std::make_unique<PointProblem>(
        config, Problem::Facts{layout_, start},
        std::make_unique<FunctionEvaluator<Real>>(config, layout_.size(),
                                                  make_function_(layout_.size())));
  }

  const Settings& settings_;
  const pb::FunctionConfig& config_;
  Layout layout_;
  Maker make_function_;
};

}  // namespace

std::unique_ptr<Task> MakeFunctionTask(const Settings& settings) {
  if (KeepsDoubles(settings.message)) return std::make_unique<FunctionTask<double>>(settings);
  return std::make_unique<FunctionTask<float>>(settings);
}

}  // namespace saltus::internal
