#ifndef SALTUS_RUN_SRC_PRIOR_PRIOR_H_
#define SALTUS_RUN_SRC_PRIOR_PRIOR_H_

#include <string>
#include <vector>

#include "core/src/ranking/trial.h"
#include "core/src/space/space.h"
#include "run/src/loop/launch.h"

namespace saltus::internal {

// The earlier evaluations that fit a new run. All its points are in that run's space.
struct Prior {
  struct Known {
    std::vector<double> point;
    Trial trial;  // It has a fitness, but may lack the output of a constraint.
  };

  std::vector<Known> known{};
  std::vector<double> queued{};  // The points that have no result, end to end.
  std::vector<std::string> notices{};
};

// From the config and the options. Rank 0 reads the files, and all ranks get the same.
Prior LoadPrior(const Launch& launch, const Space& space);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_PRIOR_PRIOR_H_
