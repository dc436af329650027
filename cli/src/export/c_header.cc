#include <algorithm>
#include <limits>

#include "base/src/errors.h"
#include "cli/src/export/export.h"
#include "core/src/products/activation.h"
#include "policies/src/networks/spaces.h"

namespace saltus::internal {
namespace {

// Nine digits tell all floats apart.
std::string Literal(float value) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  return fmt::format("{:.8e}f", std::clamp(value, -kLargest, kLargest));
}

std::string FloatTable(const std::string& name, std::span<const float> values) {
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

// {0} is the name, and the others are the limit and the polynomials of tanh.
constexpr std::string_view kFunctions = R"(
static inline float {0}_tanh(float x) {{
  float s;
  x = x > {1} ? {1} : x < -{1} ? -{1} : x;
  s = x * x;
  return x * ({2}) /
         ({3});
}}

/* 0 is no activation, 1 is tanh, and 2 is ReLU. */
static inline float {0}_activate(int kind, float x) {{
  return kind == 1 ? {0}_tanh(x) : kind == 2 && !(x > 0) ? 0 : x;
}}

/* A layer's weights are a row for each output, and then its biases. */
static inline void {0}_layer(const float* weights, long inputs, long outputs, int activation, const float* in, float* out) {{
  long o, i;
  for (o = 0; o < outputs; ++o) {{
    float sum = weights[inputs * outputs + o];
    for (i = 0; i < inputs; ++i) sum += weights[o * inputs + i] * in[i];
    out[o] = {0}_activate(activation, sum);
  }}
}}

static inline float {0}_index_of_largest(const float* values, long count) {{
  long best = 0, i;
  for (i = 1; i < count; ++i) best = values[i] > values[best] ? i : best;
  return (float)best;
}}

static inline float {0}_clip(float x, float low, float high) {{
  x = x > low ? x : low;
  return x < high ? x : high;
}}
)";

constexpr std::string_view kConvolution = R"(
/* Input i of place p is in[places[p] + taps[i]]. */
static inline void {0}_convolution(const float* weights, long inputs, long outputs, int activation, const long* taps, const long* places, long count, const float* in, float* out) {{
  long o, p, i;
  for (o = 0; o < outputs; ++o) {{
    for (p = 0; p < count; ++p) {{
      float sum = weights[inputs * outputs + o];
      for (i = 0; i < inputs; ++i) sum += weights[o * inputs + i] * in[places[p] + taps[i]];
      out[o * count + p] = {0}_activate(activation, sum);
    }}
  }}
}}
)";

// {1} is the cell's size, and {2} what it does for one unit.
constexpr std::string_view kCell = R"(
static inline float {0}_sigmoid(float x) {{ return 0.5f * {0}_tanh(0.5f * x) + 0.5f; }}

/* `a` has the gates of the input, and `b` those of the state. */
static inline void {0}_cell(const float* a, const float* b, float* h) {{
  const long n = {1};
  long i;
  for (i = 0; i < n; ++i, ++a, ++b, ++h) {{{2}  }}
}}
)";
constexpr std::string_view kGruUnit = R"(
    const float fresh = {0}_tanh(a[2 * n] + {0}_sigmoid(a[0] + b[0]) * b[2 * n]);
    h[0] = fresh + {0}_sigmoid(a[n] + b[n]) * (h[0] - fresh);
)";
constexpr std::string_view kLstmUnit = R"(
    h[n] = {0}_sigmoid(a[n] + b[n]) * h[n] + {0}_sigmoid(a[0] + b[0]) * {0}_tanh(a[2 * n] + b[2 * n]);
    h[0] = {0}_sigmoid(a[3 * n] + b[3 * n]) * {0}_tanh(h[n]);
)";

std::string Helpers(const Network& network, const std::string& name) {
  std::string text = fmt::format(kFunctions, name, Literal(kTanhLimit), Horner(kTanhNumerator),
                                 Horner(kTanhDenominator));
  for (int i = 0; i < network.config().convolution_size(); ++i) {
    if (i == 0) text += fmt::format(kConvolution, name);
    const Window& window = network.layers()[i].window;
    text += fmt::format(
        "static const long {0}_taps_{1}[] = {{{2}}};\nstatic const long {0}_places_{1}[] = "
        "{{{3}}};\n",
        name, i, fmt::join(window.taps, ", "), fmt::join(window.places, ", "));
  }
  if (network.state_size() == 0) return text;
  const pb::RecurrentConfig& cell = network.config().recurrent();
  return text + fmt::format(kCell, name, cell.size(),
                            cell.cell() == pb::RecurrentConfig::GRU ? fmt::format(kGruUnit, name)
                                                                    : fmt::format(kLstmUnit, name));
}

