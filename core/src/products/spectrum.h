#ifndef SALTUS_CORE_SRC_PRODUCTS_SPECTRUM_H_
#define SALTUS_CORE_SRC_PRODUCTS_SPECTRUM_H_

#include <Eigen/Core>

namespace saltus::internal {

// The eigenvalues of a symmetric matrix, from the lowest, and a column of `vectors` for each. Only
// the lower triangle is read.
struct Spectrum {
  explicit Spectrum(const Eigen::MatrixXd& symmetric);

  Eigen::VectorXd values;
  Eigen::MatrixXd vectors;
};

// Eigen's blocks, and so its rounding, would otherwise follow this processor's caches.
inline void FixEigensBlocks() {
  [[maybe_unused]] static const bool kFixed =
      (Eigen::setCpuCacheSizes(32 << 10, 512 << 10, 8 << 20), true);
}

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_PRODUCTS_SPECTRUM_H_
