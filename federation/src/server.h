#ifndef SALTUS_FEDERATION_SRC_SERVER_H_
#define SALTUS_FEDERATION_SRC_SERVER_H_

#include <string>

#include "core/src/strategies/descent.h"
#include "federation/src/tensor_split.h"
#include "saltus/aggregator.h"

namespace saltus::internal {

// The inside of an Aggregator, which a federated run drives too.
class Server {
 public:
  // `settings` is complete, and its start_weights replace `start`. If Load is to follow, neither is
  // read.
  Server(Settings settings, Layout layout, std::span<const float> start, bool will_load);

  // The memory that a server needs, with `other_bytes`. Refuses one that does not fit.
  static double RequireFits(const Settings& settings, const Layout& layout, double other_bytes);

  // As in Aggregator.
  bool Add(std::span<const float> values, std::int64_t samples);
  void AddFailure(std::string fault);
  RoundSummary Update();
  // Forgets the round so far.
  void Discard();

  void Save(CheckpointWriter& checkpoint) const;
  void Load(CheckpointReader& checkpoint);

  const Settings& settings() const { return settings_; }
  const Layout& layout() const { return layout_; }
  const TensorSplit& split() const { return split_; }
  std::span<const float> weights() const { return weights_; }
  const std::string& last_fault() const { return last_fault_; }

 private:
  std::string FaultOf(std::span<const float> values, std::int64_t samples) const;

  Settings settings_;
  Layout layout_;
  TensorSplit split_;
  Layout shared_layout_;
  std::vector<float> weights_;
  Descent descent_;            // Of the shared tensors.
  AlignedArray<double> sums_;  // Of this round's answers, as a gradient.
  RoundSummary round_;
  std::string last_fault_;
};

}  // namespace saltus::internal

#endif  // SALTUS_FEDERATION_SRC_SERVER_H_
