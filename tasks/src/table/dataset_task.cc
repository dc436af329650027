#include <cmath>

#include "base/src/errors.h"
#include "base/src/threads.h"
#include "federation/src/federated_run.h"
#include "tasks/src/table/table_client.h"
#include "tasks/src/table/table_problem.h"
#include "tasks/src/table/trained_model.h"
#include "tasks/src/table/warm_start.h"
#include "tasks/src/task.h"

namespace saltus::internal {
namespace {

// FirstWeights has read them.
Launch WithoutStartWeights(Launch launch) {
  launch.settings.message.clear_start_weights();
  return launch;
}

class DatasetTask final : public Task {
 public:
  explicit DatasetTask(const Settings& settings)
      : settings_(settings), dataset_(Dataset::Load(settings)) {
    // The names go into the header of the file of private tensors.
    constexpr std::size_t kLongestNames = std::size_t{8} << 20;
    if (!config().federation().private_tensors().empty() && NamesBytes() > kLongestNames)
      settings.Reject("federation.private_tensors", "",
                      "allow clients whose names take at most 8 MiB together");
  }

  double Check(const Launch& launch) const override {
    if (!config().has_federation()) return Task::Check(launch) + dataset_.Bytes();
    const double bytes = RequireFederationFits() + dataset_.Bytes();
    const Launch own = WithoutStartWeights(launch);
    const Federation federation(own, MakeClients(), layout(), Start(own), 0);
    return bytes;
  }

  std::vector<std::string> Doubts() const override { return dataset_.notices; }

  TaskResult Train(const Launch& launch) const override {
    for (const std::string& notice : dataset_.notices) launch.Notify(notice);
    return config().has_federation() ? Federate(WithoutStartWeights(launch)) : Evolve(launch);
  }

  TestScore Test(const WeightsSource& weights, const TaskTest& /*options*/) const override {
    const TrainedModel trained(settings_, weights.path);
    const TableModel& model = trained.model();
    if (model.checksum != dataset_.model.checksum)
      Refuse("{} has changed since the run, so its held-out rows are not known",
             config().task().dataset().path());
    if (InputOffsets(model.categories) != InputOffsets(dataset_.model.categories))
      Refuse("{} was trained on other categories than this run's", weights.path.string());
    Scorer scorer(model, config().task().dataset().metric());
    TestScore score{.mean = 0};
    for (std::size_t shard = 0; shard < dataset_.shards.size(); ++shard) {
      const Rows& rows = dataset_.TestRows(shard);
      if (rows.size() == 0) continue;
      score.episodes += static_cast<std::int64_t>(rows.size());
      score.mean += static_cast<double>(rows.size()) * scorer.Score(trained.WeightsOf(shard), rows);
    }
    score.mean /= static_cast<double>(score.episodes);
    return score;
  }

 private:
  const pb::Config& config() const { return settings_.message; }
  const Layout& layout() const { return dataset_.model.network.layout(); }

  std::size_t NamesBytes() const {
    std::size_t bytes = 0;
    for (const auto& entry : DescribeClients(dataset_.clients, dataset_.client_keys))
      bytes += entry.second.size();
    return bytes;
  }

  std::vector<float> Start(const Launch& launch) const {
    if (launch.will_load) return {};
    std::vector<float> start = FirstWeights(
        settings_, dataset_.model, [&](const std::string& notice) { launch.Notify(notice); });
    if (config().has_start_weights() &&
        std::filesystem::exists(WeightsPath(config().start_weights()).parent_path() / kClientsFile))
      launch.Notify(
          "start_weights gives the global weights only, so private tensors start untrained");
    return start;
  }

  std::unique_ptr<Problem> MakeProblem(const Launch& launch) const override {
    return std::make_unique<TableProblem>(config(), config().task().dataset(), dataset_, 0,
                                          [this, &launch] { return Point(Start(launch)); });
  }

  double RequireFederationFits() const {
    Server::RequireFits(settings_, layout(), 0);  // Before a start is made.
    const double training =
        ThreadBudget(config().threads()) *
        TableClient::Check(settings_, dataset_,
                           dataset_.model.network.InitialWeights(config().seed()));
    return Federation::RequireFits(settings_, layout(), dataset_.shards.size(), training);
  }

  std::vector<std::shared_ptr<Client>> MakeClients() const {
    std::vector<std::shared_ptr<Client>> clients;
    clients.reserve(dataset_.shards.size());
    for (std::size_t shard = 0; shard < dataset_.shards.size(); ++shard)
      clients.push_back(std::make_shared<TableClient>(config(), dataset_, shard));
    return clients;
  }

  TaskResult Evolve(const Launch& launch) const {
    const std::unique_ptr<Problem> problem = MakeProblem(launch);
    Run run(launch, *problem);
    const RunSummary summary = run.ToEnd();
    return {summary, problem->Test(std::get<std::span<const float>>(run.standing().mean)).mean};
  }

  TaskResult Federate(const Launch& launch) const {
    RequireFederationFits();
    Federation federation(launch, MakeClients(), layout(), Start(launch), dataset_.checksum);
    const FederationResult result =
        RunFederation(federation, launch, DescribeClients(dataset_.clients, dataset_.client_keys),
                      [&](const std::filesystem::path& path, std::span<const float> weights) {
                        dataset_.model.Save(path, weights);
                      });
    return {result, result.test_fitness};
  }

  const Settings& settings_;
  Dataset dataset_;
};

}  // namespace

std::unique_ptr<Task> MakeDatasetTask(const Settings& settings) {
  return std::make_unique<DatasetTask>(settings);
}

}  // namespace saltus::internal
