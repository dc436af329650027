#include "core/src/engine/ledger.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "base/src/records.h"
#include "core/src/ranking/trial.h"

namespace saltus::internal {

constexpr std::string_view kBestTestedSection = "best_tested";

Ledger::Ledger(const pb::Config& config, std::int64_t evaluations, Team& team)
    : config_(config), evaluations_(evaluations), team_(team) {
  if (!config.constraint().empty()) report_.violation = INFINITY;
  Judge();
  StartClock();
}

void Ledger::StartClock() {
  started_ = Clock::now() - std::chrono::duration_cast<Clock::duration>(
                                std::chrono::duration<double>(report_.seconds));
}

void Ledger::ReadClock(ConstValues weights) {
  report_.seconds = std::chrono::duration<double>(Clock::now() - started_).count();
  if (team_.alone()) return;
  struct Reading {
    double seconds;
    std::uint64_t checksum;
  };
  const std::vector<Reading> readings =
      team_.Share(Reading{report_.seconds, Crc32(0, BytesOf(weights))});
  report_.seconds = readings[0].seconds;
  for (std::size_t rank = 1; rank < readings.size(); ++rank) {
    if (readings[rank].checksum == readings[0].checksum) continue;
    throw std::runtime_error(fmt::format(
        "ranks 0 and {} differ in their state after generation {}; a custom rule must give the "
        "same bits on every rank",
        rank, report_.generation));
  }
}

void Ledger::Judge() {
  report_.progress = Progress(config_.stop(), report_);
  report_.stop_reason =
      CheckStopRules(config_, issued_ + evaluations_ + outlook_.reserve, report_, streaks_);
  report_.stop_detail.clear();
  if (outlook_.estimates) {
    report_.stop_reason = StopReason::kNone;
    return;
  }
  if (own_reason_ == StopReason::kNone || report_.stop_reason == StopReason::kTarget) return;
  report_.stop_reason = own_reason_;
  report_.stop_detail = own_detail_;
}

void Ledger::Expect(std::int64_t evaluations, Guide::Outlook outlook) {
  evaluations_ = evaluations;
  outlook_ = outlook;
  Judge();
}

void Ledger::Spend(std::int64_t evaluations) {
  issued_ += evaluations;
  ReadClock({});
  Judge();
}

bool Ledger::Affords(std::int64_t evaluations) const {
  const pb::StopConfig& stop = config_.stop();
  return !stop.has_evaluations() ||
         issued_ + evaluations + evaluations_ + outlook_.reserve <= stop.evaluations();
}

void Ledger::EndGeneration(Ending ending, ConstValues weights, std::int64_t next_evaluations) {
  own_reason_ = ending.reason;
  own_detail_ = ending.detail;
  issued_ += std::exchange(evaluations_, next_evaluations);
  ++report_.generation;
  report_.test_mean = report_.test_std = kNoValue;
  report_.test_violation = 0;
  ReadClock(weights);
  Judge();
}

void Ledger::BreakOff(Ending ending) {
  report_.stop_reason = ending.reason;
  report_.stop_detail = ending.detail;
}

void Ledger::ForgiveFailures() {
  if (own_reason_ == StopReason::kDiverged && RulesOf(config_).users_code) {
    own_reason_ = StopReason::kNone;
  } else if (report_.stop_reason == StopReason::kFailed) {
    streaks_.failed = 0;
  } else {
    return;
  }
  Judge();
}

bool Ledger::TestIfDue(std::int64_t period, std::span<const float> weights,
                       FunctionRef<TestScore()> test) {
  const bool due = report_.generation % period == 0;
  if (report_.generation == 0 || (!due && report_.stop_reason == StopReason::kNone)) return false;
  const TestScore score = test();
  Quality quality{score.mean};
  if (!config_.constraint().empty())
    quality.violation =
        Requirements(config_).Violation(InOrder(OutputNames(config_), score.outputs));
  // Ranks must stop together, even if an environment does not repeat itself.
  quality = team_.Share(quality).front();
  report_.test_mean = quality.fitness;
  report_.test_violation = quality.violation;
  report_.test_std = score.std;
  ReadClock({});
  Judge();
  // The extra test at the end leaves no trace, so a run that is extended equals a longer one.
  if (!due || BestTested(weights).data() != weights.data()) return false;
  if (best_tested_.empty()) best_tested_ = AlignedArray<float>(weights.size());
  std::copy(weights.begin(), weights.end(), best_tested_.begin());
  best_test_ = quality;
  return true;
}

// Of equal scores the later wins: it has had more training.
std::span<const float> Ledger::BestTested(std::span<const float> weights) const {
  const Quality now{report_.test_mean, report_.test_violation};
  return Requirements(config_).Better(best_test_, now) ? best_tested_.span() : weights;
}

void Ledger::Describe(pb::SearchRecord& record) const {
  record.set_generation(report_.generation);
  record.set_evaluations(report_.evaluations);
  record.set_steps(report_.steps);
  record.set_failures(report_.failures);
  record.set_too_late(report_.too_late);
  record.set_seconds(report_.seconds);
  record.set_best_ever(report_.best_ever);
  record.set_fitness_mean(report_.fitness_mean);
  record.set_fitness_best(report_.fitness_best);
  record.set_sigma(report_.sigma);
  record.set_failed_streak(streaks_.failed);
  record.set_flat_streak(streaks_.flat);
  record.set_diverged(own_reason_ == StopReason::kDiverged);
  record.set_converged(own_reason_ == StopReason::kConverged);
  if (own_reason_ == StopReason::kStagnated) record.set_stagnated(true);
  if (own_reason_ == StopReason::kIllConditioned) record.set_ill_conditioned(true);
  if (!own_detail_.empty()) record.set_stop_detail(own_detail_);
  if (issued_ % evaluations_ != 0 || issued_ / evaluations_ != report_.generation)
    record.set_issued(issued_);
  if (!best_tested_.empty()) record.set_best_test(best_test_.fitness);
  if (!std::isnan(report_.standard_error)) record.set_standard_error(report_.standard_error);
  if (report_.out_of_range != 0) record.set_out_of_range(report_.out_of_range);
  if (report_.violation != 0) record.set_violation(report_.violation);
  if (best_test_.violation != 0) record.set_best_test_violation(best_test_.violation);
}

void Ledger::SaveBestTested(CheckpointWriter& checkpoint) const {
  checkpoint.BeginSection(kBestTestedSection);
  checkpoint.WriteArray(best_tested_.span());
}

void Ledger::Load(const pb::SearchRecord& record, const pb::Config& saved_config,
                  CheckpointReader& checkpoint, std::size_t weights,
                  std::int64_t next_evaluations) {
  evaluations_ = next_evaluations;
  issued_ = record.issued();
  const bool overflows =
      !record.has_issued() && __builtin_mul_overflow(record.generation(), evaluations_, &issued_);
  checkpoint.Require(!overflows && IsCount(issued_), "a counter");
  checkpoint.EnterSection(kBestTestedSection);
  checkpoint.ReadInto(best_tested_, record.has_best_test() ? weights : 0);
  best_test_ = {record.has_best_test() ? record.best_test() : kNoValue,
                record.best_test_violation()};
  report_ = {.generation = record.generation(),
             .evaluations = record.evaluations(),
             .steps = record.steps(),
             .failures = record.failures(),
             .too_late = record.too_late(),
             .seconds = record.seconds(),
             .best_ever = record.best_ever(),
             .fitness_mean = record.fitness_mean(),
             .fitness_best = record.fitness_best(),
             .sigma = record.sigma(),
             .violation = record.violation(),
             .standard_error = record.standard_error(),
             .out_of_range = record.out_of_range()};
  streaks_ = {record.failed_streak(), record.flat_streak()};
  own_reason_ = record.converged()         ? StopReason::kConverged
                : record.diverged()        ? StopReason::kDiverged
                : record.stagnated()       ? StopReason::kStagnated
                : record.ill_conditioned() ? StopReason::kIllConditioned
                                           : StopReason::kNone;
  own_detail_ = record.stop_detail();
  // Another learning rate gives a run that diverged another chance, and other tolerances any run.
  if (GroundsForEnding(saved_config, record.diverged()) !=
      GroundsForEnding(config_, record.diverged())) {
    own_reason_ = StopReason::kNone;
    streaks_.flat = 0;
  }
  Judge();
  StartClock();
}

}  // namespace saltus::internal
