#ifndef SALTUS_CORE_SRC_STRATEGIES_CMA_RATES_H_
#define SALTUS_CORE_SRC_STRATEGIES_CMA_RATES_H_

#include <cstddef>
#include <vector>

#include "saltus_private/config.pb.h"

namespace saltus::internal {

// Of a standard normal vector with n values.
double ExpectedLength(double n);

// The default weights and learning rates, with the names and equation numbers of Hansen's tutorial
// (arXiv 1604.00772, version 2).
struct CmaRates {
  // For so many results, at least 2.
  CmaRates(const pb::CmaEsConfig& config, std::size_t dimension, std::size_t results);

  std::vector<double> weights;  // From the best. The positive ones sum to 1.
  double mu_eff;
  double c_sigma;
  double d_sigma;
  double c_c;
  double c_1;
  double c_mu;
  double chi;  // The expected length of a standard normal vector.
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_CMA_RATES_H_
