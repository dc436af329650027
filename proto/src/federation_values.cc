#include "proto/src/federation_values.h"

#include "proto/src/complete.h"
#include "proto/src/optimizer_values.h"
#include "proto/src/validate.h"

namespace saltus::internal {
namespace {

constexpr std::int64_t kTableClients = 10;
constexpr double kClientRate = 0.1;

bool SendsGradients(const pb::Config& config) {
  return config.federation().aggregation() == pb::FederationConfig::GRADIENT;
}

// What the server holds still, a client must not train either.
void CopyFreezing(const pb::OptimizerConfig& server, pb::OptimizerConfig& client) {
  if (!FreezesAny(server)) return;
  client.set_frozen(server.frozen());
  for (const pb::OptimizerConfig& entry : server.parameter()) {
    if (!entry.has_frozen()) continue;
    pb::OptimizerConfig& copy = *client.add_parameter();
    copy.set_name(entry.name());
    copy.set_frozen(entry.frozen());
  }
}

}  // namespace

void ValidateFederation(const Settings& settings) {
  const pb::Config& config = settings.message;
  if (!config.has_federation()) return;
  const pb::FederationConfig& federation = config.federation();

  settings.RejectIf(
      config.has_task() && !config.task().has_dataset(), "federation",
      "needs task.dataset; for other work, call saltus::Federate with clients of your own");
  settings.RejectIf(config.task().dataset().has_test_every(), "task.dataset.test_every",
                    "has no effect in a federation; use federation.test_every");
  settings.RejectIf(config.has_population() && !HasStrategy(config), "population",
                    "has no effect: without a strategy, clients train by exact gradients");
  settings.RejectIf(config.stop().flat_generations() != 0, "stop.flat_generations",
                    "has no effect in a federation");
  if (federation.has_clients() && federation.per_round() > federation.clients()) {
    settings.Reject("federation.per_round", std::to_string(federation.per_round()),
                    "must be at most the " + std::to_string(federation.clients()) + " clients");
  }
  if (SendsGradients(config)) {
    constexpr std::string_view kNoSteps =
        "has no effect with GRADIENT, in which only the server steps; leave it out, or use FED_AVG";
    settings.RejectIf(federation.local_steps() != 1, "federation.local_steps", kNoSteps);
    settings.RejectIf(federation.has_client_optimizer(), "federation.client_optimizer", kNoSteps);
    settings.RejectIf(!federation.private_tensors().empty(), "federation.private_tensors",
                      kNoSteps);
  }
  settings.RejectIf(
      FreezesAny(federation.client_optimizer()), "federation.client_optimizer",
      "cannot freeze a tensor; set `frozen` in `optimizer`, which holds for clients too");
  ValidateOptimizer(WithClientOptimizer(settings));
}

void CompleteFederation(pb::Config& config) {
  pb::FederationConfig& federation = *config.mutable_federation();
  DefaultToSgd(*config.mutable_optimizer(), 1);
  if (!config.has_quorum()) config.set_quorum(0);
  if (config.task().has_dataset() && !federation.has_clients() && !federation.has_client_column())
    federation.set_clients(std::max(kTableClients, federation.per_round()));
  if (SendsGradients(config)) return;
  pb::OptimizerConfig& client = *federation.mutable_client_optimizer();
  if (!HasStrategy(config)) DefaultToSgd(client, kClientRate);
  DefaultForStrategy(config, client);
  CompleteOptimizer(client);
}

Settings WithClientOptimizer(const Settings& settings) {
  Settings client = settings;
  *client.message.mutable_optimizer() = settings.message.federation().client_optimizer();
  client.optimizer_path = "federation.client_optimizer";
  return client;
}

Settings ClientSettings(const Settings& settings) {
  Settings client = WithClientOptimizer(settings);
  pb::Config& config = client.message;
  // A step of this optimizer is the gradient itself.
  if (SendsGradients(config)) DefaultToSgd(*config.mutable_optimizer(), 1);
  CopyFreezing(settings.message.optimizer(), *config.mutable_optimizer());
  config.clear_stop();
  config.mutable_stop()->set_generations(config.federation().local_steps());
  config.set_threads(1);
  config.clear_federation();
  config.clear_task();
  config.clear_quorum();
  config.clear_start_weights();
  return Complete(std::move(client), Use::kOptimizer);
}

}  // namespace saltus::internal
