#ifndef SALTUS_FEDERATION_SRC_FEDERATION_H_
#define SALTUS_FEDERATION_SRC_FEDERATION_H_

#include <filesystem>
#include <vector>

#include "core/src/engine/ledger.h"
#include "federation/src/roster.h"
#include "federation/src/server.h"
#include "run/src/loop/stepper.h"

namespace saltus::internal {

// A federated round: chosen clients train, and the server steps. Every rank holds all the state.
class Federation final : public Stepper {
 public:
  // A resume is refused if `data_checksum` has changed.
  Federation(const Launch& launch, const std::vector<std::shared_ptr<Client>>& clients,
             const Layout& layout, std::span<const float> start, std::uint32_t data_checksum);

  // The memory that a federation needs, with `other_bytes`. Refuses one that does not fit.
  static double RequireFits(const Settings& settings, const Layout& layout, std::size_t clients,
                            double other_bytes);

  void Start() override;
  bool Step(const std::atomic<bool>& interrupt) override;
  const Report& report() const override { return ledger_.report(); }
  bool CanSave() const override { return !updating_; }
  void Save(const std::filesystem::path& path) const override;
  void Load(const std::filesystem::path& path) override;

  // The clients' test scores of the weights now. All ranks call it.
  TestScore Test();

  std::span<const float> weights() const { return server_.weights(); }
  std::span<const float> best_weights() const { return ledger_.BestTested(weights()); }
  const TensorSet& private_tensors() const { return server_.split().personal; }
  // For each client, its private tensors.
  const std::vector<std::vector<float>>& private_weights() const { return private_weights_; }
  const Moments& normalizer() const { return normalizer_; }

 private:
  std::vector<float> WeightsOf(std::size_t client) const;
  std::string Train(Client& client, std::size_t index) const;
  void MergeMoments();
  void Summarize(const RoundSummary& round, std::span<const ClientScore> scores);
  void TestIfDue();

  const Launch& launch_;
  std::uint32_t data_checksum_;
  Settings client_settings_;
  Roster roster_;
  Server server_;
  Ledger ledger_;
  Dealer training_;
  Dealer testing_;
  std::vector<std::vector<float>> private_weights_;
  Moments normalizer_;
  bool loaded_ = false;
  bool updating_ = false;
  int faults_told_ = 0;
};

}  // namespace saltus::internal

#endif  // SALTUS_FEDERATION_SRC_FEDERATION_H_
