#ifndef SALTUS_CORE_SRC_WEIGHTS_POINT_H_
#define SALTUS_CORE_SRC_WEIGHTS_POINT_H_

#include <cstddef>
#include <span>
#include <variant>

#include "base/src/memory.h"
#include "base/src/values.h"

namespace saltus::internal {

// A vector whose precision is chosen at run time. It starts at zero.
class Point {
 public:
  Point() = default;
  Point(std::size_t size, bool in_double)
      : values_(in_double ? Storage(AlignedArray<double>(size)) : AlignedArray<float>(size)) {}
  explicit Point(ConstValues values) : Point(SizeOf(values), InDouble(values)) {
    CopyValues(values, writable());
  }

  Values writable() {
    return std::visit([](auto& array) { return Values(array.span()); }, values_);
  }
  ConstValues values() const {
    return std::visit([](const auto& array) { return ConstValues(array.span()); }, values_);
  }

 private:
  using Storage = std::variant<AlignedArray<float>, AlignedArray<double>>;

  Storage values_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_WEIGHTS_POINT_H_