// Also sets `in` to the name of the array that holds the network's outputs.
std::string LayerCalls(const Network& network, const std::string& name, std::string& in) {
  std::string text;
  for (std::size_t i = 0; i < network.layers().size(); ++i) {
    const Network::Layer& layer = network.layers()[i];
    const std::string out = in == "x[0]" ? "x[1]" : "x[0]";
    const std::string matrix =
        fmt::format("{}_weights + {}, {}, {}, {}", name, layer.offset, layer.inputs, layer.outputs,
                    static_cast<int>(layer.activation));
    switch (layer.kind) {
      case Network::Layer::Kind::kConvolution:
        text +=
            fmt::format("  {0}_convolution({1}, {0}_taps_{2}, {0}_places_{2}, {3}, {4}, {5});\n",
                        name, matrix, i, layer.window.places.size(), in, out);
        break;
      case Network::Layer::Kind::kGatesOfState:
        text += fmt::format("  {0}_layer({1}, state, {3});\n  {0}_cell({2}, {3}, state);\n", name,
                            matrix, in, out);
        in = "state";
        continue;
      case Network::Layer::Kind::kDense:
      case Network::Layer::Kind::kGatesOfInput:
        text += fmt::format("  {}_layer({}, {}, {});\n", name, matrix, in, out);
    }
    in = out;
    if (!network.JoinsAfter(i) || network.layers()[i + 1].inputs == layer.values()) continue;
    const Image& image = network.images().front();
    text += fmt::format("  for (i = 0; i < {}; ++i) {}[{} + i] = inputs[i < {} ? i : i + {}];\n",
                        network.observations() - image.size(), out, layer.values(), image.first,
                        image.size());
  }
  return text;
}

std::string Body(const Exported& model, const std::string& name) {
  const Network& network = model.network;
  std::string value = model.input() + "[i]";
  if (!model.fill.empty()) value = fmt::format("({0} == {0} ? {0} : {1}_fill[i])", value, name);
  if (!model.normalizer.empty())
    value = fmt::format("({0} - {1}_shift[i]) * {1}_factor[i]", value, name);
  std::string body = fmt::format(
      "  float inputs[{0}], x[2][{1}];\n  long i;\n  for (i = 0; i < {0}; ++i) inputs[i] = {2};\n",
      network.observations(), network.widest_layer(), value);
  std::string outputs = "inputs";
  body += LayerCalls(network, name, outputs);
  const ActionSpace& actions = network.actions();
  for (std::size_t i = 0, at = 0; i < actions.size(); ++i) {
    const std::size_t choices = ChoicesOf(actions, i);
    value = fmt::format("{}[{}]", outputs, at);
    if (choices > 0) {
      value = fmt::format("{}_index_of_largest(&{}, {})", name, value, choices);
    } else {
      if (!model.scale.empty())
        value = fmt::format("{} + {} * {}", Literal(model.scale.origin[i]),
                            Literal(model.scale.factor[i]), value);
      value = fmt::format("{}_clip({}, {}, {})", name, value, Literal(actions.low[i]),
                          Literal(actions.high[i]));
    }
    body += fmt::format("  {}[{}] = {};\n", model.output(), i, value);
    at += OutputsFor(actions, i);
  }
  return body;
}

}  // namespace

std::string ExportC(const Exported& model, const std::string& name) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  if (name.find_first_of(kLetters) != 0 ||
      name.find_first_not_of(std::string(kLetters) + "_0123456789") != std::string::npos)
    Refuse("--name {}: must be letters, digits and underscores, and start with a letter",
           Quoted(name));
  std::string upper = name;
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  const Network& network = model.network;
  const bool remembers = network.state_size() > 0;
  std::string text = fmt::format(
      "/* Exported by Saltus. It is C99, and needs no library. */\n#ifndef {0}_H\n#define "
      "{0}_H\n\n",
      upper);
  text += model.of_table ? fmt::format("#define {}_FEATURES {}\n", upper, network.observations())
                         : fmt::format("#define {0}_OBSERVATIONS {1}\n#define {0}_ACTIONS {2}\n",
                                       upper, network.observations(), network.actions().size());
  if (remembers) text += fmt::format("#define {}_STATE {}\n", upper, network.state_size());
  text += "\n";
  if (!model.fill.empty()) text += FloatTable(name + "_fill", model.fill);
  if (!model.normalizer.empty())
    text += FloatTable(name + "_shift", model.normalizer.shift()) +
            FloatTable(name + "_factor", model.normalizer.factor());
  text += FloatTable(name + "_weights", model.weights) + Helpers(network, name);
  return text + fmt::format(
                    "\n/* A choice is written as its index.{} */\nstatic inline void {}_{}(const "
                    "float* {}, float* {}{}) {{\n{}}}\n\n#endif\n",
                    remembers ? " Set the state to zeros when an episode starts." : "", name,
                    model.of_table ? "predict" : "act", model.input(), model.output(),
                    remembers ? ", float* state" : "", Body(model, name));
}

}  // namespace saltus::internal
