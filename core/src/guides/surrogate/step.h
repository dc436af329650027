#ifndef SALTUS_CORE_SRC_GUIDES_SURROGATE_STEP_H_
#define SALTUS_CORE_SRC_GUIDES_SURROGATE_STEP_H_

#include <vector>

#include "core/src/guides/surrogate/model.h"
#include "core/src/products/spectrum.h"
#include "core/src/ranking/requirements.h"
#include "core/src/space/space.h"

namespace saltus::internal {

// The bounds of a space's places.
struct Box {
  explicit Box(const Space& space);
  Vector Clamped(Vector place) const;

  Vector low;
  Vector high;
};

// Models of the outputs, as a cost to lower and excesses to keep at or below 0.
struct Programme {
  Programme(const std::vector<Quadratic>& outputs, const Requirements& requirements);

  Quadratic cost;
  std::vector<Quadratic> excesses;
  std::vector<double> widths;  // As in Limit.
};

struct Step {
  Vector offset;
  Matrix hessian;    // Of the Lagrangian.
  double price = 0;  // The cost of moving every limit inward by an offset of 1.
};

// The best offset of at most this length, within the box. It stays inside each limit by `margin`
// times its own length. If the limits cannot be met so near, it goes toward them.
Step BestStep(const Programme& programme, const Frame& frame, const Box& box, double radius,
              double margin);

Matrix InverseOf(const Matrix& matrix);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_GUIDES_SURROGATE_STEP_H_
