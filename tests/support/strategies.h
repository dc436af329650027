#ifndef SALTUS_TESTS_SUPPORT_STRATEGIES_H_
#define SALTUS_TESTS_SUPPORT_STRATEGIES_H_

#include <algorithm>
#include <string>
#include <vector>

#include "saltus_private/config.pb.h"

namespace saltus::test {

// A config for the main variants of the strategies, and for each strategy in the schema.
inline const std::vector<std::string> kEveryStrategy = [] {
  std::vector<std::string> configs = {
      "open_es { mirrored: false }",     "open_es { shaping: Z_SCORE }",
      "open_es { shaping: NONE }",       "open_es { low_rank: 2 }",
      "cma_es { covariance: DIAGONAL }", "cma_es { covariance: LIMITED }",
  };
  const auto& strategies = *pb::Config::descriptor()->FindOneofByName("strategy");
  for (int i = 0; i < strategies.field_count(); ++i)
    configs.push_back(std::string(strategies.field(i)->name()) + " {}");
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
  return std::ranges::count(kEveryStrategy, strategy) > 0;
}

inline bool IsNoisy(const std::string& strategy) {
  return strategy.find("noisy") != std::string::npos;
}

}  // namespace saltus::test

#endif  // SALTUS_TESTS_SUPPORT_STRATEGIES_H_
