#ifndef SALTUS_POLICIES_SRC_NETWORKS_NETWORK_H_
#define SALTUS_POLICIES_SRC_NETWORKS_NETWORK_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/src/products/product.h"
#include "policies/src/networks/action_scale.h"
#include "saltus/environment.h"
#include "saltus/layout.h"
#include "saltus_private/config.pb.h"

namespace saltus::internal {

// The shape of a fully connected network, without its weights.
class Network {
 public:
  struct Layer {
    std::size_t inputs;
    std::size_t outputs;
    std::size_t offset;  // Of its weights, which its biases follow.
    Activation activation;

    // Its weights times `columns` columns of inputs, without the biases.
    Product ProductWith(std::span<const float> weights, const float* in, float* out,
                        std::size_t stride, std::size_t columns) const {
      return {&weights[offset], inputs, 1,       in,      out,   stride,
              outputs,          inputs, columns, nullptr, false, activation};
    }
  };

  Network(std::int64_t observations, const pb::NetworkConfig& config, ActionSpace actions,
          bool scales_actions = false);

  // Uniform within 1 / sqrt(inputs) of zero, but for an output layer that is to be zero.
  std::vector<float> InitialWeights(std::uint64_t seed) const;
  // Rewrites the output layer of weights that were made for another scale, so that they give the
  // same actions in this network.
  void AdoptWeights(const ActionScale& made_for, std::span<float> weights) const;

  const pb::NetworkConfig& config() const { return config_; }
  const ActionSpace& actions() const { return actions_; }
  const ActionScale& action_scale() const { return action_scale_; }
  const std::vector<Layer>& layers() const { return layers_; }
  // layers.N.weight (outputs x inputs) and layers.N.bias, for N from 0.
  const Layout& layout() const { return layout_; }
  std::size_t observations() const { return layers_.front().inputs; }
  std::size_t widest_layer() const;

 private:
  pb::NetworkConfig config_;
  ActionSpace actions_;
  ActionScale action_scale_;
  std::vector<Layer> layers_;
  Layout layout_;
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_NETWORKS_NETWORK_H_
