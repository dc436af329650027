#ifndef SALTUS_BASE_SRC_MEMORY_H_
#define SALTUS_BASE_SRC_MEMORY_H_

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace saltus::internal {

// Zeroed memory on cache lines of its own, in huge pages if it is large. Release with std::free.
void* AllocateAligned(std::size_t bytes);

// A fixed-size array for SIMD kernels, of a type that is valid as zero bytes.
template <class T>
class AlignedArray {
 public:
  AlignedArray() = default;
  explicit AlignedArray(std::size_t size)
      : data_(static_cast<T*>(AllocateAligned(size * sizeof(T)))), size_(size) {}
  AlignedArray(AlignedArray&& other) noexcept { *this = std::move(other); }
  AlignedArray& operator=(AlignedArray&& other) noexcept {
    data_ = std::move(other.data_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  T* data() { return data_.get(); }
  const T* data() const { return data_.get(); }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](std::size_t index) { return data()[index]; }
  const T& operator[](std::size_t index) const { return data()[index]; }
  std::span<T> span() { return {data(), size_}; }
  std::span<const T> span() const { return {data(), size_}; }

 private:
  struct Free {
    void operator()(T* data) const { std::free(data); }
  };

  std::unique_ptr<T, Free> data_;
  std::size_t size_ = 0;
};

// Such as "1.5 GiB". Estimates are doubles, so that no product of sizes overflows.
std::string FormatBytes(double bytes);

// Refuses `what` if it needs more than the machine, its container or `ulimit -v` allows. `held` of
// the bytes are allocated already.
void RequireMemory(double bytes, std::string_view what, std::string_view advice, double held = 0);

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_MEMORY_H_
