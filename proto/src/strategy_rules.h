#ifndef SALTUS_PROTO_SRC_STRATEGY_VALUES_H_
#define SALTUS_PROTO_SRC_STRATEGY_VALUES_H_

#include <cstddef>

#include "proto/src/settings.h"

// The rules and defaults of the strategies that the schema cannot declare.
namespace saltus::internal {

inline bool HasStrategy(const pb::Config& config) {
  return config.strategy_case() != pb::Config::STRATEGY_NOT_SET;
}

// The sigma of whichever strategy it has.
double FirstSigma(const pb::Config& config);

void ValidateStrategy(const Settings& settings);

// For a function or a command of this dimension, or with 0 for anything else.
void ChooseStrategy(pb::Config& config, std::size_t dimension);

// The population, and what follows from it. `dimension` is 0 for a network.
void CompleteStrategy(pb::Config& config, std::size_t dimension);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_STRATEGY_VALUES_H_
