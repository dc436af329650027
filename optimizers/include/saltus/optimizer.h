#ifndef SALTUS_OPTIMIZER_H_
#define SALTUS_OPTIMIZER_H_

#include <initializer_list>
#include <memory>
#include <span>
#include <string_view>

#include "saltus/api.h"
#include "saltus/config.h"
#include "saltus/view.h"

namespace saltus {
namespace internal {
class OptimizerCore;
}  // namespace internal

struct TensorUpdate {
  std::string_view name;
  View<float> weights;
  View<const float> gradient;
};

// Gradient descent over named tensors, by the rule in a config's `optimizer` block.
// The first step on a name fixes its size. A refused call throws std::invalid_argument and leaves
// every weight and all state as they were. Use an optimizer from one thread at a time.
class SALTUS_API Optimizer final {
 public:
  explicit Optimizer(const Config& config);
  Optimizer(Optimizer&&) noexcept;
  Optimizer& operator=(Optimizer&&) noexcept;
  ~Optimizer();

  // One step on each tensor, in place. It allocates nothing once the names are known.
  // Refused: another size than before, a name given twice, weights that overlap a gradient or
  // other weights, and a gradient that is not finite or is beyond 1e18.
  void Step(std::span<const TensorUpdate> tensors);
  void Step(std::initializer_list<TensorUpdate> tensors) {
    Step(std::span(tensors.begin(), tensors.size()));
  }
  void Update(std::string_view name, View<float> weights, View<const float> gradient) {
    Step({{name, weights, gradient}});
  }

 private:
  std::unique_ptr<internal::OptimizerCore> core_;
};

SALTUS_API std::unique_ptr<Optimizer> MakeOptimizer(const Config& config);

}  // namespace saltus

#endif  // SALTUS_OPTIMIZER_H_
