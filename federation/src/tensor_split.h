#ifndef SALTUS_FEDERATION_SRC_TENSOR_SPLIT_H_
#define SALTUS_FEDERATION_SRC_TENSOR_SPLIT_H_

#include <span>
#include <vector>

#include "proto/src/settings.h"
#include "saltus/layout.h"

namespace saltus::internal {

// Some of a layout's tensors, in its order. They move between a whole buffer and one of their own.
struct TensorSet {
  void Extract(std::span<const float> whole, std::span<float> part) const;
  void Insert(std::span<const float> part, std::span<float> whole) const;
  std::vector<TensorShape> Shapes() const;

  std::vector<Layout::Tensor> tensors;  // With their offsets in the whole.
  std::size_t size = 0;
};

// The tensors that a federation averages, and those that stay with each client.
struct TensorSplit {
  // Refuses a pattern in private_tensors that matches no tensor, and patterns that match all.
  TensorSplit(const Settings& settings, const Layout& layout);

  TensorSet shared;
  TensorSet personal;
};

}  // namespace saltus::internal

#endif  // SALTUS_FEDERATION_SRC_TENSOR_SPLIT_H_
