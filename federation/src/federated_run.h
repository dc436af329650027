#ifndef SALTUS_FEDERATION_SRC_FEDERATED_RUN_H_
#define SALTUS_FEDERATION_SRC_FEDERATED_RUN_H_

#include <filesystem>

#include "core/src/weights/safetensors.h"
#include "federation/src/federation.h"

namespace saltus::internal {

inline constexpr std::string_view kClientsFile = "clients.safetensors";

// Federate, once its federation is made. write(path, weights) writes the global weights. Private
// tensors go into kClientsFile, each with one more dimension in front for the client.
FederationResult RunFederation(
    Federation& federation, const Launch& launch, const Metadata& clients_metadata,
    FunctionRef<void(const std::filesystem::path&, std::span<const float>)> write);

// For each of its clients, the private tensors in a kClientsFile.
std::vector<std::vector<float>> ReadPrivateWeights(SafetensorsReader& file,
                                                   const TensorSet& tensors, std::size_t clients);

}  // namespace saltus::internal

#endif  // SALTUS_FEDERATION_SRC_FEDERATED_RUN_H_
