#include "core/src/run/function_run.h"

#include <utility>

#include "core/src/evaluators/function_evaluator.h"
#include "core/src/run/point_run.h"
#include "proto/src/complete.h"

namespace saltus {

int ThreadCount(const Config& config) {
  return internal::ThreadBudget(internal::Settings::Of(config).message.threads());
}

namespace internal {

template <class Real>
double RequireFunctionFits(const Settings& settings, const Layout& layout) {
  Journal::RequireFits(settings, layout);
  const double result_bytes = 2.0 * sizeof(Real) * static_cast<double>(layout.size());
  return Search::RequireFits(
      settings, layout,
      FunctionEvaluator<Real>::Bytes(settings.message, layout.size()) + result_bytes);
}

template <class Real>
Result<Real> RunFunction(const Launch& launch, const Objective<Real>& objective,
                         std::vector<Real> start) {
  const Layout layout = PointLayout(launch.config(), start.size());
  RequireFunctionFits<Real>(launch.settings, layout);
  PointRun run(launch, layout, std::span<const Real>(start));
  const Objective<Real> journaled = [&](std::span<const Real> x, const Context& context) {
    return run.Score(context, [&] { return std::optional(Trial{objective(x, context)}); });
  };
  FunctionEvaluator<Real> evaluator(launch.config(),
                                    run.journal() != nullptr ? journaled : objective);
  const RunSummary summary = run.Run(evaluator);
  start.resize(layout.size());
  Result<Real> result{summary, std::vector<Real>(layout.size()), std::move(start)};
  run.search().CopyBest(std::span(result.best));
  run.search().CopyMean(std::span(result.mean));
  return result;
}

template <class Real>
Result<Real> Optimize(bool maximize, const Objective<Real>& objective, std::vector<Real> start,
                      const Config& config, const RunOptions& options) {
  return Team::Together(options.ranks, [&](Team& team) {
    const Use use = maximize ? Use::kMaximize : Use::kMinimize;
    const Launch launch(Complete(Settings::Of(config), use, start.size()), options, team);
    return RunFunction(launch, objective, std::move(start));
  });
}

template double RequireFunctionFits<float>(const Settings&, const Layout&);
template double RequireFunctionFits<double>(const Settings&, const Layout&);
template Result<float> RunFunction(const Launch&, const Objective<float>&, std::vector<float>);
template Result<double> RunFunction(const Launch&, const Objective<double>&, std::vector<double>);
template Result<float> Optimize(bool, const Objective<float>&, std::vector<float>, const Config&,
                                const RunOptions&);
template Result<double> Optimize(bool, const Objective<double>&, std::vector<double>, const Config&,
                                 const RunOptions&);

}  // namespace internal
}  // namespace saltus
