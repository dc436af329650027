#ifndef SALTUS_RUN_SRC_WEIGHTLESS_WEIGHTLESS_STEPPER_H_
#define SALTUS_RUN_SRC_WEIGHTLESS_WEIGHTLESS_STEPPER_H_

#include <functional>
#include <optional>
#include <vector>

#include "core/src/engine/ledger.h"
#include "run/src/loop/launch.h"
#include "run/src/loop/stepper.h"
#include "run/src/weightless/log_files.h"
#include "run/src/weightless/merits.h"
#include "run/src/weightless/steps.h"

namespace saltus::internal {

// A search without weights, as the run loop sees it. Its state is the merits of every generation,
// so it can be saved whatever has become of the keeper's weights.
class WeightlessStepper final : public Stepper {
 public:
  // The launch and the plan outlive it.
  WeightlessStepper(const Launch& launch, const PlanState& plan, std::function<TestScore()> test);

  // Before the loop begins.
  void SetKeeper(WeightKeeper keeper);
  // Before each step.
  void Tell(Merits merits) { merits_ = std::move(merits); }
  // After each checkpoint.
  void Tidy(const std::filesystem::path& folder) const;

  void Start() override;
  bool Step(const std::atomic<bool>& interrupt) override;
  const Report& report() const override { return ledger_.report(); }
  bool CanSave() const override { return started_; }
  void Save(const std::filesystem::path& path) const override;
  void Load(const std::filesystem::path& path) override;

 private:
  void Replay(const SavedLog& saved);
  bool TryStep(std::span<const double> merits);
  void Count(const Merits& merits);
  void SnapshotIfDue();
  void TestIfDue();
  bool keeps_files() const { return launch_.team.leads() && !launch_.options.folder.empty(); }

  const Launch& launch_;
  const PlanState& plan_;
  std::function<TestScore()> test_;
  WeightKeeper keeper_;
  Ledger ledger_;
  Steps steps_;
  std::optional<SavedLog> loaded_;
  std::optional<Merits> merits_;
  bool started_ = false;
  std::int64_t steps_taken_ = 0;
  std::uint32_t log_checksum_ = 0;
  std::optional<pb::WeightlessRecord::Snapshot> snapshot_;
  mutable std::vector<double> unsaved_;  // The merits since the last checkpoint.
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_WEIGHTLESS_WEIGHTLESS_STEPPER_H_
