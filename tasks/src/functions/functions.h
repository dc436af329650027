#ifndef SALTUS_TASKS_SRC_FUNCTIONS_FUNCTIONS_H_
#define SALTUS_TASKS_SRC_FUNCTIONS_FUNCTIONS_H_

#include <cstddef>
#include <vector>

#include "base/src/values.h"

// The standard test functions, summed in double, with the same bits on every target with FMA.
namespace saltus::internal {

// The sum of x[i]^2.
double Sphere(ConstValues x);

// The sum of 100 (x[i + 1] - x[i]^2)^2 + (1 - x[i])^2. In dimension 1, (1 - x)^2.
double Rosenbrock(ConstValues x);

// The sum of x[i]^2 + 10 (1 - cos(2 pi x[i])).
double Rastrigin(ConstValues x);

// The sum of 10^(6 i / (n - 1)) x[i]^2, for i from 0.
class Ellipsoid {
 public:
  explicit Ellipsoid(std::size_t dimension);
  double operator()(ConstValues x) const;

 private:
  std::vector<double> scales_;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_FUNCTIONS_FUNCTIONS_H_
