#include "core/src/products/spectrum.h"

#include <Eigen/Eigenvalues>

namespace saltus::internal {

Spectrum::Spectrum(const Eigen::MatrixXd& symmetric) {
  FixEigensBlocks();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(symmetric);
  values = solver.eigenvalues();
  vectors = solver.eigenvectors();
}

}  // namespace saltus::internal
