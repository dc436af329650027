#include "federation/src/federated_run.h"

#include <algorithm>
#include <cmath>

#include "policies/src/networks/normalizer.h"
#include "run/src/folder/run_folder.h"
#include "run/src/loop/run_loop.h"

namespace saltus {
namespace internal {
namespace {

Layout StackedLayout(const TensorSet& tensors, std::size_t clients) {
  std::vector<TensorShape> shapes = tensors.Shapes();
  for (TensorShape& tensor : shapes)
    tensor.shape.insert(tensor.shape.begin(), static_cast<std::int64_t>(clients));
  return Layout(shapes);
}

// Calls move(client, own, stacked, size) for each tensor of each client, with its two offsets.
template <class Move>
void ForEachStacked(const TensorSet& tensors, std::size_t clients, Move move) {
  std::size_t own = 0;
  for (const Layout::Tensor& tensor : tensors.tensors) {
    for (std::size_t client = 0; client < clients; ++client)
      move(client, own, own * clients + client * tensor.size, tensor.size);
    own += tensor.size;
  }
}

void WritePrivateWeights(const std::filesystem::path& path, const Federation& federation,
                         const Metadata& metadata) {
  const auto& weights = federation.private_weights();
  const Layout layout = StackedLayout(federation.private_tensors(), weights.size());
  std::vector<float> stacked(layout.size());
  ForEachStacked(federation.private_tensors(), weights.size(),
                 [&](std::size_t client, std::size_t own, std::size_t place, std::size_t size) {
                   std::copy_n(&weights[client][own], size, &stacked[place]);
                 });
  WriteSafetensors(path, layout, stacked, metadata);
}

}  // namespace

std::vector<std::vector<float>> ReadPrivateWeights(SafetensorsReader& file,
                                                   const TensorSet& tensors, std::size_t clients) {
  const std::vector<float> stacked = file.Read(StackedLayout(tensors, clients));
  std::vector<std::vector<float>> weights(clients, std::vector<float>(tensors.size));
  ForEachStacked(tensors, clients,
                 [&](std::size_t client, std::size_t own, std::size_t place, std::size_t size) {
                   std::copy_n(&stacked[place], size, &weights[client][own]);
                 });
  return weights;
}

FederationResult RunFederation(
    Federation& federation, const Launch& launch, const Metadata& clients_metadata,
    FunctionRef<void(const std::filesystem::path&, std::span<const float>)> write) {
  const RunSummary summary = RunLoop(federation, launch, [&](const std::filesystem::path& folder) {
    if (federation.private_tensors().size > 0)
      WritePrivateWeights(folder / kClientsFile, federation, clients_metadata);
    write(folder / kWeightsFile, federation.weights());
    write(folder / kBestFile, federation.best_weights());
  });
  const auto copy = [](std::span<const float> values) {
    return std::vector<float>(values.begin(), values.end());
  };
  FederationResult result{summary, copy(federation.weights()), copy(federation.best_weights()),
                          federation.private_weights(), federation.normalizer()};
  if (summary.stop_reason == StopReason::kInterrupted) return result;
  const double tested = federation.report().test_mean;
  result.test_fitness = std::isnan(tested) ? federation.Test().mean : tested;
  return result;
}

}  // namespace internal

FederationResult Federate(const std::vector<std::shared_ptr<Client>>& clients, const Layout& layout,
                          View<const float> start, const Config& config,
                          const RunOptions& options) {
  return internal::Team::Together(options.ranks, [&](internal::Team& team) {
    const internal::Launch launch(config, internal::Use::kFederate, options, team);
    internal::Federation federation(launch, clients, layout, start, 0);
    return RunFederation(federation, launch, {},
                         [&](const std::filesystem::path& path, std::span<const float> weights) {
                           internal::WriteSafetensors(
                               path, layout, weights, {},
                               internal::NormalizerTensors(federation.normalizer()));
                         });
  });
}

}  // namespace saltus
