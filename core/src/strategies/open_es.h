#ifndef SALTUS_CORE_SRC_STRATEGIES_OPEN_ES_H_
#define SALTUS_CORE_SRC_STRATEGIES_OPEN_ES_H_

#include <vector>

#include "core/src/noise/stream.h"
#include "core/src/strategies/descent.h"
#include "core/src/strategies/strategy.h"

namespace saltus::internal {

// Salimans et al. (2017). Candidates are mean + sigma z, and the optimizer gets
// -sum(f z) / (N sigma) for shaped fitness f.
class OpenEs final : public Strategy {
 public:
  static constexpr double kBytesPerMember = 32;

  OpenEs(const Settings& settings, const Layout& layout, ConstValues start);

  void Sample(Ticket first, std::span<const Values> candidates) const override;
  StopReason Update(std::int64_t generation, std::span<const double> fitness) override;
  std::span<const float> mean() const override { return descent_.mean(); }
  double SigmaAt(std::int64_t generation) const override;

 private:
  // A mirrored pair shares the stream that has the pair's index as its member.
  Stream NoiseOf(Ticket ticket) const;
  // Samples one member, or the two of a mirrored pair.
  void SampleDraw(Ticket first, std::span<const Values> candidates) const;

  pb::OpenEsConfig config_;
  std::uint64_t seed_;
  Descent descent_;
  std::vector<double> shaped_;
  std::vector<float> draw_weights_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_OPEN_ES_H_
