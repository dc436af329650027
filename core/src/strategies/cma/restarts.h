#ifndef SALTUS_CORE_SRC_STRATEGIES_CMA_RESTARTS_H_
#define SALTUS_CORE_SRC_STRATEGIES_CMA_RESTARTS_H_

#include <cstddef>
#include <cstdint>

#include "core/src/noise/stream.h"
#include "proto/src/checkpoint.h"
#include "saltus_private/config.pb.h"

namespace saltus::internal {

// Plans the runs of IPOP (Auger and Hansen 2005), whose populations grow, and of BIPOP (Hansen
// 2009), which spends as much again on short runs with small populations and a small sigma.
class Restarts {
 public:
  struct Plan {
    std::size_t population;
    double sigma;
  };

  // The config outlives it.
  explicit Restarts(const pb::Config& config) : config_(config) {}
  static std::size_t LargestPopulation(const pb::Config& config);

  void Spend(std::size_t evaluations);
  // Whether another run may follow this one.
  bool Remain() const {
    return state_.small() || state_.large_runs() < config_.cma_es().max_restarts();
  }
  // Whether this is a short run that has had its share.
  bool Exhausted() const { return state_.small() && state_.spent() >= state_.last_large() / 2; }
  Plan Next(const Stream& chance);

  std::int64_t count() const { return state_.count(); }
  void Describe(pb::CmaRecord& record) const { *record.mutable_restarts() = state_; }
  void Load(const pb::CmaRecord& record, const CheckpointReader& checkpoint);

 private:
  const pb::Config& config_;
  pb::CmaRecord::Restarts state_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_CMA_RESTARTS_H_
