#include "tasks/src/table/table_client.h"

#include <algorithm>

#include "base/src/errors.h"
#include "base/src/narrow.h"
#include "core/src/run/generation_stepper.h"
#include "core/src/strategies/descent.h"
#include "optimizers/src/optimizer_core.h"
#include "proto/src/federation_values.h"
#include "proto/src/validate.h"
#include "tasks/src/table/table_evaluator.h"

namespace saltus::internal {

TableClient::TableClient(const pb::Config& config, const Dataset& dataset, std::size_t shard)
    : config_(config),
      model_(dataset.model),
      rows_(dataset.shards[shard].training),
      test_rows_(dataset.TestRows(shard)) {}

double TableClient::Check(const Settings& settings, const Dataset& dataset,
                          std::span<const float> start) {
  const Settings client = ClientSettings(settings);
  const Network& network = dataset.model.network;
  const double bytes =
      Search::RequireFits(client, network.layout(), TableEvaluator::Bytes(client.message, network));
  if (HasStrategy(settings.message)) {
    const Search search(client, network.layout(), start);
  } else {
    const Descent descent(client, network.layout(), start, 0, Team::Alone());
  }
  return bytes;
}

bool TableClient::SendsGradients() const {
  return config_.federation().aggregation() == pb::FederationConfig::GRADIENT;
}

Answer TableClient::Train(std::span<const float> weights, const Round& round) {
  return HasStrategy(config_) ? Evolve(weights, round) : Descend(weights, round);
}

Answer TableClient::Evolve(std::span<const float> weights, const Round& round) const {
  Search search(Settings::Of(round.config), model_.network.layout(), weights);
  TableEvaluator evaluator(search.config(), config_.task().dataset(), model_, rows_, nullptr);
  GenerationStepper stepper(search, evaluator);
  const std::atomic<bool> never = false;
  while (search.report().stop_reason == StopReason::kNone) stepper.Step(never);
  if (const StopReason reason = search.report().stop_reason;
      reason == StopReason::kDiverged || reason == StopReason::kFailed)
    throw std::runtime_error(fmt::format("its search stopped as {}", ToString(reason)));
  Answer answer{
      {search.mean().begin(), search.mean().end()}, Samples(), search.report().fitness_mean};
  for (std::size_t i = 0; SendsGradients() && i < weights.size(); ++i) {
    answer.values[i] = Narrowed((static_cast<double>(weights[i]) - answer.values[i]) *
                                static_cast<double>(Samples()));
  }
  return answer;
}

Answer TableClient::Descend(std::span<const float> weights, const Round& round) const {
  const pb::DatasetConfig& table = config_.task().dataset();
  Answer answer{{weights.begin(), weights.end()}, Samples()};
  Scorer scorer(model_, table.metric());
  Batches batches(rows_, table.batch_size());
  std::vector<double> sum(weights.size());
  // Writes the batch's mean gradient times `scale`.
  const auto differentiate = [&](std::int64_t step, double scale, std::span<float> gradient) {
    batches.Draw(round.seed, step);
    answer.fitness = scorer.Differentiate(answer.values, batches.current(), sum);
    scale /= static_cast<double>(batches.current().size());
    std::transform(sum.begin(), sum.end(), gradient.begin(),
                   [&](double value) { return Narrowed(value * scale); });
  };
  if (SendsGradients()) {
    differentiate(0, static_cast<double>(Samples()), answer.values);
    return answer;
  }
  OptimizerCore optimizer(Settings::Of(round.config));
  std::vector<float> gradient(weights.size());
  std::vector<TensorUpdate> updates;
  for (const Layout::Tensor& tensor : model_.network.layout().tensors()) {
    updates.push_back({tensor.name,
                       {&answer.values[tensor.offset], tensor.size},
                       {&gradient[tensor.offset], tensor.size}});
  }
  for (std::int64_t step = 0; step < round.local_steps; ++step) {
    differentiate(step, 1, gradient);
    optimizer.Step(updates);
  }
  return answer;
}

ClientScore TableClient::Test(std::span<const float> weights) {
  if (test_rows_.size() == 0) return {};
  return {Scorer(model_, config_.task().dataset().metric()).Score(weights, test_rows_),
          static_cast<std::int64_t>(test_rows_.size())};
}

}  // namespace saltus::internal
