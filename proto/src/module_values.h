#ifndef SALTUS_PROTO_SRC_MODULE_VALUES_H_
#define SALTUS_PROTO_SRC_MODULE_VALUES_H_

#include <cstddef>
#include <string>

#include "proto/src/settings.h"

// The defaults and rules of a search whose weights its caller holds.
namespace saltus::internal {

struct ModuleFacts {
  std::size_t values = 0;
  double typical_size = 0;  // 0 if it is not known.
  bool has_test = false;
  bool sets_test_period = false;  // In the caller's own config, and not in a resumed run's.
};

// The defaults that follow from the caller's model. Call it before Complete. Returns what the user
// should hear of them, which is mostly nothing.
std::string DefaultForModule(Settings& settings, const ModuleFacts& facts);

// Refuses what a complete config asks for and such a search cannot do.
void RequireFitForModule(const Settings& settings);

// Refuses what only such a search can do.
void RefuseModuleSettings(const Settings& settings);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_MODULE_VALUES_H_
