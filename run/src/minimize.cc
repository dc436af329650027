// Minimize and Maximize.

#include <utility>

#include "run/src/loop/search_run.h"
#include "run/src/problems/function_evaluator.h"
#include "run/src/problems/point_problem.h"
#include "saltus/minimize.h"

namespace saltus {

int ThreadCount(const Config& config) {
  return internal::ThreadBudget(internal::Settings::Of(config).message.threads());
}

namespace internal {

template <class Real>
Result<Real> Optimize(bool maximize, const Objective<Real>& objective, std::vector<Real> start,
                      const Config& config, const RunOptions& options) {
  return Team::Together(options.ranks, [&](Team& team) {
    const Use use = maximize ? Use::kMaximize : Use::kMinimize;
    const Launch launch(config, use, options, team, start.size());
    const Layout layout = PointLayout(launch.config(), start.size());
    PointProblem problem(
        launch.config(), {layout, [&] { return Point(std::span<const Real>(start)); }},
        std::make_unique<FunctionEvaluator<Real>>(launch.config(), layout.size(), objective));
    Run run(launch, problem);
    const RunSummary summary = run.ToEnd();
    start.resize(layout.size());
    Result<Real> result{summary, std::vector<Real>(layout.size()), std::move(start)};
    run.CopyBest(std::span(result.best));
    run.search().CopyMean(std::span(result.mean));
    return result;
  });
}

template Result<float> Optimize(bool, const Objective<float>&, std::vector<float>, const Config&,
                                const RunOptions&);
template Result<double> Optimize(bool, const Objective<double>&, std::vector<double>, const Config&,
                                 const RunOptions&);

}  // namespace internal
}  // namespace saltus
