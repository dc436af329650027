#include "saltus/layout.h"

#include <fmt/format.h>

#include "base/src/arithmetic.h"
#include "base/src/errors.h"

namespace saltus {

using internal::kMostValues;
using internal::Quoted;
using internal::Refuse;

Layout::Layout(std::span<const TensorShape> tensors) {
  if (tensors.empty()) Refuse("a layout needs at least one tensor");
  for (const auto& [name, shape] : tensors) {
    if (name.empty()) Refuse("tensor {} of the layout has no name", tensors_.size());
    if (!index_.emplace(name, tensors_.size()).second) {
      Refuse("the layout has two tensors named {}", Quoted(name));
    }
    std::size_t count = 1;
    for (const std::int64_t extent : shape) {
      if (extent < 1) {
        Refuse("tensor {} has shape [{}]: every dimension must be at least 1", Quoted(name),
               fmt::join(shape, ", "));
      }
      if (__builtin_mul_overflow(count, extent, &count) || count > kMostValues - size_) {
        Refuse("tensor {} has shape [{}]: a layout may hold at most {} values", Quoted(name),
               fmt::join(shape, ", "), kMostValues);
      }
    }
    tensors_.push_back({name, shape, size_, count});
    size_ += count;
  }
}

const Layout::Tensor& Layout::Find(std::string_view name) const {
  const auto found = index_.find(name);
  if (found == index_.end()) Refuse("the layout has no tensor named {}", Quoted(name));
  return tensors_[found->second];
}

void Layout::RequireSize(std::size_t size) const {
  if (size != size_) Refuse("the buffer has size {}, but the layout has size {}", size, size_);
}

}  // namespace saltus
