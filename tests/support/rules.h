#ifndef SALTUS_TESTS_SUPPORT_RULES_H_
#define SALTUS_TESTS_SUPPORT_RULES_H_

#include <string>
#include <vector>

#include "saltus/saltus.h"

namespace saltus::test {

// An optimizer block for each rule and each variant that has other state. A new rule joins every
// suite here. "test_rule" is a user's: b <- decay b + h, and the direction is b / step^0.1.
inline const std::vector<std::string> kEveryRule = {
    "sgd {}",
    "sgd { momentum: 0.8 dampening: 0.1 }",
    "sgd { momentum: 0.8 nesterov: true } velocity_type: FLOAT16 velocity_scale: 64",
    "adam {}",
    "adam {} velocity_type: FLOAT16 schedule { warmup: 3 kind: COSINE steps: 900 factor: 0.5 }",
    "adamax {}",
    "lamb {}",
    "adagrad { momentum: 0.9 }",
    "rmsprop {}",
    "rmsprop { centered: true momentum: 0.5 }",
    "rmsprop { tensorflow: true }",
    "adadelta { epsilon: 0.5 }",
    "clip_up {}",
    "custom { name: 'test_rule' setting { name: 'decay' value: 0.7 } }",
};

using Floats = std::vector<float>;

inline Optimizer Make(const std::string& block, int threads = 1) {
  return Optimizer(
      ParseConfig("threads: " + std::to_string(threads) + " optimizer { " + block + " }"));
}

}  // namespace saltus::test

#endif  // SALTUS_TESTS_SUPPORT_RULES_H_
