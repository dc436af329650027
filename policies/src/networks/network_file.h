#ifndef SALTUS_POLICIES_SRC_NETWORKS_NETWORK_FILE_H_
#define SALTUS_POLICIES_SRC_NETWORKS_NETWORK_FILE_H_

#include <vector>

#include "core/src/weights/safetensors.h"
#include "policies/src/networks/network.h"

namespace saltus::internal {

// A network in a safetensors file. docs/files.md describes the metadata.

Metadata DescribeNetwork(const Network& network);
Network ReadNetwork(const SafetensorsReader& file);
// Also of a file from another tool, whose outputs are the actions.
ActionScale ReadActionScale(const SafetensorsReader& file);
std::vector<float> ReadFiniteWeights(SafetensorsReader& file, const Network& network);

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_NETWORKS_NETWORK_FILE_H_
