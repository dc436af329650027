#ifndef SALTUS_MOMENTS_H_
#define SALTUS_MOMENTS_H_

#include <cstdint>
#include <vector>

#include "saltus/api.h"
#include "saltus/view.h"

namespace saltus {

// The mean and spread of each feature of some samples, in double. Moments of separate samples merge
// into those of all. A size other than that of the first sample is refused.
struct SALTUS_API Moments {
  void Add(View<const float> sample);
  void Add(View<const double> sample);
  void Merge(const Moments& other);

  // The standard deviation of each feature, or 1 for one that never varied.
  std::vector<double> Scale() const;

  std::int64_t count = 0;
  std::vector<double> mean{};
  std::vector<double> squares{};  // The sum of the squared distances from the mean.
};

}  // namespace saltus

#endif  // SALTUS_MOMENTS_H_
