#ifndef SALTUS_MINIMIZE_H_
#define SALTUS_MINIMIZE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "saltus/api.h"
#include "saltus/config.h"
#include "saltus/run.h"
#include "saltus/ticket.h"

namespace saltus {

// An objective's optional second argument.
struct Context {
  // From 0 to ThreadCount(config) - 1. No two calls with the same worker run at once.
  int worker = 0;
  // For a noisy objective. It differs for each evaluation, and follows from the config's seed.
  std::uint64_t seed = 0;
  Ticket ticket;  // {-1, 0} for the start, where that is evaluated.
};

// The most threads that a run with this config uses.
SALTUS_API int ThreadCount(const Config& config);

template <class Real>
struct Result : RunSummary {
  // The point that gave best_fitness, or the start if there is none. With constraints it is the
  // best feasible point, or if there is none the least infeasible.
  std::vector<Real> best;
  // Where the search ended. It is a front's most balanced member, and an archive's best.
  std::vector<Real> mean;
};

namespace internal {

template <class Real>
using Objective = std::function<double(std::span<const Real>, const Context&)>;
using SeveralOutputs = std::variant<std::vector<double>, Outputs>;
template <class Real>
using ObjectiveWithOutputs = std::function<SeveralOutputs(std::span<const Real>, const Context&)>;

// One of the two objectives is empty.
template <class Real>
SALTUS_API Result<Real> Optimize(bool maximize, const Objective<Real>& objective,
                                 const ObjectiveWithOutputs<Real>& with_outputs,
                                 std::vector<Real> start, const Config& config,
                                 const RunOptions& options);

// What an objective returned, as a double or as SeveralOutputs.
template <class Returned>
auto Plain(Returned&& returned) {
  if constexpr (std::is_convertible_v<Returned, double>) {
    return static_cast<double>(std::forward<Returned>(returned));
  } else if constexpr (requires { returned.begin()->second; }) {
    return SeveralOutputs(Outputs(returned.begin(), returned.end()));
  } else {
    return SeveralOutputs(std::vector<double>(BoundValues(returned)));
  }
}

// For an objective that takes a vector like the start.
template <class Function, class Start, class Real>
auto CallWithCopy(Function& function, const Start& start, std::span<const Real> x,
                  [[maybe_unused]] const Context& context) {
  auto point = [&] {
    if constexpr (requires { start.eval(); }) {
      return start.eval();  // An Eigen expression cannot be written to.
    } else {
      return start;
    }
  }();
  point.resize(static_cast<decltype(point.size())>(x.size()));
  std::copy(x.begin(), x.end(), point.data());
  if constexpr (std::is_invocable_v<Function&, decltype(point)&, const Context&>) {
    return Plain(function(point, context));
  } else {
    static_assert(
        std::is_invocable_v<Function&, decltype(point)&>,
        "the objective must take a vector like the start, or a std::span of const values");
    return Plain(function(point));
  }
}

template <class Function, class Start>
auto AdaptAndOptimize(bool maximize, Function& function, const Start& start, const Config& config,
                      const RunOptions& options) {
  using Real = std::remove_cvref_t<decltype(start[0])>;
  static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>,
                "the start must be a vector of float or of double");
  std::vector<Real> values(static_cast<std::size_t>(start.size()));
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = start[static_cast<decltype(start.size())>(i)];
  }
  const auto objective = [&](std::span<const Real> x, [[maybe_unused]] const Context& context) {
    if constexpr (std::is_invocable_v<Function&, std::span<const Real>, const Context&>) {
      return Plain(function(x, context));
    } else if constexpr (std::is_invocable_v<Function&, std::span<const Real>>) {
      return Plain(function(x));
    } else {
      return CallWithCopy(function, start, x, context);
    }
  };
  if constexpr (std::is_same_v<decltype(objective({}, {})), double>) {
    return Optimize<Real>(maximize, objective, nullptr, std::move(values), config, options);
  } else {
    return Optimize<Real>(maximize, nullptr, objective, std::move(values), config, options);
  }
}

}  // namespace internal

// Searches from `start`, a std::vector or an Eigen vector of float or double, and returns a Result
// of that type. The objective takes a std::span of it, or a vector like the start, and perhaps a
// Context. It returns a number, or a std::array or std::vector with the config's objectives,
// constraints and descriptors in that order, or Outputs by name. It runs on several threads at
// once. NaN or an infinity counts as a failed evaluation. An exception ends the run and reaches the
// caller; of several in one generation, the lowest member's does. An empty start stands for that of
// the config's variables.
template <class Function, class Start>
auto Minimize(Function&& objective, const Start& start, const Config& config = {},
              const RunOptions& options = {}) {
  return internal::AdaptAndOptimize(false, objective, start, config, options);
}

template <class Function, class Start>
auto Maximize(Function&& objective, const Start& start, const Config& config = {},
              const RunOptions& options = {}) {
  return internal::AdaptAndOptimize(true, objective, start, config, options);
}

}  // namespace saltus

#endif  // SALTUS_MINIMIZE_H_
