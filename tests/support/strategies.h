#ifndef SALTUS_TESTS_SUPPORT_STRATEGIES_H_
#define SALTUS_TESTS_SUPPORT_STRATEGIES_H_

#include <string>
#include <vector>

#include "saltus_private/config.pb.h"

namespace saltus::test {

// A config for the main variants of the strategies, and for each strategy in the schema that takes
// a single output. collectors.h has the others.
inline const std::vector<std::string> kEveryStrategy = [] {
  std::vector<std::string> configs = {
      "open_es { mirrored: false }",     "open_es { shaping: Z_SCORE }",
      "open_es { shaping: NONE }",       "open_es { low_rank: 2 }",
      "cma_es { covariance: DIAGONAL }", "cma_es { covariance: LIMITED }",
      "open_es { noise: SIGNS }",
  };
  const auto& strategies = *pb::Config::GetDescriptor()->FindOneofByName("strategy");
  for (int i = 0; i < strategies.field_count(); ++i) {
    const std::string name(strategies.field(i)->name());
    if (name == "pareto" || name == "cma_mae") continue;
    configs.push_back(name +
                      (name == "custom_strategy" ? " { name: 'differential_evolution' }" : " {}"));
  }
  return configs;
}();

// The same with the modes that are only for a function or a command.
inline const std::vector<std::string> kEveryFunctionStrategy = [] {
  std::vector<std::string> configs = kEveryStrategy;
  configs.insert(configs.end(), {"cma_es { surrogate {} }", "cma_es { surrogate { round: 3 } }",
                                 "cma_es { noisy: true }"});
  return configs;
}();

inline bool TrainsNetworks(const std::string& strategy) {
  return strategy.find("surrogate") == std::string::npos &&
         strategy.find("noisy") == std::string::npos;
}

inline bool IsNoisy(const std::string& strategy) {
  return strategy.find("noisy") != std::string::npos;
}

}  // namespace saltus::test

#endif  // SALTUS_TESTS_SUPPORT_STRATEGIES_H_
