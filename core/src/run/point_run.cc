#include "core/src/run/point_run.h"

#include <utility>

#include "core/src/run/generation_stepper.h"
#include "core/src/run/run_folder.h"
#include "core/src/run/run_loop.h"
#include "core/src/space/choices.h"

namespace saltus::internal {
namespace {

SearchOptions ForPoints(const Launch& launch, std::uint32_t data_checksum) {
  SearchOptions options = launch.ForSearch(data_checksum);
  options.scores_start = true;
  return options;
}

}  // namespace

PointRun::PointRun(const Launch& launch, Layout layout, ConstValues start,
                   std::uint32_t data_checksum)
    : launch_(launch),
      search_(launch.settings, std::move(layout), start, ForPoints(launch, data_checksum)) {
  if (!launch.config().journal()) return;
  if (launch.team.Any(launch.team.leads() && !launch.options.folder.empty())) {
    journal_.emplace(search_, launch.folder(),
                     [&](const std::string& message) { launch.Notify(message); });
  } else if (!launch.config().task().has_command()) {
    launch.settings.Reject("journal", "true", "needs a run folder");
  }
}

double PointRun::Score(const Context& context, FunctionRef<std::optional<Trial>()> evaluate) {
  return journal_ ? journal_->Score(context, evaluate) : evaluate().value_or(Trial()).fitness;
}

RunSummary PointRun::Run(Evaluator& evaluator) {
  GenerationStepper stepper(search_, evaluator, journal());
  return RunLoop(stepper, launch_, [&](const std::filesystem::path& folder) {
    const auto write = [&](std::string_view name, ConstValues point) {
      WriteSafetensors(folder / name, search_.layout(), point,
                       DescribeChoices(search_.config(), search_.space(), point));
    };
    search_.WithMean([&](ConstValues mean) { write(kWeightsFile, mean); });
    write(kBestFile, search_.best());
  });
}

}  // namespace saltus::internal
