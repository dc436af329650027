#include <utility>

#include "core/src/engine/search.h"
#include "core/src/run/function_run.h"
#include "core/src/weights/safetensors.h"
#include "tasks/src/functions/functions.h"
#include "tasks/src/lookup.h"
#include "tasks/src/task.h"

namespace saltus::internal {
namespace {

using Function = std::function<double(std::span<const float>)>;
using FunctionMaker = Function (*)(std::size_t dimension);

class FunctionTask final : public Task {
 public:
  explicit FunctionTask(const Settings& settings)
      : settings_(settings),
        dimension_(settings.message.task().function().dimension()),
        make_function_(LookUp<FunctionMaker>(
            settings, "task.function.name", settings.message.task().function().name(),
            {{"sphere", [](std::size_t) -> Function { return Sphere; }},
             {"ellipsoid", [](std::size_t dimension) -> Function { return Ellipsoid(dimension); }},
             {"rosenbrock", [](std::size_t) -> Function { return Rosenbrock; }},
             {"rastrigin", [](std::size_t) -> Function { return Rastrigin; }}})) {}

  double Check() const override {
    const double bytes = RequireFunctionFits<float>(settings_, dimension_);
    const std::vector<float> start = Start();
    const Search search(settings_, VectorLayout(dimension_), std::span(start));
    return bytes;
  }

  TaskResult Run(const Launch& launch) const override {
    RequireFunctionFits<float>(settings_, dimension_);
    const Function function = make_function_(dimension_);
    const Result<float> result = RunFunction<float>(
        launch, [&](std::span<const float> x, const Context& /*context*/) { return function(x); },
        Start());
    return {result, function(result.mean)};
  }

  TestScore Test(const std::filesystem::path& weights,
                 const TestOptions& /*options*/) const override {
    const std::vector<float> x = SafetensorsReader(weights).Read(VectorLayout(dimension_));
    return {.episodes = 1, .mean = make_function_(dimension_)(x), .std = 0};
  }

 private:
  std::vector<float> Start() const {
    std::vector<float> start(dimension_,
                             static_cast<float>(settings_.message.task().function().start()));
    return start;
  }

  const Settings& settings_;
  std::size_t dimension_;
  FunctionMaker make_function_;
};

}  // namespace

std::unique_ptr<Task> MakeFunctionTask(const Settings& settings) {
  return std::make_unique<FunctionTask>(settings);
}

}  // namespace saltus::internal
