#include <algorithm>
#include <limits>

#include "base/src/errors.h"
#include "cli/src/export/export.h"
#include "core/src/products/activation.h"

namespace saltus::internal {
namespace {

// Nine digits tell all floats apart.
std::string Literal(float value) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  return fmt::format("{:.8e}f", std::clamp(value, -kLargest, kLargest));
}

std::string Table(const std::string& name, std::span<const float> values) {
  constexpr std::size_t kPerLine = 5;
  std::string text = fmt::format("static const float {}[{}] = {{", name, values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    text += fmt::format("{}{},", i % kPerLine == 0 ? "\n  " : " ", Literal(values[i]));
  return text + "\n};\n";
}

std::string Horner(std::span<const float> coefficients) {
  if (coefficients.size() == 1) return Literal(coefficients[0]);
  return fmt::format("{} + s * ({})", Literal(coefficients[0]), Horner(coefficients.subspan(1)));
}

std::string ActivationBody(Activation activation) {
  if (activation != Activation::kTanh) return "  return x > 0 ? x : 0;\n";
  return fmt::format(
      "  float s;\n  x = x > {0} ? {0} : x < -{0} ? -{0} : x;\n  s = x * x;\n  return x * ({1}) "
      "/\n         ({2});\n",
      Literal(kTanhLimit), Horner(kTanhNumerator), Horner(kTanhDenominator));
}

// {0} is the name, and {1} the activation's body.
constexpr std::string_view kFunctions = R"(
static inline float {0}_activate(float x) {{
{1}}}

/* A layer's weights are a row for each output, and then its biases. */
static inline void {0}_layer(const float* weights, long inputs, long outputs, int hidden, const float* in, float* out) {{
  long o, i;
  for (o = 0; o < outputs; ++o) {{
    float sum = weights[inputs * outputs + o];
    for (i = 0; i < inputs; ++i) sum += weights[o * inputs + i] * in[i];
    out[o] = hidden ? {0}_activate(sum) : sum;
  }}
}}
)";

std::string ActBody(const PolicyState& policy, const std::string& name) {
  const Network& network = policy.network;
  std::string body =
      fmt::format("  float x[2][{}];\n  long i;\n  for (i = 0; i < {}; ++i) x[0][i] = {};\n",
                  std::max(network.observations(), network.widest_layer()), network.observations(),
                  policy.normalizer.empty()
                      ? "observation[i]"
                      : fmt::format("(observation[i] - {0}_shift[i]) * {0}_factor[i]", name));
  std::size_t side = 0;
  for (const Network::Layer& layer : network.layers()) {
    body += fmt::format("  {0}_layer({0}_weights + {1}, {2}, {3}, {4:d}, x[{5}], x[{6}]);\n", name,
                        layer.offset, layer.inputs, layer.outputs,
                        layer.activation != Activation::kNone, side, 1 - side);
    side = 1 - side;
  }
  const std::size_t outputs = network.layers().back().outputs;
  if (network.actions().discrete()) {
    return body + fmt::format(
                      "  action[0] = 0;\n  for (i = 1; i < {1}; ++i) {{\n    if (x[{0}][i] > "
                      "x[{0}][(long)action[0]]) action[0] = (float)i;\n  }}\n",
                      side, outputs);
  }
  if (!network.action_scale().empty()) {
    body += fmt::format(
        "  for (i = 0; i < {1}; ++i) x[{0}][i] = {2}_action_origin[i] + {2}_action_factor[i] * "
        "x[{0}][i];\n",
        side, outputs, name);
  }
  return body + fmt::format(
                    "  for (i = 0; i < {1}; ++i) {{\n    action[i] = x[{0}][i] > {2}_low[i] ? "
                    "x[{0}][i] : {2}_low[i];\n"
                    "    if (action[i] > {2}_high[i]) action[i] = {2}_high[i];\n  }}\n",
                    side, outputs, name);
}

}  // namespace

std::string ExportC(const PolicyState& policy, const std::string& name) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (name.find_first_of(kLetters) != 0 ||
      name.find_first_not_of(std::string(kLetters) + "_0123456789") != std::string::npos)
    Refuse("--name {}: must be letters, digits and underscores, and start with a letter",
           Quoted(name));
  std::string upper = name;
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  const ActionSpace& actions = policy.network.actions();
  std::string text = fmt::format(
      "/* A policy exported by Saltus. It is C99, and needs no library. */\n#ifndef {0}_H\n#define "
      "{0}_H\n\n"
      "#define {0}_OBSERVATIONS {1}\n#define {0}_ACTIONS {2}\n\n",
      upper, policy.network.observations(), actions.size());
  if (!policy.normalizer.empty())
    text += Table(name + "_shift", policy.normalizer.shift()) +
            Table(name + "_factor", policy.normalizer.factor());
  if (!actions.discrete())
    text += Table(name + "_low", actions.low) + Table(name + "_high", actions.high);
  if (const ActionScale& scale = policy.network.action_scale(); !scale.empty())
    text +=
        Table(name + "_action_origin", scale.origin) + Table(name + "_action_factor", scale.factor);
  text += Table(name + "_weights", policy.weights);
  text += fmt::format(kFunctions, name, ActivationBody(policy.network.layers().front().activation));
  return text + fmt::format(
                    "\n/* {} */\nstatic inline void {}_act(const float* observation, float* "
                    "action) {{\n{}}}\n\n#endif\n",
                    actions.discrete() ? "Writes the index of the chosen action."
                                       : "Writes the action, within its bounds.",
                    name, ActBody(policy, name));
}

}  // namespace saltus::internal
