#ifndef SALTUS_BASE_SRC_VALUES_H_
#define SALTUS_BASE_SRC_VALUES_H_

#include <algorithm>
#include <cstddef>
#include <span>
#include <variant>
#include <vector>

namespace saltus::internal {

// A caller's buffer, in either precision.
using Values = std::variant<std::span<float>, std::span<double>>;
using ConstValues = std::variant<std::span<const float>, std::span<const double>>;

template <class AnyValues>
std::size_t SizeOf(const AnyValues& values) {
  return std::visit([](auto span) { return span.size(); }, values);
}

inline bool InDouble(ConstValues values) {
  return std::holds_alternative<std::span<const double>>(values);
}

inline std::span<const std::byte> BytesOf(ConstValues values) {
  return std::visit([](auto span) { return std::as_bytes(span); }, values);
}

// `to` is large enough, and doubles are within the range of floats.
inline void CopyValues(ConstValues from, Values to) {
  std::visit(
      [](auto source, auto target) { std::copy(source.begin(), source.end(), target.begin()); },
      from, to);
}

// So many doubles: these values, or if there are none zeros.
inline std::vector<double> ToDoubles(ConstValues values, std::size_t size) {
  std::vector<double> doubles(size);
  CopyValues(values, std::span(doubles));
  return doubles;
}

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_VALUES_H_
