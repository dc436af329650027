#ifndef SALTUS_CORE_SRC_NETWORKS_MOMENTS_BYTES_H_
#define SALTUS_CORE_SRC_NETWORKS_MOMENTS_BYTES_H_

#include "base/src/bytes.h"
#include "saltus/moments.h"

namespace saltus::internal {

inline void AppendMoments(std::string& bytes, const Moments& moments) {
  Append(bytes, moments.count);
  AppendArray(bytes, moments.mean);
  AppendArray(bytes, moments.squares);
}

inline Moments TakeMoments(ByteReader& reader) {
  return {reader.Take<std::int64_t>(), reader.TakeArray<std::vector<double>>(),
          reader.TakeArray<std::vector<double>>()};
}

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_NETWORKS_MOMENTS_BYTES_H_
