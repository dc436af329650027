#include "base/src/errors.h"
#include "cli/src/export/export.h"
#include "policies/src/networks/spaces.h"

#ifdef SALTUS_HAS_ONNX
#include <onnx/onnx_pb.h>
#endif

namespace saltus::internal {

#ifdef SALTUS_HAS_ONNX
namespace {

using Names = std::vector<std::string>;
using Integers = std::vector<std::int64_t>;

// Adds nodes to a graph. Each call returns the name of the value that it made.
class Builder {
 public:
  explicit Builder(onnx::GraphProto& graph) : graph_(graph) {}

  std::string Add(const std::string& operation, const Names& inputs) {
    onnx::NodeProto& node = *graph_.add_node();
    node.set_op_type(operation);
    for (const std::string& name : inputs) node.add_input(name);
    node.add_output(fmt::format("{}_{}", operation, graph_.node_size()));
    return node.output(0);
  }
  std::string Add(const std::string& operation, const Names& inputs, const std::string& attribute,
                  std::int64_t value) {
    std::string made = Add(operation, inputs);
    Set(attribute, value);
    return made;
  }

  // These are for the last node.
  void Set(const std::string& name, std::int64_t value) {
    Attribute(name, onnx::AttributeProto::INT).set_i(value);
  }
  void SetList(const std::string& name, const Integers& values) {
    Attribute(name, onnx::AttributeProto::INTS).mutable_ints()->Add(values.begin(), values.end());
  }

  std::string Floats(const std::string& name, std::span<const float> values,
                     const Integers& shape = {}) {
    return Constant(name, onnx::TensorProto::FLOAT, values, shape);
  }
  std::string Indices(const Integers& values) {
    return Constant(fmt::format("indices_{}", graph_.initializer_size()), onnx::TensorProto::INT64,
                    std::span(values), {});
  }

  // So many columns of a matrix.
  std::string Slice(const std::string& of, std::size_t first, std::size_t count) {
    const auto begin = static_cast<std::int64_t>(first);
    return Add("Slice", {of, Indices({begin}), Indices({begin + static_cast<std::int64_t>(count)}),
                         Indices({1})});
  }
  std::string Concat(const Names& parts) {
    return parts.size() == 1 ? parts[0] : Add("Concat", parts, "axis", 1);
  }

  void Rename(const std::string& value, const std::string& name) {
    Add("Identity", {value});
    graph_.mutable_node()->rbegin()->set_output(0, name);
  }

 private:
  onnx::AttributeProto& Attribute(const std::string& name,
                                  onnx::AttributeProto::AttributeType type) {
    onnx::AttributeProto& attribute = *graph_.mutable_node()->rbegin()->add_attribute();
    attribute.set_name(name);
    attribute.set_type(type);
    return attribute;
  }

  template <class T>
  std::string Constant(const std::string& name, onnx::TensorProto::DataType type,
                       std::span<T> values, const Integers& shape) {
    onnx::TensorProto& tensor = *graph_.add_initializer();
    tensor.set_name(name);
    tensor.set_data_type(type);
    tensor.mutable_dims()->Add(shape.begin(), shape.end());
    if (shape.empty()) tensor.add_dims(std::ssize(values));
    tensor.set_raw_data(values.data(), values.size_bytes());
    return name;
  }

