#include "base/src/errors.h"
#include "cli/src/export/export.h"

#ifdef SALTUS_HAS_ONNX
#include <onnx/onnx_pb.h>
#endif

namespace saltus::internal {

#ifdef SALTUS_HAS_ONNX
namespace {

// A chain of nodes, each of which takes the last one's output.
class Chain {
 public:
  explicit Chain(onnx::GraphProto& graph) : graph_(graph) {}

  onnx::NodeProto& Add(const std::string& operation,
                       std::initializer_list<std::string> constants = {}) {
    onnx::NodeProto& node = *graph_.add_node();
    node.set_op_type(operation);
    node.add_input(last_);
    for (const std::string& name : constants) node.add_input(name);
    last_ = fmt::format("{}_{}", operation, graph_.node_size());
    node.add_output(last_);
    return node;
  }

  // Returns its name.
  std::string Constant(const std::string& name, std::span<const float> values,
                       const std::vector<std::int64_t>& shape = {}) {
    onnx::TensorProto& tensor = *graph_.add_initializer();
    tensor.set_name(name);
    tensor.set_data_type(onnx::TensorProto::FLOAT);
    tensor.mutable_dims()->Add(shape.begin(), shape.end());
    if (shape.empty()) tensor.add_dims(std::ssize(values));
    tensor.set_raw_data(values.data(), values.size_bytes());
    return name;
  }

 private:
  onnx::GraphProto& graph_;
  std::string last_ = "observation";
};

void SetAttribute(onnx::NodeProto& node, const std::string& name, std::int64_t value) {
  onnx::AttributeProto& attribute = *node.add_attribute();
  attribute.set_name(name);
  attribute.set_type(onnx::AttributeProto::INT);
  attribute.set_i(value);
}

// A `width` of 0 is one value for each of the batch.
void Declare(onnx::ValueInfoProto& value, const std::string& name, onnx::TensorProto::DataType type,
             std::size_t width) {
  value.set_name(name);
  onnx::TypeProto::Tensor& tensor = *value.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(type);
  tensor.mutable_shape()->add_dim()->set_dim_param("batch");
  if (width > 0) tensor.mutable_shape()->add_dim()->set_dim_value(static_cast<std::int64_t>(width));
}

}  // namespace

bool HasOnnx() { return true; }

std::string ExportOnnx(const PolicyState& policy) {
  constexpr std::size_t kMostWeights = 500'000'000;  // A Protobuf message holds 2 GiB.
  if (policy.weights.size() > kMostWeights)
    Refuse("an ONNX file holds at most {} weights", kMostWeights);
  const Network& network = policy.network;
  onnx::ModelProto model;
  model.set_ir_version(7);
  model.add_opset_import()->set_version(13);
  model.set_producer_name("saltus");
  onnx::GraphProto& graph = *model.mutable_graph();
  graph.set_name("policy");
  Declare(*graph.add_input(), "observation", onnx::TensorProto::FLOAT, network.observations());

  Chain chain(graph);
  if (!policy.normalizer.empty()) {
    chain.Add("Sub", {chain.Constant("normalizer.shift", policy.normalizer.shift())});
    chain.Add("Mul", {chain.Constant("normalizer.factor", policy.normalizer.factor())});
  }
  const auto stored = [&](std::size_t index) {
    const Layout::Tensor& tensor = network.layout().tensors()[index];
    return chain.Constant(tensor.name, {&policy.weights[tensor.offset], tensor.size}, tensor.shape);
  };
  for (std::size_t i = 0; i < network.layers().size(); ++i) {
    SetAttribute(chain.Add("Gemm", {stored(2 * i), stored(2 * i + 1)}), "transB", 1);
    const Activation activation = network.layers()[i].activation;
    if (activation != Activation::kNone)
      chain.Add(activation == Activation::kTanh ? "Tanh" : "Relu");
  }
  const ActionSpace& actions = network.actions();
  if (actions.discrete()) {
    onnx::NodeProto& choice = chain.Add("ArgMax");
    SetAttribute(choice, "axis", 1);
    SetAttribute(choice, "keepdims", 0);
    Declare(*graph.add_output(), "action", onnx::TensorProto::INT64, 0);
  } else {
    if (const ActionScale& scale = network.action_scale(); !scale.empty()) {
      chain.Add("Mul", {chain.Constant("action.factor", scale.factor)});
      chain.Add("Add", {chain.Constant("action.origin", scale.origin)});
    }
    chain.Add("Max", {chain.Constant("action.low", actions.low)});
    chain.Add("Min", {chain.Constant("action.high", actions.high)});
    Declare(*graph.add_output(), "action", onnx::TensorProto::FLOAT, actions.size());
  }
  graph.mutable_node()->rbegin()->set_output(0, "action");
  return model.SerializeAsString();
}

#else

bool HasOnnx() { return false; }

std::string ExportOnnx(const PolicyState& /*policy*/) {
  Refuse(
      "--format onnx: this program was built without ONNX; install libonnx-dev, and build it "
      "again");
}

#endif

}  // namespace saltus::internal
