#ifndef SALTUS_FEDERATION_SRC_TENSOR_SPLIT_H_
#define SALTUS_FEDERATION_SRC_TENSOR_SPLIT_H_

#include <fmt/format.h>
#include <algorithm>
#include <span>
#include <vector>

#include "proto/src/optimizer_values.h"
#include "proto/src/settings.h"
#include "saltus/layout.h"

namespace saltus::internal {

// Some of a layout's tensors, in its order. They move between a whole buffer and one of their own.
struct TensorSet {
  void Extract(std::span<const float> whole, std::span<float> part) const {
    float* to = part.data();
    for (const Layout::Tensor& tensor : tensors)
      to = std::copy_n(&whole[tensor.offset], tensor.size, to);
  }

  void Insert(std::span<const float> part, std::span<float> whole) const {
    for (const Layout::Tensor& tensor : tensors) {
      std::copy_n(part.data(), tensor.size, &whole[tensor.offset]);
      part = part.subspan(tensor.size);
    }
  }

  std::vector<TensorShape> Shapes() const {
    std::vector<TensorShape> shapes;
    shapes.reserve(tensors.size());
    for (const Layout::Tensor& tensor : tensors) shapes.push_back({tensor.name, tensor.shape});
    return shapes;
  }

  std::vector<Layout::Tensor> tensors;  // With their offsets in the whole.
  std::size_t size = 0;
};

// The tensors that a federation averages, and those that stay with each client.
struct TensorSplit {
  // Refuses a pattern in private_tensors that matches no tensor, and patterns that match all.
  TensorSplit(const Settings& settings, const Layout& layout) {
    const auto& patterns = settings.message.federation().private_tensors();
    std::vector<std::string_view> names;
    for (const Layout::Tensor& tensor : layout.tensors()) {
      names.push_back(tensor.name);
      const auto matches = [&](const std::string& pattern) {
        return MatchesPattern(pattern, tensor.name);
      };
      TensorSet& set = std::any_of(patterns.begin(), patterns.end(), matches) ? personal : shared;
      set.tensors.push_back(tensor);
      set.size += tensor.size;
    }
    for (int i = 0; i < patterns.size(); ++i)
      RequireMatch(settings, fmt::format("federation.private_tensors[{}]", i), patterns[i], names);
    if (shared.size == 0)
      settings.Reject("federation.private_tensors", "",
                      "match every tensor, so none is left to share");
  }

  TensorSet shared;
  TensorSet personal;
};

}  // namespace saltus::internal

#endif  // SALTUS_FEDERATION_SRC_TENSOR_SPLIT_H_
