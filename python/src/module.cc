#include <csignal>
#include <system_error>

#include "base/src/errors.h"
#include "base/src/simd.h"
#include "base/src/system.h"
#include "cli/src/command_line.h"
#include "cli/src/report/page.h"
#include "policies/src/rollouts/policy_state.h"
#include "proto/src/conditions.h"
#include "proto/src/inheritance.h"
#include "proto/src/output_values.h"
#include "proto/src/schema.h"
#include "proto/src/settings.h"
#include "proto/src/spelling.h"
#include "proto/src/validate.h"
#include "proto/src/variable_values.h"
#include "python/src/binding.h"
#include "run/src/folder/stored_config.h"
#include "saltus/report.h"
#include "tasks/src/shipped.h"

namespace saltus::internal {
namespace {

bool IsEnum(const std::vector<std::string>& path) {
  const Descriptor* type = pb::Config::GetDescriptor();
  const Field* field = nullptr;
  for (const std::string& name : path) {
    field = type == nullptr ? nullptr : type->FindFieldByName(LowerCase(name));
    if (field == nullptr) return false;
    type = field->message_type();
  }
  return field != nullptr && field->enum_type() != nullptr;
}

// The fields of Variable in _variables.py. It refuses a config whose variables are not valid.
nb::list VariablesOf(const Config& config) {
  ValidateFields(Settings::Of(config));
  ValidateVariables(Settings::Of(config));
  const pb::Config& message = Settings::Of(config).message;
  std::vector<std::vector<std::pair<std::string, std::vector<double>>>> tests(
      message.variable_size());
  const Conditions conditions(message);
  for (const Conditions::Conditional& one : conditions.conditionals()) {
    for (const Conditions::Test& test : one.tests)
      tests[one.variable].emplace_back(message.variable(test.variable).name(), test.choices);
  }
  nb::list variables;
  for (const pb::VariableConfig& variable : message.variable()) {
    std::vector<std::string> types;
    types.reserve(variable.choice_type_size());
    for (int i = 0; i < variable.choice_type_size(); ++i)
      types.emplace_back(pb::VariableConfig::ChoiceType_Name(variable.choice_type(i)));
    variables.append(nb::make_tuple(variable.name(), variable.integer(),
                                    std::vector(variable.choice().begin(), variable.choice().end()),
                                    types, StartOf(variable), tests[variables.size()]));
  }
  return variables;
}

void AddPrior(Config& config, const std::filesystem::path& path) {
  Settings settings = Settings::Of(config);
  if (std::ranges::count(settings.message.prior(), path.string(), &pb::PriorConfig::path) > 0)
    return;
  settings.message.add_prior()->set_path(path.string());
  config = settings.ToConfig();
}

Config Resuming(const Config& config, const std::filesystem::path& folder) {
  const std::optional<StoredConfig> stored = FindStoredConfig(folder);
  if (!stored) return config;
  return InheritForRun(Settings::Of(stored->config).message, stored->source, Settings::Of(config))
      .ToConfig();
}

void BindConfig(nb::module_& module) {
  nb::class_<Config>(module, "Config")
      .def_static("parse", &ParseConfig)
      .def_static("load",
                  [](const std::filesystem::path& path) { return LoadConfig(FindConfig(path)); })
      .def("set", &Config::Set)
      .def("copy", [](const Config& config) { return config; })
      .def("text", &Config::ToText)
      .def("resuming", &Resuming)
      .def("gymnasium",
           [](const Config& config) {
             return Settings::Of(config).message.task().control().gymnasium();
           })
      .def("convolves",
           [](const Config& config) {
             return !Settings::Of(config).message.task().control().network().convolution().empty();
           })
      .def("is_first_revision",
           [](const Config& self) { return Settings::Of(self).message.revision() == 1; })
      .def("add_prior", &AddPrior)
      .def("outputs",
           [](const Config& self) {
             const pb::Config& message = Settings::Of(self).message;
             return std::pair(OutputNames(message), !message.objective().empty());
           })
      .def("variables", &VariablesOf);
  nb::class_<Bounds>(module, "Bounds")
      .def("__init__",
           [](Bounds* self, const Array<const double>& lower, const Array<const double>& upper) {
             new (self) Bounds{{lower.data(), lower.data() + lower.size()},
                               {upper.data(), upper.data() + upper.size()}};
           });
  module.def("is_enum", &IsEnum);
}

void BindReport(nb::module_& module) {
  nb::class_<Report>(module, "Report")
      .def_ro("generation", &Report::generation)
      .def_ro("evaluations", &Report::evaluations)
      .def_ro("steps", &Report::steps)
      .def_ro("failures", &Report::failures)
      .def_ro("too_late", &Report::too_late)
      .def_ro("restarts", &Report::restarts)
      .def_ro("stop_detail", &Report::stop_detail)
      .def_ro("seconds", &Report::seconds)
      .def_ro("best_ever", &Report::best_ever)
      .def_ro("fitness_mean", &Report::fitness_mean)
      .def_ro("fitness_best", &Report::fitness_best)
      .def_ro("sigma", &Report::sigma)
      .def_ro("test_mean", &Report::test_mean)
      .def_ro("test_std", &Report::test_std)
      .def_ro("progress", &Report::progress)
      .def_ro("violation", &Report::violation)
      .def_ro("test_violation", &Report::test_violation)
      .def_ro("standard_error", &Report::standard_error)
      .def_ro("member_count", &Report::member_count)
      .def_ro("hypervolume", &Report::hypervolume)
      .def_ro("coverage", &Report::coverage)
      .def_ro("score", &Report::score)
      .def_ro("out_of_range", &Report::out_of_range)
      .def_prop_ro("stop_reason",
                   [](const Report& report) { return ToString(report.stop_reason); });
}

// These keep the GIL: they are short, and it keeps two threads out of one policy.
void BindPolicy(nb::module_& module) {
  nb::class_<Policy>(module, "Policy")
      .def_static("load", &Policy::Load)
      .def_static("load_member", &Policy::LoadMember)
      .def("with_weights",
           [](const Policy& policy, const Array<const float>& weights,
              const Array<const double>& context) {
             const PolicyState& state = PolicyState::Of(policy);
             policy.layout().RequireSize(weights.size());
             if (context.size() != 0 && context.size() != 2 * policy.observations())
               Refuse("the member's normaliser does not fit the network");
             return PolicyState::MakePolicy(state.network, SpanOf(weights),
                                            Normalizer::OfContext(SpanOf(context)), state.spaces);
           })
      .def("save", &Policy::Save)
      .def("reset", &Policy::Reset)
      .def(
          "act",
          [](Policy& policy, const Array<const float>& observation, const Array<float>& action) {
            policy.Act(SpanOf(observation), SpanOf(action));
          },
          nb::arg(), nb::arg().noconvert())
      .def("copy_weights",
           [](const Policy& policy, const Array<>& out) {
             policy.layout().RequireSize(out.size());
             CopyValues(policy.weights(), Whole(out));
           })
      .def_prop_ro("observations", &Policy::observations)
      .def_prop_ro("action_size", [](const Policy& policy) { return policy.actions().size(); })
      .def_prop_ro("discrete", [](const Policy& policy) { return policy.actions().discrete(); })
      .def_prop_ro("shapes", [](const Policy& policy) { return ShapesOf(policy.layout()); })
      .def_prop_ro("spaces", [](const Policy& policy) { return PolicyState::Of(policy).spaces; });
}

void TranslateSystemError(const std::exception_ptr& error, void* /*payload*/) {
  try {
    std::rethrow_exception(error);
  } catch (const std::system_error& failure) {
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(failure.code().value(), failure.what()).ptr());
  }
}

}  // namespace

