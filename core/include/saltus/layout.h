#ifndef SALTUS_LAYOUT_H_
#define SALTUS_LAYOUT_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "saltus/api.h"
#include "saltus/view.h"

namespace saltus {

struct TensorShape {
  std::string name;
  std::vector<std::int64_t> shape;
};

// Named row-major tensors, end to end in one flat buffer.
class SALTUS_API Layout {
 public:
  struct Tensor {
    std::string name;
    std::vector<std::int64_t> shape;
    std::size_t offset;
    std::size_t size;
  };

  // Refused: no tensors, an empty or repeated name, an extent below 1, more than 2^34 values.
  explicit Layout(std::span<const TensorShape> tensors);
  Layout(std::initializer_list<TensorShape> tensors)
      : Layout(std::span(tensors.begin(), tensors.size())) {}

  // The number of values in the buffer.
  std::size_t size() const { return size_; }
  const std::vector<Tensor>& tensors() const { return tensors_; }
  const Tensor& Find(std::string_view name) const;

  // One tensor's part of a buffer, as a std::span: layout.View("hidden.bias", weights).
  template <class Buffer>
  auto View(std::string_view name, Buffer&& buffer) const {
    const saltus::View<std::remove_pointer_t<decltype(buffer.data())>> all(buffer);
    RequireSize(all.size());
    const Tensor& tensor = Find(name);
    return all.subspan(tensor.offset, tensor.size);
  }

  // Throws std::invalid_argument unless `size` is size().
  void RequireSize(std::size_t size) const;

 private:
  std::vector<Tensor> tensors_;
  std::map<std::string, std::size_t, std::less<>> index_;
  std::size_t size_ = 0;
};

// One side of the bounds: a bound for each value of the start, one for all, or none. Infinity is no
// bound. It is a vector that can also be made from an Eigen vector or expression, or an array.
struct BoundValues : std::vector<double> {
  using std::vector<double>::vector;
  BoundValues() = default;

  template <class Values>
  requires requires(const Values& values) { static_cast<double>(values[values.size()]); }
  BoundValues(const Values& values) {  // NOLINT(*-explicit-constructor)
    for (decltype(values.size()) i = 0; i < values.size(); ++i)
      push_back(static_cast<double>(values[i]));
  }
};

struct Bounds {
  BoundValues lower{};
  BoundValues upper{};

  bool empty() const { return lower.empty() && upper.empty(); }
  friend bool operator==(const Bounds&, const Bounds&) = default;
};

// Writes a safetensors file, atomically.
SALTUS_API void SaveWeights(const std::filesystem::path& path, const Layout& layout,
                            View<const float> weights);

// Reads the layout's tensors from a safetensors file, by name. Their shapes must match.
SALTUS_API void LoadWeights(const std::filesystem::path& path, const Layout& layout,
                            View<float> weights);

}  // namespace saltus

#endif  // SALTUS_LAYOUT_H_
