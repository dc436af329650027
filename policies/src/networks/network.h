#ifndef SALTUS_POLICIES_SRC_NETWORKS_NETWORK_H_
#define SALTUS_POLICIES_SRC_NETWORKS_NETWORK_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/src/products/product.h"
#include "policies/src/networks/action_scale.h"
#include "policies/src/networks/normalizer.h"
#include "saltus/environment.h"
#include "saltus/layout.h"
#include "saltus_private/config.pb.h"

namespace saltus::internal {

// Where a convolution reads. Input i of place p is value places[p] + taps[i] of the layer before.
// Its own values are a plane for each channel.
struct Window {
  Image image;  // What it slides over.
  std::size_t kernel = 0;
  std::size_t stride = 0;
  std::vector<std::size_t> taps{};
  std::vector<std::size_t> places{};
};

// The shape of a network, without its weights: any convolutions, the hidden layers, any recurrent
// cell, and the output layer. The equations and the tensors are those of torch.
class Network {
 public:
  // A matrix and its biases.
  struct Layer {
    enum class Kind : std::uint8_t {
      kDense,
      kConvolution,
      kGatesOfInput,  // A recurrent cell is one of each of these two, in this order.
      kGatesOfState,
    };

    std::size_t inputs;
    std::size_t outputs;
    std::size_t offset;  // Of its weights, which its biases follow.
    Activation activation;
    Kind kind = Kind::kDense;
    Window window{};

    std::size_t values() const { return outputs * std::max<std::size_t>(window.places.size(), 1); }
    // Its weights times `columns` columns of inputs, without the biases.
    Product ProductWith(std::span<const float> weights, const float* in, float* out,
                        std::size_t stride, std::size_t columns) const {
      return {&weights[offset], inputs, 1,       in, out,       stride,
              outputs,          inputs, columns, {}, activation};
    }
  };

  // Refuses convolutions that do not fit the images.
  Network(std::int64_t observations, const pb::NetworkConfig& config, ActionSpace actions,
          bool scales_actions = false, std::vector<Image> images = {});

  // Uniform within torch's default limits, but for an output layer that is to be zero.
  std::vector<float> InitialWeights(std::uint64_t seed) const;
  // Rewrites the output layer of weights that were made for another scale, so that they give the
  // same actions in this network.
  void AdoptWeights(const ActionScale& made_for, std::span<float> weights) const;

  // Rewrites weights that were made to see the bytes of images undivided.
  void AdoptRawBytes(std::span<float> weights) const;

  const pb::NetworkConfig& config() const { return config_; }
  const ActionSpace& actions() const { return actions_; }
  const ActionScale& action_scale() const { return action_scale_; }
  const std::vector<Layer>& layers() const { return layers_; }
  // A weight and a bias for each layer. docs/files.md gives their names.
  const Layout& layout() const { return layout_; }
  std::size_t observations() const { return observations_; }
  // Only those that make a difference to it.
  const std::vector<Image>& images() const { return images_; }
  // Divides the images of bytes by 255. Empty if there are none.
  const Normalizer& of_bytes() const { return of_bytes_; }
  // What stands between observations and inputs: the one that was learned, unless that is empty.
  const Normalizer& Effective(const Normalizer& learned) const {
    return learned.empty() ? of_bytes_ : learned;
  }
  // Whether the first release could have made it.
  bool plain() const {
    return images_.empty() && !config_.has_recurrent() && actions_.choices_of.empty();
  }

  // The observations outside the image join the values of the last convolution, after them.
  bool JoinsAfter(std::size_t layer) const {
    return layer + 1 == static_cast<std::size_t>(config_.convolution_size());
  }
  std::size_t state_size() const { return state_size_; }  // h, and for an LSTM then c.
  std::size_t widest_layer() const { return widest_; }
  // A forward pass needs two of the widest layer, and then room for the gates of the state or for
  // one place of a convolution.
  std::size_t scratch_size() const { return 2 * widest_ + extra_; }

 private:
  pb::NetworkConfig config_;
  ActionSpace actions_;
  ActionScale action_scale_;
  std::size_t observations_;
  std::vector<Image> images_;
  Normalizer of_bytes_;
  std::vector<Layer> layers_;
  Layout layout_;
  std::size_t state_size_ = 0;
  std::size_t widest_ = 0;
  std::size_t extra_ = 0;
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_NETWORKS_NETWORK_H_
