#ifndef SALTUS_PROTO_SRC_FEDERATION_VALUES_H_
#define SALTUS_PROTO_SRC_FEDERATION_VALUES_H_

#include "proto/src/settings.h"

namespace saltus::internal {

// The federation block: its rules, its defaults, and what it means for one client.

// The part of Validate that concerns it.
void ValidateFederation(const Settings& settings);

// Fills in what the schema cannot declare: defaults that a federation changes.
void CompleteFederation(pb::Config& config);

// The settings with client_optimizer as their `optimizer`, which messages still call by its name.
Settings WithClientOptimizer(const Settings& settings);

// Round::config but for its seed, from complete settings.
Settings ClientSettings(const Settings& settings);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_FEDERATION_VALUES_H_
