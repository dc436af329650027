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
Result<Real> Optimize(bool maximize, const Objective<Real>& objective,
                      const ObjectiveWithOutputs<Real>& with_outputs, std::vector<Real> start,
                      const Config& config, const RunOptions& options) {
  return Team::Together(options.ranks, [&](Team& team) {
    const Use use = maximize ? Use::kMaximize : Use::kMinimize;
    const Launch launch(config, use, options, team, start.size());
    const Layout layout = PointLayout(launch.config(), start.size());
    launch.settings.RejectIf(
        objective && OutputNames(launch.config()).size() > 1,
        launch.config().constraint().empty() ? FirstOutputField(launch.config()) : "constraint",
        "needs an objective that returns a std::array, a std::vector or saltus::Outputs");
    const auto attempt = [&, names = OutputNames(launch.config())](std::span<const Real> point,
                                                                   const Context& context) {
      return std::visit([&](auto given) { return TrialOf(names, std::move(given)); },
                        with_outputs(point, context));
    };
    using Scorer = FunctionEvaluator<Real>;
    Problem::Facts facts{layout, [&] { return Point(std::span<const Real>(start)); }};
    facts.gives_trials = !objective;
    PointProblem problem(
        launch.config(), std::move(facts),
        std::make_unique<Scorer>(launch.config(), layout.size(), objective,
                                 objective ? typename Scorer::Attempt() : attempt));
    Run run(launch, problem);
    const RunSummary summary = run.ToEnd();
    start.resize(layout.size());
    Result<Real> result{summary, std::vector<Real>(layout.size()), std::move(start)};
    run.CopyBest(std::span(result.best));
    run.search().CopyMean(std::span(result.mean));
    return result;
  });
}

template Result<float> Optimize(bool, const Objective<float>&, const ObjectiveWithOutputs<float>&,
                                std::vector<float>, const Config&, const RunOptions&);
template Result<double> Optimize(bool, const Objective<double>&,
                                 const ObjectiveWithOutputs<double>&, std::vector<double>,
                                 const Config&, const RunOptions&);

}  // namespace internal
}  // namespace saltus
