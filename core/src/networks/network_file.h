#ifndef SALTUS_CORE_SRC_NETWORKS_NETWORK_FILE_H_
#define SALTUS_CORE_SRC_NETWORKS_NETWORK_FILE_H_

#include <vector>

#include "core/src/networks/network.h"
#include "core/src/weights/safetensors.h"

namespace saltus::internal {

// A network in a safetensors file. docs/files.md describes the metadata.

Metadata DescribeNetwork(const Network& network);
Network ReadNetwork(const SafetensorsReader& file);
std::vector<float> ReadFiniteWeights(SafetensorsReader& file, const Network& network);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_NETWORKS_NETWORK_FILE_H_
