#include "tasks/src/table/trained_model.h"

#include "federation/src/federated_run.h"
#include "policies/src/networks/network_file.h"

namespace saltus::internal {

TrainedModel::TrainedModel(const Settings& settings, const std::filesystem::path& path)
    : TrainedModel(settings, path, SafetensorsReader(path)) {}

TrainedModel::TrainedModel(const Settings& settings, const std::filesystem::path& path,
                           SafetensorsReader&& file)
    : model_(TableModel::Load(file)),
      weights_(ReadFiniteWeights(file, model_.network)),
      private_tensors_(TensorSplit(settings, model_.network.layout()).personal) {
  if (private_tensors_.size == 0) return;
  SafetensorsReader clients(path.parent_path() / kClientsFile);
  const pb::FederationConfig& federation = settings.message.federation();
  client_names_ = ReadNames(clients, "clients");
  client_keys_ = ReadKeys(clients, "client_keys", client_names_);
  private_weights_ =
      ReadPrivateWeights(clients, private_tensors_,
                         client_names_.empty() ? federation.clients() : client_names_.size());
}

std::vector<float> TrainedModel::WeightsOf(std::size_t client) const {
  std::vector<float> weights = weights_;
  if (client < clients()) private_tensors_.Insert(private_weights_[client], weights);
  return weights;
}

Metadata DescribeClients(const std::vector<std::string>& names,
                         const std::vector<std::string>& keys) {
  Metadata metadata = {{"clients", JoinNames(names)}};
  DescribeKeys(metadata, "client_keys", keys, names);
  return metadata;
}

}  // namespace saltus::internal
