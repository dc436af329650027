#ifndef SALTUS_CORE_SRC_STRATEGIES_CMA_CMA_ES_H_
#define SALTUS_CORE_SRC_STRATEGIES_CMA_CMA_ES_H_

#include <vector>

#include "core/src/strategies/cma/gaussian.h"
#include "core/src/strategies/cma/history.h"
#include "core/src/strategies/cma/restarts.h"
#include "core/src/strategies/strategy.h"

namespace saltus::internal {

// The covariance matrix adaptation evolution strategy: runs of a Gaussian, each until a criterion
// ends it. Every rank makes the whole update, to the same bits.
class CmaEs final : public Strategy {
 public:
  CmaEs(const Settings& settings, const Space& space, ConstValues start);
  static double Bytes(const pb::Config& config, std::size_t dimension);

  void Sample(Ticket first, std::span<const Values> candidates) const override;
  ConstValues MeanAt(std::int64_t /*generation*/) const override { return gaussian_.mean(); }
  std::size_t population() const override { return gaussian_.population(); }
  double SigmaAt(std::int64_t /*generation*/) const override { return gaussian_.sigma(); }
  std::int64_t restarts() const override { return restarts_.count(); }
  Ending Update(std::int64_t generation, std::span<const Scored> results) override;
  void Save(ArchiveWriter& archive) const override;
  void Load(ArchiveReader& archive, std::int64_t generation) override;

 private:
  // Returns whether the run goes on, and otherwise sets `criterion` unless it just gives way.
  bool Learn(std::span<const Scored> results, Ending& criterion);
  Ending JudgeFitness() const;
  void Restart(std::int64_t generation);
  void Draw(std::int64_t generation);

  const pb::Config& config_;
  const Space& space_;
  std::vector<double> start_;
  Gaussian gaussian_;
  FitnessHistory history_;
  Restarts restarts_;
  double scale_ = 0;  // The first gap between a generation's best and its median.
  double best_ = -std::numeric_limits<double>::infinity();  // Of this run.
  double earlier_best_ = best_;
  std::int64_t flat_streak_ = 0;
  std::vector<Ranked> ranking_;  // Scratch.
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_CMA_CMA_ES_H_
