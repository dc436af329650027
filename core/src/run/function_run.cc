#include "core/src/run/function_run.h"

#include <utility>

#include "core/src/evaluators/function_evaluator.h"
#include "core/src/run/generation_stepper.h"
#include "core/src/run/run_folder.h"
#include "core/src/run/run_loop.h"
#include "proto/src/complete.h"

namespace saltus {

int ThreadCount(const Config& config) {
  return internal::ThreadBudget(internal::Settings::Of(config).message.threads());
}

namespace internal {

RunSummary RunPointSearch(Search& search, Evaluator& evaluator, const Launch& launch) {
  GenerationStepper stepper(search, evaluator);
  return RunLoop(stepper, launch, [&](const std::filesystem::path& folder) {
    SaveWeights(folder / kWeightsFile, search.layout(), search.mean());
    SaveWeights(folder / kBestFile, search.layout(), search.best());
  });
}

template <class Real>
double RequireFunctionFits(const Settings& settings, std::size_t dimension) {
  const double result_bytes = 2.0 * sizeof(Real) * static_cast<double>(dimension);
  return Search::RequireFits(
      settings, VectorLayout(dimension),
      FunctionEvaluator<Real>::Bytes(settings.message, dimension) + result_bytes);
}

template <class Real>
Result<Real> RunFunction(const Launch& launch, const Objective<Real>& objective,
                         std::vector<Real> start) {
  const Settings& settings = launch.settings;
  RequireFunctionFits<Real>(settings, start.size());
  Search search(settings, VectorLayout(start.size()), std::span<const Real>(start),
                launch.ForSearch());
  FunctionEvaluator<Real> evaluator(settings.message, objective);
  const RunSummary summary = RunPointSearch(search, evaluator, launch);
  Result<Real> result{summary, std::vector<Real>(search.layout().size()), std::move(start)};
  search.CopyBest(std::span(result.best));
  search.CopyMean(std::span(result.mean));
  return result;
}

template <class Real>
Result<Real> Optimize(bool maximize, const Objective<Real>& objective, std::vector<Real> start,
                      const Config& config, const RunOptions& options) {
  return Team::Together(options.ranks, [&](Team& team) {
    const Use use = maximize ? Use::kMaximize : Use::kMinimize;
    return RunFunction(Launch(Complete(Settings::Of(config), use), options, team), objective,
                       std::move(start));
  });
}

template double RequireFunctionFits<float>(const Settings&, std::size_t);
template Result<float> RunFunction(const Launch&, const Objective<float>&, std::vector<float>);
template Result<float> Optimize(bool, const Objective<float>&, std::vector<float>, const Config&,
                                const RunOptions&);
template Result<double> Optimize(bool, const Objective<double>&, std::vector<double>, const Config&,
                                 const RunOptions&);

}  // namespace internal
}  // namespace saltus
