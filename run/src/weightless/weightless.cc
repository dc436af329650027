// WeightlessSearch: the run loop, turned by its caller.

#include "saltus/weightless.h"

#include <glog/logging.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/src/errors.h"
#include "proto/src/module_values.h"
#include "proto/src/validate.h"
#include "run/src/loop/run_loop.h"
#include "run/src/weightless/weightless_stepper.h"

namespace saltus {
namespace internal {

class WeightlessRun {
 public:
  WeightlessRun(const Config& config, const Layout& layout, RunOptions run,
                WeightlessOptions options)
      : options_(std::move(run)),
        team_(options_.ranks),
        launch_(team_.Guard([&] { return LaunchOf(config, layout, options); })),
        plan_state_(team_.Guard(
            [&] { return std::make_shared<const PlanState>(launch_.settings, layout); })),
        plan_(plan_state_),
        stepper_(launch_, *plan_state_, std::move(options.test)) {
    RequireOneGenerationFits(launch_.settings, plan_.population());
    launch_.settings.RejectIf(
        plan_state_->draws() < static_cast<std::int64_t>(team_.size()), "population",
        fmt::format("must be at least {}, so that each of the {} ranks has a share",
                    plan_state_->members_per_draw() * team_.size(), team_.size()));
    if (!advice_.empty()) launch_.Notify(advice_);
  }

  const WeightlessPlan& plan() const { return plan_; }
  const Report& report() const { return stepper_.report(); }
  bool stopped() const { return loop_ ? !loop_->running() : ended_; }

  WeightlessSearch::Share share() const {
    const std::vector<std::size_t> bounds =
        team_.Divide(plan_.population(), plan_state_->members_per_draw());
    return {static_cast<std::int64_t>(bounds[team_.rank()]),
            static_cast<std::int64_t>(bounds[team_.rank() + 1] - bounds[team_.rank()])};
  }

  void Start(WeightKeeper keeper) {
    if (loop_ || ended_) Refuse("the search has been started already");
    ended_ = true;  // If it fails, the keeper's weights may have moved.
    team_.Guard([&] {
      stepper_.SetKeeper(std::move(keeper));
      loop_.emplace(stepper_, launch_,
                    [this](const std::filesystem::path& folder) { stepper_.Tidy(folder); });
    });
    ended_ = false;
  }

  void Update(std::span<const double> fitness, std::size_t rows) {
    RequireUnderWay();
    if (team_.alone()) RequireWholeShare(fitness.size(), rows);
    try {
      team_.Guard([&] {
        stepper_.Tell(
            {team_.alone() ? fitness : Gather(fitness, rows), rows, GoalSign(launch_.config())});
        loop_->Advance();
      });
    } catch (...) {
      Close();
      throw;
    }
  }

  RunSummary Finish() {
    RequireUnderWay();
    const RunSummary summary = team_.Guard([&] { return loop_->End(); });
    loop_.reset();
    ended_ = true;
    team_.Any(false);  // No rank goes on before the run is saved.
    return summary;
  }

  void Abandon(const std::string& cause) {
    if (ended_) return;
    Close();
    team_.Abandon(std::make_exception_ptr(std::runtime_error(cause)));
  }

  // Saves what it can.
  void Close() {
    if (loop_) loop_->SaveAfterError();
    loop_.reset();
    ended_ = true;
  }

 private:
  Launch LaunchOf(const Config& config, const Layout& layout, const WeightlessOptions& options) {
    if (!options_.lower.empty() || !options_.upper.empty() || !options_.prior.empty())
      Refuse("a search without weights takes neither bounds nor a prior");
    const ModuleFacts facts{layout.size(), options.typical_size, options.test != nullptr,
                            Settings::Of(config).message.task().module().has_test_every()};
    return {config, options_, team_, [&](Settings given) {
              advice_ = DefaultForModule(given, facts);
              return Complete(std::move(given), Use::kModule);
            }};
  }

  void RequireUnderWay() const {
    if (!loop_) Refuse("the search {}", ended_ ? "has ended" : "has not been started");
  }

  void RequireWholeShare(std::size_t size, std::size_t rows) const {
    if (rows == 0 || size % rows != 0 || static_cast<std::int64_t>(size / rows) != share().count)
      Refuse("Update needs {} fitnesses for each of {} members, but has {} in all", rows,
             share().count, size);
  }

  std::span<const double> Gather(std::span<const double> mine, std::size_t rows) {
    RequireWholeShare(mine.size(), rows);
    team_.RequireSame(rows, "the number of rewards that they give for each member");
    table_.resize(plan_.population() * rows);
    std::ranges::copy(mine, &table_[share().first * rows]);
    std::vector<std::size_t> bounds =
        team_.Divide(plan_.population(), plan_state_->members_per_draw());
    for (std::size_t& bound : bounds) bound *= rows;
    team_.Gather(std::span(table_), bounds);
    return table_;
  }

  RunOptions options_;
  Team team_;
  std::string advice_;
  Launch launch_;
  std::shared_ptr<const PlanState> plan_state_;
  WeightlessPlan plan_;
  WeightlessStepper stepper_;
  std::optional<Loop> loop_;
  bool ended_ = false;
  std::vector<double> table_;  // Scratch.
};

}  // namespace internal

WeightlessSearch::WeightlessSearch(const Config& config, const Layout& layout, RunOptions run,
                                   WeightlessOptions options)
    : run_(std::make_unique<internal::WeightlessRun>(config, layout, std::move(run),
                                                     std::move(options))) {}
WeightlessSearch::WeightlessSearch(WeightlessSearch&&) noexcept = default;
WeightlessSearch& WeightlessSearch::operator=(WeightlessSearch&&) noexcept = default;

WeightlessSearch::~WeightlessSearch() {
  try {
    if (run_) run_->Close();
  } catch (const std::exception& error) {
    VLOG(1) << "a listener threw while the search was saved: " << error.what();
  }
}

const WeightlessPlan& WeightlessSearch::plan() const { return run_->plan(); }
WeightlessSearch::Share WeightlessSearch::share() const { return run_->share(); }
void WeightlessSearch::Start(WeightKeeper keeper) { run_->Start(std::move(keeper)); }
bool WeightlessSearch::stopped() const { return run_->stopped(); }
const Report& WeightlessSearch::report() const { return run_->report(); }
RunSummary WeightlessSearch::Finish() { return run_->Finish(); }
void WeightlessSearch::Abandon(const std::string& cause) { run_->Abandon(cause); }

const Report& WeightlessSearch::Update(std::span<const double> fitness, std::size_t rows) {
  run_->Update(fitness, rows);
  return report();
}

}  // namespace saltus