  onnx::GraphProto& graph_;
};

// A `width` of 0 is one value for each of the batch.
void Declare(onnx::ValueInfoProto& value, const std::string& name, onnx::TensorProto::DataType type,
             std::size_t width) {
  value.set_name(name);
  onnx::TypeProto::Tensor& tensor = *value.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(type);
  tensor.mutable_shape()->add_dim()->set_dim_param("batch");
  if (width > 0) tensor.mutable_shape()->add_dim()->set_dim_value(static_cast<std::int64_t>(width));
}

std::string PlanesOf(Builder& graph, const std::string& inputs, const Image& image) {
  const std::string flat = graph.Slice(inputs, image.first, image.size());
  if (!image.channels_last)
    return graph.Add("Reshape",
                     {flat, graph.Indices({-1, image.channels, image.height, image.width})});
  std::string planes = graph.Add(
      "Transpose",
      {graph.Add("Reshape",
                 {flat, graph.Indices({-1, image.height, image.width, image.channels})})});
  graph.SetList("perm", {0, 3, 1, 2});
  return planes;
}

std::string JoinedWithOthers(Builder& graph, const std::string& planes, const std::string& inputs,
                             const Network& network) {
  const Image& image = network.images().front();
  Names parts = {graph.Add("Flatten", {planes})};
  const std::size_t end = image.first + image.size();
  if (image.first > 0) parts.push_back(graph.Slice(inputs, 0, image.first));
  if (end < network.observations())
    parts.push_back(graph.Slice(inputs, end, network.observations() - end));
  return graph.Concat(parts);
}

// Writes "next_state", and returns the new h.
std::string CellOf(Builder& graph, const pb::RecurrentConfig& cell, const std::string& of_input,
                   const std::string& of_state, const std::string& h) {
  const std::size_t size = cell.size();
  const std::string both = graph.Add("Add", {of_input, of_state});
  const auto gate = [&](const std::string& kind, std::size_t index) {
    return graph.Add(kind, {graph.Slice(both, index * size, size)});
  };
  if (cell.cell() == pb::RecurrentConfig::GRU) {
    const std::string kept =
        graph.Add("Mul", {gate("Sigmoid", 0), graph.Slice(of_state, 2 * size, size)});
    const std::string fresh =
        graph.Add("Tanh", {graph.Add("Add", {graph.Slice(of_input, 2 * size, size), kept})});
    std::string next = graph.Add(
        "Add", {fresh, graph.Add("Mul", {gate("Sigmoid", 1), graph.Add("Sub", {h, fresh})})});
    graph.Rename(next, "next_state");
    return next;
  }
  const std::string c =
      graph.Add("Add", {graph.Add("Mul", {gate("Sigmoid", 1), graph.Slice("state", size, size)}),
                        graph.Add("Mul", {gate("Sigmoid", 0), gate("Tanh", 2)})});
  std::string next = graph.Add("Mul", {gate("Sigmoid", 3), graph.Add("Tanh", {c})});
  graph.Rename(graph.Concat({next, c}), "next_state");
  return next;
}

std::string OutputsOfLayers(Builder& graph, const Exported& model, const std::string& inputs) {
  const Network& network = model.network;
  const auto stored = [&](std::size_t index) {
    const Layout::Tensor& tensor = network.layout().tensors()[index];
    return graph.Floats(tensor.name, {&model.weights[tensor.offset], tensor.size}, tensor.shape);
  };
  std::string x = inputs;
  for (std::size_t i = 0; i < network.layers().size(); ++i) {
    const Network::Layer& layer = network.layers()[i];
    const auto product = [&](const std::string& of) {
      return graph.Add("Gemm", {of, stored(2 * i), stored(2 * i + 1)}, "transB", 1);
    };
    switch (layer.kind) {
      case Network::Layer::Kind::kConvolution:
        x = graph.Add("Conv", {i == 0 ? PlanesOf(graph, x, layer.window.image) : x, stored(2 * i),
                               stored(2 * i + 1)});
        graph.SetList("strides", Integers(2, static_cast<std::int64_t>(layer.window.stride)));
        break;
      case Network::Layer::Kind::kGatesOfState: {
        const std::string h = graph.Slice("state", 0, layer.inputs);
        x = CellOf(graph, network.config().recurrent(), x, product(h), h);
        break;
      }
      case Network::Layer::Kind::kDense:
      case Network::Layer::Kind::kGatesOfInput:
        x = product(x);
    }
    if (layer.activation != Activation::kNone)
      x = graph.Add(layer.activation == Activation::kTanh ? "Tanh" : "Relu", {x});
    if (network.JoinsAfter(i)) x = JoinedWithOthers(graph, x, inputs, network);
  }
  return x;
}

// Indices are integers if `whole`. A lone discrete action has no second dimension.
std::string ActionsOf(Builder& graph, const Exported& model, const std::string& outputs,
                      bool whole) {
  const ActionSpace& actions = model.network.actions();
  Names parts;
  for (std::size_t i = 0, at = 0; i < actions.size();) {
    if (const std::size_t choices = ChoicesOf(actions, i); choices > 0) {
      const std::string index = graph.Add("ArgMax", {graph.Slice(outputs, at, choices)}, "axis", 1);
      graph.Set("keepdims", actions.discrete() ? 0 : 1);
      parts.push_back(whole ? index : graph.Add("Cast", {index}, "to", onnx::TensorProto::FLOAT));
      ++i;
      at += choices;
      continue;
    }
    std::size_t count = 1;
    while (i + count < actions.size() && ChoicesOf(actions, i + count) == 0) ++count;
    std::string x = graph.Slice(outputs, at, count);
    const auto apply = [&](const std::string& operation, std::string_view name,
                           std::span<const float> all) {
      x = graph.Add(operation,
                    {x, graph.Floats(fmt::format("output.{}.{}", name, i), all.subspan(i, count))});
    };
    if (!model.scale.empty()) {
      apply("Mul", "factor", model.scale.factor);
      apply("Add", "origin", model.scale.origin);
    }
    apply("Max", "low", actions.low);
    apply("Min", "high", actions.high);
    parts.push_back(x);
    i += count;
    at += count;
  }
  return graph.Concat(parts);
}

}  // namespace

bool HasOnnx() { return true; }

std::string ExportOnnx(const Exported& model) {
  constexpr std::size_t kMostWeights = 500'000'000;  // A Protobuf message holds 2 GiB.
  if (model.weights.size() > kMostWeights)
    Refuse("an ONNX file holds at most {} weights", kMostWeights);
  const Network& network = model.network;
  onnx::ModelProto file;
  file.set_ir_version(7);
  file.add_opset_import()->set_version(13);
  file.set_producer_name("saltus");
  onnx::GraphProto& stored = *file.mutable_graph();
  stored.set_name(model.of_table ? "table" : "policy");
  Builder graph(stored);

  std::string x = model.input();
  Declare(*stored.add_input(), x, onnx::TensorProto::FLOAT, network.observations());
  if (!model.fill.empty())
    x = graph.Add("Where", {graph.Add("IsNaN", {x}), graph.Floats("inputs.fill", model.fill), x});
  if (!model.normalizer.empty()) {
    x = graph.Add("Sub", {x, graph.Floats("normalizer.shift", model.normalizer.shift())});
    x = graph.Add("Mul", {x, graph.Floats("normalizer.factor", model.normalizer.factor())});
  }
  const ActionSpace& actions = network.actions();
  const bool whole = ChoicesOf(actions, 0) > 0 && std::ranges::count(actions.choices_of, 0) == 0;
  graph.Rename(ActionsOf(graph, model, OutputsOfLayers(graph, model, x), whole), model.output());
  Declare(*stored.add_output(), model.output(),
          whole ? onnx::TensorProto::INT64 : onnx::TensorProto::FLOAT,
          actions.discrete() ? 0 : actions.size());
  if (network.state_size() > 0) {
    Declare(*stored.add_input(), "state", onnx::TensorProto::FLOAT, network.state_size());
    Declare(*stored.add_output(), "next_state", onnx::TensorProto::FLOAT, network.state_size());
  }
  return file.SerializeAsString();
}

#else

bool HasOnnx() { return false; }

std::string ExportOnnx(const Exported& /*model*/) {
  Refuse(
      "--format onnx: this program was built without ONNX; install libonnx-dev, and build it "
      "again");
}

#endif

}  // namespace saltus::internal
