// The search under saltus.torch. Only drawing noise releases the GIL.

#include "saltus/weightless.h"

#include <algorithm>
#include <stdexcept>

#include "proto/src/complete.h"
#include "proto/src/validate.h"
#include "python/src/hooks.h"

namespace saltus::internal {
namespace {

// A rank, the number of ranks, and gather(own bytes, bounds), which returns everyone's bytes.
using PythonRanks = std::tuple<int, int, nb::object>;

class PythonTransport final : public Transport {
 public:
  explicit PythonTransport(PythonRanks ranks) : ranks_(std::move(ranks)) {}

  int rank() const override { return std::get<0>(ranks_); }
  int size() const override { return std::get<1>(ranks_); }
  bool any_thread() const override { return false; }

  void Gather(std::byte* buffer, std::span<const std::size_t> bounds) override {
    const nb::bytes own(buffer + bounds[rank()], bounds[rank() + 1] - bounds[rank()]);
    const auto all =
        nb::cast<nb::bytes>(std::get<2>(ranks_)(own, std::vector(bounds.begin(), bounds.end())));
    if (all.size() != bounds.back() - bounds.front())
      throw std::runtime_error("the ranks exchanged the wrong number of bytes");
    std::copy_n(static_cast<const std::byte*>(all.data()), all.size(), buffer + bounds.front());
  }

  // Shares are fixed, so no rank writes to another.
  void Send(int /*to*/, std::int64_t /*value*/, std::string_view /*bytes*/) override {
    throw std::logic_error("a search without weights sends no messages");
  }
  std::optional<Message> TryReceive() override { return std::nullopt; }

 private:
  PythonRanks ranks_;
};

Config WithGoal(const Config& config, std::optional<bool> maximize) {
  if (!maximize) return config;
  Settings settings = Settings::Of(config);
  RequireGoal(settings, *maximize ? pb::Config::MAXIMIZE : pb::Config::MINIMIZE,
              *maximize ? "maximize" : "minimize");
  return settings.ToConfig();
}

WeightlessOptions OptionsOf(const nb::object& test, double typical_size) {
  WeightlessOptions options{.typical_size = typical_size};
  if (test.is_none()) return options;
  options.test = [test] {
    const auto [mean, deviation] = nb::cast<std::pair<double, double>>(test());
    return TestScore{.episodes = 1, .mean = mean, .std = deviation};
  };
  return options;
}

struct PythonWeightless {
  PythonWeightless(const Config& config, const Shapes& shapes, Hooks given,
                   std::optional<bool> maximize, const nb::object& test, double typical_size,
                   const std::optional<PythonRanks>& ranks)
      : hooks(std::move(given)),
        search(WithGoal(config, maximize), LayoutOf(shapes), RunOptionsOf(ranks),
               OptionsOf(test, typical_size)) {}

  RunOptions RunOptionsOf(const std::optional<PythonRanks>& ranks) const {
    RunOptions options = hooks.Options();
    if (ranks) options.ranks = std::make_shared<PythonTransport>(*ranks);
    return options;
  }

  PythonSummary Finish() {
    const TaskResult result{search.Finish(), search.report().test_mean, search.report().test_std};
    return {result, {}, GoalSign(Settings::Of(search.plan().config()).message) > 0};
  }

  Hooks hooks;
  WeightlessSearch search;
};

void BindPlan(nb::module_& module) {
  nb::class_<TensorPlan>(module, "TensorPlan")
      .def_ro("rows", &TensorPlan::rows)
      .def_ro("columns", &TensorPlan::columns)
      .def_ro("rank", &TensorPlan::rank)
      .def_ro("pair_size", &TensorPlan::pair_size)
      .def_ro("b_offset", &TensorPlan::b_offset)
      .def_ro("frozen", &TensorPlan::frozen)
      .def_ro("rule_settings", &TensorPlan::rule_settings)
      .def_ro("weight_decay", &TensorPlan::weight_decay)
      .def_ro("decay_in_gradient", &TensorPlan::decay_in_gradient)
      .def_ro("decay_toward_start", &TensorPlan::decay_toward_start)
      .def_ro("clip_group", &TensorPlan::clip_group)
      .def_ro("clip_norm", &TensorPlan::clip_norm);
  nb::class_<WeightlessPlan>(module, "WeightlessPlan")
      .def_prop_ro("shapes", [](const WeightlessPlan& plan) { return ShapesOf(plan.layout()); })
      .def_prop_ro("rule", &WeightlessPlan::rule)
      .def_prop_ro("population", &WeightlessPlan::population)
      .def_prop_ro("mirrored", &WeightlessPlan::mirrored)
      .def("config", &WeightlessPlan::config)
      .def("tensors", &WeightlessPlan::tensors, nb::rv_policy::copy)
      .def("sigma", &WeightlessPlan::Sigma)
      .def("seed", &WeightlessPlan::Seed)
      .def(
          "draw",
          [](const WeightlessPlan& plan, std::int64_t generation, std::size_t tensor,
             std::int64_t first_draw,
             const Array<float>& out) { plan.Draw(generation, tensor, first_draw, SpanOf(out)); },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().noconvert(), WithoutGil());
}

void BindKeeper(nb::module_& module) {
  nb::class_<WeightStep>(module, "WeightStep")
      .def_ro("generation", &WeightStep::generation)
      .def_ro("count", &WeightStep::count)
      .def_ro("coefficients", &WeightStep::coefficients)
      .def_ro("learning_rates", &WeightStep::learning_rates)
      .def_ro("max_speeds", &WeightStep::max_speeds)
      .def_ro("largest_weight", &WeightStep::largest_weight);
  nb::class_<WeightKeeper>(module, "WeightKeeper")
      .def("__init__", [](WeightKeeper* self, std::uint32_t checksum, const nb::object& apply,
                          const nb::object& save, const nb::object& load) {
        new (self) WeightKeeper{
            checksum,
            [apply](const WeightStep& step) { return nb::cast<bool>(apply(WeightStep(step))); },
            [save](const std::filesystem::path& path) { save(path); },
            [load](const std::filesystem::path& path) { load(path); }};
      });
}

}  // namespace

void BindWeightless(nb::module_& module) {
  BindPlan(module);
  BindKeeper(module);
  using Self = PythonWeightless;
  nb::class_<Self>(module, "WeightlessSearch")
      .def(nb::init<const Config&, const Shapes&, Hooks, std::optional<bool>, const nb::object&,
                    double, const std::optional<PythonRanks>&>(),
           nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(),
           nb::arg().none())
      .def_prop_ro("stopped", [](const Self& self) { return self.search.stopped(); })
      .def("plan", [](const Self& self) { return self.search.plan(); })
      .def("share",
           [](const Self& self) {
             const auto [first, count] = self.search.share();
             return std::pair(first, count);
           })
      .def("start", [](Self& self, const WeightKeeper& keeper) { self.search.Start(keeper); })
      .def("report", [](const Self& self) { return self.search.report(); })
      .def("update", [](Self& self, const Array<const double>& fitness,
                        std::size_t rows) { self.search.Update(SpanOf(fitness), rows); })
      .def("finish", &Self::Finish)
      .def("abandon", [](Self& self, const std::string& cause) { self.search.Abandon(cause); });
  nb::class_<WeightlessLog>(module, "WeightlessLog")
      .def(nb::init<const std::filesystem::path&>())
      .def_prop_ro("generations", &WeightlessLog::generations)
      .def("plan", &WeightlessLog::plan, nb::rv_policy::copy)
      .def("replay", &WeightlessLog::Replay, nb::arg(), nb::arg().none());
}

}  // namespace saltus::internal
