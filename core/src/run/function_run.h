#ifndef SALTUS_CORE_SRC_RUN_FUNCTION_RUN_H_
#define SALTUS_CORE_SRC_RUN_FUNCTION_RUN_H_

#include <cstddef>
#include <vector>

#include "core/src/run/launch.h"
#include "saltus/minimize.h"

// Minimize and Maximize on a complete config. Real is float or double.
namespace saltus::internal {

// The memory that the run needs. Refuses one that does not fit.
template <class Real>
double RequireFunctionFits(const Settings& settings, const Layout& layout);

// An empty start stands for that of the config's variables.
template <class Real>
Result<Real> RunFunction(const Launch& launch, const Objective<Real>& objective,
                         std::vector<Real> start);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RUN_FUNCTION_RUN_H_
