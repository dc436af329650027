#ifndef SALTUS_FEDERATE_H_
#define SALTUS_FEDERATE_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "saltus/api.h"
#include "saltus/config.h"
#include "saltus/layout.h"
#include "saltus/moments.h"
#include "saltus/run.h"
#include "saltus/view.h"

namespace saltus {

// What a client is told when it is chosen.
struct Round {
  std::int64_t number = 0;  // From 0.
  std::int64_t client = 0;  // Its place in the list.
  std::int64_t local_steps = 1;
  // It differs for each client and round, and follows from the config's seed.
  std::uint64_t seed = 0;
  // For an Optimizer, an Engine or Minimize on the client: the run's strategy, client_optimizer as
  // its optimizer, local_steps as its generations, this seed and one thread.
  Config config{};
};

struct Answer {
  // The weights after training, or with GRADIENT the sum of the samples' gradients.
  std::vector<float> values{};
  std::int64_t samples = 0;
  double fitness = kNoValue;  // Such as the training loss. It is only reported.
};

struct ClientScore {
  double fitness = kNoValue;
  std::int64_t samples = 0;
};

// One holder of data. Different clients are called from several threads at once. For a run to
// repeat and resume exactly, an answer may depend only on the arguments and the client's data.
class Client {
 public:
  virtual ~Client() = default;

  // The samples that it trains on. A held-out client has none, and is only tested.
  virtual std::int64_t Samples() const = 0;

  // `weights` are the global ones, with this client's private tensors. If it throws, the client is
  // left out of the round and counted as a failure.
  virtual Answer Train(std::span<const float> weights, const Round& round) = 0;

  // The run's test score is the mean of these, weighted by their samples.
  virtual ClientScore Test(std::span<const float> /*weights*/) { return {}; }

  // Before the first round the moments of all clients are merged, and every client is given them.
  virtual Moments Describe() const { return {}; }
  virtual void Prepare(const Moments& /*all*/) {}
};

// `generations` counts rounds, `evaluations` calls to Train, and `failures` those left out.
struct FederationResult : RunSummary {
  // Private tensors keep their start in both.
  std::vector<float> weights;
  std::vector<float> best_weights;  // Those that tested best.
  // For each client its private tensors, end to end in the layout's order.
  std::vector<std::vector<float>> private_weights;
  Moments normalizer;
  // Of `weights`. NaN if no client gave a score, or after an interrupt.
  double test_fitness = kNoValue;
};

// Federated training by the config's `federation` block. Fitness is minimised unless its goal says
// otherwise. On several ranks every list has the same length, and is null where a client is not on
// that rank.
SALTUS_API FederationResult Federate(const std::vector<std::shared_ptr<Client>>& clients,
                                     const Layout& layout, View<const float> start,
                                     const Config& config = {}, const RunOptions& options = {});

}  // namespace saltus

#endif  // SALTUS_FEDERATE_H_
