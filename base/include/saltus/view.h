#ifndef SALTUS_VIEW_H_
#define SALTUS_VIEW_H_

#include <concepts>
#include <cstddef>
#include <span>
#include <stdexcept>

namespace saltus {

// A std::span that also accepts Eigen's vectors, matrices and maps, in their storage order.
// It is inline, so the caller's Eigen version and vector width never meet the library's.
template <class T>
class View : public std::span<T> {
 public:
  View() = default;
  View(T* data, std::size_t size) : std::span<T>(data, size) {}

  template <std::size_t kSize>
  View(T (&values)[kSize]) : std::span<T>(values) {}  // NOLINT(*-explicit-constructor)

  // Throws std::invalid_argument for an Eigen block with gaps, such as a row of a matrix.
  template <class Values>
  requires requires(Values& values) {
    { values.data() } -> std::convertible_to<T*>;
    values.size();
  }
  View(Values&& values)  // NOLINT(*-explicit-constructor, *-forwarding-reference-overload)
      : std::span<T>(values.data(), static_cast<std::size_t>(values.size())) {
    if constexpr (requires { values.outerStride(); }) {
      if ((values.innerSize() > 1 && values.innerStride() != 1) ||
          (values.outerSize() > 1 && values.outerStride() != values.innerSize())) {
        throw std::invalid_argument("the values are not contiguous in memory; pass a copy");
      }
    }
  }
};

}  // namespace saltus

#endif  // SALTUS_VIEW_H_
