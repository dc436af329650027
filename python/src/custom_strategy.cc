// A strategy that is written in Python.

#include <algorithm>
#include <memory>

#include "base/src/errors.h"
#include "core/src/strategies/custom/registry.h"
#include "python/src/binding.h"

namespace saltus::internal {
namespace {

// A step's values are copied both ways, so Python holds nothing that could outlive its memory.
nb::object Copied(std::span<const double> values) {
  return nb::cast(nb::ndarray<nb::numpy, const double>(values.data(), {values.size()}),
                  nb::rv_policy::copy);
}

void CallWithStep(const nb::object& function, StrategyStep& step) {
  const nb::gil_scoped_acquire gil;
  std::vector<std::span<double>> written(step.state.begin(), step.state.end());
  written.insert(written.end(), {step.mean, step.candidates});
  nb::list arrays;
  for (const std::span<double> one : written) arrays.append(Copied(one));
  nb::dict settings;
  for (const RuleSetting& setting : step.settings) settings[setting.name.c_str()] = setting.value;
  nb::dict values;
  values["generation"] = step.generation;
  values["population"] = step.population;
  values["dimension"] = step.dimension;
  values["sigma"] = step.sigma;
  values["settings"] = settings;
  for (const auto& [name, one] : {std::pair("start", step.start),
                                  {"lower", step.lower},
                                  {"upper", step.upper},
                                  {"merits", step.merits},
                                  {"fitness", step.fitness},
                                  {"violations", step.violations},
                                  {"outputs", step.outputs}})
    values[name] = Copied(one);
  StrategyStep address{};
  address.generation = step.generation;
  address.next_draw = step.next_draw;

  const auto results =
      nb::cast<std::vector<Array<const double>>>(function(values, arrays, address));
  for (std::size_t i = 0; i < written.size(); ++i) {
    if (results.at(i).size() != written[i].size())
      Refuse("the strategy changed the size of an array");
    std::ranges::copy(SpanOf(results[i]), written[i].begin());
  }
}

// A search may drop its strategy while it has released the GIL.
std::shared_ptr<const nb::object> Held(const nb::object& object) {
  return {new nb::object(object), [](const nb::object* held) {
            const nb::gil_scoped_acquire gil;
            delete held;
          }};
}

void RegisterFromPython(
    const std::string& name,
    const std::vector<std::tuple<std::string, double, double, double>>& settings,
    const nb::object& state_sizes, const nb::object& propose, const nb::object& learn,
    bool reads_outputs) {
  CustomStrategy strategy{
      .state_sizes =
          [held = Held(state_sizes)](std::size_t population, std::size_t dimension) {
            const nb::gil_scoped_acquire gil;
            return nb::cast<std::vector<std::size_t>>((*held)(population, dimension));
          },
      .propose = [held = Held(propose)](StrategyStep& step) { CallWithStep(*held, step); },
      .learn = [held = Held(learn)](StrategyStep& step) { CallWithStep(*held, step); },
      .reads_outputs = reads_outputs};
  for (const auto& [setting, value, lowest, highest] : settings)
    strategy.settings.push_back({setting, value, lowest, highest});
  AddStrategy(name, std::move(strategy), /*replaces=*/true);
}

}  // namespace

void BindCustomStrategies(nb::module_& module) {
  nb::class_<StrategyStep>(module, "Draws")
      .def("normal",
           [](StrategyStep& step, const Array<double>& out) { step.DrawNormal(SpanOf(out)); })
      .def("uniform",
           [](StrategyStep& step, const Array<double>& out) { step.DrawUniform(SpanOf(out)); });
  module.def("register_strategy", &RegisterFromPython);
}

}  // namespace saltus::internal
