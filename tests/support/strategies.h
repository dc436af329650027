#ifndef SALTUS_TESTS_SUPPORT_STRATEGIES_H_
#define SALTUS_TESTS_SUPPORT_STRATEGIES_H_

#include <string>
#include <vector>

namespace saltus::test {

// A config for each strategy and each of its main variants. A new strategy joins every suite here.
inline const std::vector<std::string> kEveryStrategy = {
    "open_es {}",
    "open_es { mirrored: false }",
    "open_es { shaping: Z_SCORE }",
    "open_es { shaping: NONE }",
    "open_es { low_rank: 2 }",
    "ars {}",
    "pgpe {}",
    "snes {}",
    "cma_es {}",
    "cma_es { covariance: DIAGONAL }",
};

}  // namespace saltus::test

#endif  // SALTUS_TESTS_SUPPORT_STRATEGIES_H_
