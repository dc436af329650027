#ifndef SALTUS_BASE_SRC_BYTES_H_
#define SALTUS_BASE_SRC_BYTES_H_

#include <glog/logging.h>

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace saltus::internal {

// Plain values in a byte string, for messages between the processes of one program.

template <class T>
void Append(std::string& bytes, const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

// Its length, and then its values.
template <class Values>
void AppendArray(std::string& bytes, const Values& values) {
  Append(bytes, values.size());
  bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0]));
}

// Takes values in the order in which they were appended.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <class T>
  T Take() {
    T value;
    Fill(std::span(&value, 1));
    return value;
  }

  template <class Values>
  Values TakeArray() {
    Values values(Take<std::size_t>(), typename Values::value_type());
    Fill(std::span(values));
    return values;
  }

  template <class T, std::size_t kSize>
  void Fill(std::span<T, kSize> values) {
    CHECK_LE(values.size_bytes(), rest_.size());
    std::copy_n(rest_.data(), values.size_bytes(), reinterpret_cast<char*>(values.data()));
    rest_.remove_prefix(values.size_bytes());
  }

  bool empty() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_BYTES_H_
