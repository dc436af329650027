#ifndef SALTUS_PROTO_SRC_CMA_RULES_H_
#define SALTUS_PROTO_SRC_CMA_RULES_H_

#include <cstddef>
#include <cstdint>

#include "proto/src/settings.h"

// The entries for cma_es in the table of strategy_rules.h.
namespace saltus::internal {

std::int64_t CmaEsPopulation(const pb::Config& config, std::size_t dimension);
void ValidateCmaEs(const Settings& settings);
void CompleteCmaEs(pb::Config& config, std::size_t dimension);
// Whether it is the default for a function or a command of this dimension.
bool SuitsCmaEs(const pb::Config& config, std::size_t dimension);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_CMA_RULES_H_
