#include "core/src/strategies/cma/rates.h"

#include <algorithm>
#include <cmath>

#include "base/src/portable_math.h"

namespace saltus::internal {

double ExpectedLength(double n) { return std::sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n)); }

CmaRates::CmaRates(const pb::CmaEsConfig& config, std::size_t dimension, std::size_t results)
    : weights(results) {
  const auto n = static_cast<double>(dimension);
  struct {
    double sum = 0;
    double squares = 0;
  } positive, negative;
  for (std::size_t i = 0; i < results; ++i) {
    weights[i] = Log(static_cast<double>(results + 1) / static_cast<double>(2 * (i + 1)));  // (49)
    auto& side = weights[i] > 0 ? positive : negative;
    side.sum += std::abs(weights[i]);
    side.squares += weights[i] * weights[i];
  }
  mu_eff = positive.sum * positive.sum / positive.squares;

  c_sigma = (mu_eff + 2) / (n + mu_eff + 5);  // (55)
  d_sigma = 1 + 2 * std::max(0.0, std::sqrt((mu_eff - 1) / (n + 1)) - 1) + c_sigma;
  c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n);  // (56)
  // A diagonal has fewer entries to learn (Ros and Hansen 2008), and so have a few directions.
  double haste = config.covariance() == pb::CmaEsConfig::DIAGONAL ? (n + 2) / 3 : 1;
  const bool limited = config.covariance() == pb::CmaEsConfig::LIMITED;
  if (limited) {
    haste = std::max((n + 2) / 5, 1.0);
    // A shorter path and less damping let sigma keep up with the faster covariance.
    c_sigma = std::max(c_sigma, std::min(static_cast<double>(results) / n, 0.3));
    d_sigma *= std::clamp(std::sqrt(100 / n), 0.5, 1.0);
  }
  c_1 = haste * 2 / ((n + 1.3) * (n + 1.3) + mu_eff);  // (57)
  c_mu = std::min(
      1 - c_1,
      haste * 2 * (0.25 + mu_eff + 1 / mu_eff - 2) / ((n + 2) * (n + 2) + mu_eff));  // (58)
  chi = ExpectedLength(n);

  const double mu_eff_negative = negative.sum * negative.sum / negative.squares;
  const double negative_sum = std::min({1 + c_1 / c_mu,                          // (50)
                                        1 + 2 * mu_eff_negative / (mu_eff + 2),  // (51)
                                        (1 - c_1 - c_mu) / (n * c_mu)});         // (52)
  for (double& weight : weights)                                                 // (53)
    weight *= weight > 0                    ? 1 / positive.sum
              : config.active() && !limited ? negative_sum / negative.sum
                                            : 0;
}

}  // namespace saltus::internal