Values Part(const Array<>& array, std::size_t first, std::size_t count) {
  if (array.dtype() == nb::dtype<float>())
    return std::span(static_cast<float*>(array.data()) + first, count);
  if (array.dtype() != nb::dtype<double>()) Refuse("an array must be float32 or float64");
  return std::span(static_cast<double*>(array.data()) + first, count);
}

ConstValues Readable(const Array<nb::ro>& array) {
  if (array.dtype() == nb::dtype<float>())
    return std::span(static_cast<const float*>(array.data()), array.size());
  if (array.dtype() != nb::dtype<double>()) Refuse("an array must be float32 or float64");
  return std::span(static_cast<const double*>(array.data()), array.size());
}

Layout LayoutOf(const Shapes& shapes) {
  std::vector<TensorShape> tensors;
  for (const auto& [name, shape] : shapes) tensors.push_back({name, shape});
  return Layout(tensors);
}

Shapes ShapesOf(const Layout& layout) {
  Shapes shapes;
  for (const Layout::Tensor& tensor : layout.tensors())
    shapes.emplace_back(tensor.name, tensor.shape);
  return shapes;
}

}  // namespace saltus::internal

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  namespace internal = saltus::internal;
  namespace nb = nanobind;
  nb::set_leak_warnings(false);
  nb::register_exception_translator(internal::TranslateSystemError);
  module.attr("version") = SALTUS_VERSION;
  internal::BindConfig(module);
  internal::BindReport(module);
  internal::BindPolicy(module);
  internal::BindCustomStrategies(module);
  internal::BindEngine(module);
  internal::BindEnvironments(module);
  internal::BindHistory(module);
  internal::BindRuns(module);
  internal::BindTables(module);
  internal::BindWeightless(module);
  module.def(
      "write_report",
      [](const std::vector<std::filesystem::path>& folders, const std::filesystem::path& out) {
        internal::WriteReport(folders, out);
      },
      internal::WithoutGil());
  module.def(
      "run_command_line", [](const std::vector<nb::bytes>& arguments, const nb::object& open_game) {
        std::vector<std::string> words;
        words.reserve(arguments.size());
        for (const nb::bytes& argument : arguments)
          words.emplace_back(argument.c_str(), argument.size());
        return internal::RunCommandLine(words, nullptr, [&](const internal::Settings& settings) {
          const nb::object game = open_game(settings.ToConfig());
          if (nb::isinstance<nb::str>(game))
            throw std::invalid_argument(nb::cast<std::string>(game));
          return internal::FactoryOfGame(game);
        });
      });
  // Python itself can do this only on the main thread.
  module.def("ignore_ctrl_c", [] { static_cast<void>(std::signal(SIGINT, SIG_IGN)); });
  module.def("die_with_parent", &internal::DieWithParent);
}
