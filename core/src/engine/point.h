#ifndef SALTUS_CORE_SRC_ENGINE_POINT_H_
#define SALTUS_CORE_SRC_ENGINE_POINT_H_

#include <cstddef>
#include <span>

#include "base/src/memory.h"
#include "base/src/values.h"

namespace saltus::internal {

// A vector whose precision is chosen at run time.
class Point {
 public:
  Point(std::size_t size, bool in_double)
      : floats_(in_double ? AlignedArray<float>() : AlignedArray<float>(size)),
        doubles_(in_double ? AlignedArray<double>(size) : AlignedArray<double>()) {}

  Values writable() { return doubles_.empty() ? Values(floats_.span()) : doubles_.span(); }
  ConstValues values() const {
    return doubles_.empty() ? ConstValues(floats_.span()) : doubles_.span();
  }

 private:
  AlignedArray<float> floats_;
  AlignedArray<double> doubles_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_POINT_H_
