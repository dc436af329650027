#include "tasks/src/table/table_client.h"

#include <algorithm>

#include "base/src/errors.h"
#include "base/src/narrow.h"
#include "core/src/strategies/descent.h"
#include "optimizers/src/optimizer_core.h"
#include "proto/src/federation_values.h"
#include "proto/src/validate.h"
#include "run/src/loop/search_run.h"
#include "tasks/src/table/table_problem.h"

namespace saltus::internal {

TableClient::TableClient(const pb::Config& config, const Dataset& dataset, std::size_t shard)
    : config_(config),
      dataset_(dataset),
      shard_(shard),
      model_(dataset.model),
      rows_(dataset.shards[shard].training),
      test_rows_(dataset.TestRows(shard)) {}

double TableClient::Check(const Settings& settings, const Dataset& dataset,
                          std::span<const float> start) {
  const RunOptions options;
  const Launch launch(ClientSettings(settings), options, Team::Alone());
  TableProblem problem(launch.config(), settings.message.task().dataset(), dataset, 0,
                       [&] { return Point(start); });
  if (HasStrategy(settings.message)) return Run(launch, problem).bytes();
  const Layout& layout = problem.facts().layout;
  const double bytes = Search::RequireFits(launch.settings, layout, problem.evaluator().Bytes());
  const Descent descent(launch.settings, layout, start, 0, Team::Alone());
  return bytes;
}

bool TableClient::SendsGradients() const {
  return config_.federation().aggregation() == pb::FederationConfig::GRADIENT;
}

Answer TableClient::Train(std::span<const float> weights, const Round& round) {
  return HasStrategy(config_) ? Evolve(weights, round) : Descend(weights, round);
}

Answer TableClient::Evolve(std::span<const float> weights, const Round& round) const {
  const RunOptions options;
  const Launch launch(Settings::Of(round.config), options, Team::Alone());
  TableProblem problem(launch.config(), config_.task().dataset(), dataset_, shard_,
                       [&] { return Point(weights); });
  Run run(launch, problem);
  if (const StopReason reason = run.ToEnd().stop_reason;
      reason == StopReason::kDiverged || reason == StopReason::kFailed)
    throw std::runtime_error(fmt::format("its search stopped as {}", ToString(reason)));
  Answer answer{std::vector<float>(weights.size()), Samples(), run.search().report().fitness_mean};
  run.search().CopyMean(std::span(answer.values));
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
