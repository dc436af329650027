#include <functional>
#include <utility>

#include "core/src/engine/search.h"
#include "core/src/run/function_run.h"
#include "core/src/weights/safetensors.h"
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

  double Check() const override {
    const double bytes = RequireFunctionFits<Real>(settings_, layout_);
    const std::vector<Real> start = Start();
    const Search search(settings_, layout_, std::span(start), {.scores_start = true});
    return bytes;
  }

  TaskResult Run(const Launch& launch) const override {
    RequireFunctionFits<Real>(settings_, layout_);
    const Objective<Real> function = make_function_(layout_.size());
    const Result<Real> found = RunFunction<Real>(launch, function, Start());
    TaskResult result{found, function(found.mean, {})};
    if (has_variables()) result.best.assign(found.best.begin(), found.best.end());
    return result;
  }

  TestScore Test(const std::filesystem::path& weights, const TaskTest& /*options*/) const override {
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

  std::vector<Real> Start() const {
    std::vector<Real> start(has_variables() ? 0 : layout_.size(),
                            static_cast<Real>(config_.start()));
    return start;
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
