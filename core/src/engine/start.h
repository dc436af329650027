#ifndef SALTUS_CORE_SRC_ENGINE_START_H_
#define SALTUS_CORE_SRC_ENGINE_START_H_

#include <vector>

#include "base/src/values.h"
#include "core/src/space/space.h"

namespace saltus::internal {

// Where a search begins: at the config's start_weights, or the caller's values, or if those are
// empty at the variables' starts. Refuses a start that cannot be used.
class Start {
 public:
  // `given` outlives it. If it is final, start_weights are not read. It sets the space's unit
  // and frozen values.
  Start(const Settings& settings, Space& space, ConstValues given, bool is_final);
  Start(const Start&) = delete;
  Start& operator=(const Start&) = delete;

  ConstValues point() const { return point_; }
  ConstValues coordinates() const {
    return coordinates_.empty() ? point_ : std::span(coordinates_);
  }

 private:
  ConstValues point_;
  std::vector<float> floats_;
  std::vector<double> doubles_;
  std::vector<double> coordinates_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_START_H_
