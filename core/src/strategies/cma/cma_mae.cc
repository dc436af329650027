#include <algorithm>
#include <atomic>
#include <cmath>
#include <deque>
#include <set>
#include <utility>
#include <vector>

#include "base/src/threads.h"
#include "core/src/noise/dice.h"
#include "core/src/strategies/cma/emitter.h"
#include "core/src/strategies/strategy_kinds.h"
#include "proto/src/output_values.h"
#include "proto/src/validate.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kNoElite = SIZE_MAX;
constexpr double kMostWidening = 256;

// Covariance matrix adaptation MAP-annealing (arXiv 2205.10752). Each emitter is a CMA-ES that
// ranks a point by its merit less a threshold of its cell, and that threshold then rises.
class CmaMae final : public Explorer {
 public:
  CmaMae(const Settings& settings, const Space& space, ConstValues start, Team& team);
  static double Bytes(const Settings& settings, const Layout& layout, std::size_t population);

  void Sample(Ticket first, std::span<const Values> candidates) const override;
  ConstValues MeanAt(std::int64_t /*generation*/) const override { return mean_; }
  std::size_t population() const override { return config_.population(); }
  double SigmaAt(std::int64_t generation) const override;
  std::int64_t restarts() const override { return restarts_; }
  Ending Update(std::int64_t generation, std::span<const Scored> results) override;
  void StartFrom(const Experience& experience) override;

  void Save(CheckpointWriter& checkpoint) const override;
  void Load(CheckpointReader& checkpoint, std::int64_t generation) override;

 private:
  // It is `empty_share` times the merit of an empty cell, plus `learned`. In this form, that merit
  // can change later.
  struct Threshold {
    double empty_share = 1;
    double learned = 0;
  };
  // What an emitter's attempt has come to.
  struct Attempt {
    double narrowing = 1;  // Of its first sigma, after attempts in which every member failed.
    // Of its first sigma too, while it tries whether that reaches other cells. Afterwards it is 0.
    double widening = 1;
    double idle = 0;  // Generations in a row in which most members found their cells used up.
  };

  static Emitter::Options OptionsOf(const pb::Config& config, std::size_t number);
  std::size_t FirstMemberOf(std::size_t emitter) const { return FirstMemberOf(config_, emitter); }
  static std::size_t FirstMemberOf(const pb::Config& config, std::size_t emitter) {
    return emitter * config.population() / config.cma_mae().emitters();
  }
  double ThresholdOf(std::size_t elite) const {
    return thresholds_[elite].empty_share * empty_merit_ + thresholds_[elite].learned;
  }
  void EstimateEmptyMerit();
  // Fills judged_, and then raises the thresholds.
  void JudgeMembers();
  // Whether all of an emitter's members were feasible, and fell into a few cells that were filled.
  bool IsPenned(std::size_t emitter) const;
  // Returns whether the emitter has begun again.
  bool Advance(std::size_t emitter, std::int64_t generation);
  std::vector<double> PlaceToBegin(std::size_t emitter, std::int64_t generation) const;
  // Calls work(emitter) for each, on threads if that is worth it, and draws their members.
  void DrawAfter(std::int64_t generation, FunctionRef<void(std::size_t)> work);

  const pb::Config& config_;
  const Space& space_;
  int threads_;
  std::vector<double> start_;
  std::deque<Emitter> emitters_;
  std::vector<Attempt> attempts_;
  std::vector<Threshold> thresholds_;  // Of each elite's cell.
  double empty_merit_;
  std::int64_t results_to_estimate_ = 0;
  std::int64_t restarts_ = 0;
  std::vector<double> mean_;  // Of the first emitter.
  // Scratch, by member.
  std::vector<Judged> judged_;
  std::vector<bool> used_up_;
  std::vector<std::size_t> old_elite_;  // Of its cell, or kNoElite if it had none.
};

Emitter::Options CmaMae::OptionsOf(const pb::Config& config, std::size_t number) {
  const pb::CmaMaeConfig& own = config.cma_mae();
  Emitter::Options options{config.seed(),
                           Low(number),
                           FirstMemberOf(config, number + 1) - FirstMemberOf(config, number),
                           own.sigma(),
                           own.emitters() == 1 ? config.threads() : 1,
                           false};
  if (own.has_covariance()) options.covariance = own.covariance();
  return options;
}

CmaMae::CmaMae(const Settings& settings, const Space& space, ConstValues start, Team& /*team*/)
    : config_(settings.message),
      space_(space),
      threads_(ThreadBudget(config_.threads())),
      start_(ToDoubles(start, space.searched().size())),
      attempts_(config_.cma_mae().emitters()),
      empty_merit_(GoalSign(config_) * config_.cma_mae().worst_fitness()) {
  for (std::size_t i = 0; i < attempts_.size(); ++i)
    emitters_.emplace_back(OptionsOf(config_, i), space, start_);
  DrawAfter(0, [](std::size_t /*emitter*/) {});
}

double CmaMae::Bytes(const Settings& settings, const Layout& layout, std::size_t /*population*/) {
  const pb::Config& config = settings.message;
  const std::int64_t emitters = config.cma_mae().emitters();
  return static_cast<double>(emitters) *
         Emitter::Bytes(OptionsOf(config, emitters - 1), layout.size());
}

void CmaMae::Sample(Ticket first, std::span<const Values> candidates) const {
  for (std::size_t member = first.member; const Values& candidate : candidates) {
    const std::size_t emitter = ((member + 1) * emitters_.size() - 1) / population();
    emitters_[emitter].Sample(member++ - FirstMemberOf(emitter), candidate);
  }
}

double CmaMae::SigmaAt(std::int64_t /*generation*/) const {
  std::vector<double> sigmas(emitters_.size());
  std::ranges::transform(emitters_, sigmas.begin(), &Emitter::sigma);
  std::ranges::sort(sigmas);
  return sigmas[sigmas.size() / 2];
}

void CmaMae::DrawAfter(std::int64_t generation, FunctionRef<void(std::size_t)> work) {
  constexpr double kValuesWorthAThread = 2000;
  const auto values = static_cast<double>(population() * start_.size());
  ParallelFor(ThreadsWorthWaking(threads_, values, kValuesWorthAThread), emitters_.size(),
              [&](int /*worker*/, std::size_t emitter) {
                work(emitter);
                emitters_[emitter].Draw(generation);
              });
  mean_ = emitters_[0].Mean();
}

// An empty cell counts as well below the poorer members, whatever their units are. The fewer cells
// are filled, the less their range says about the others.
void CmaMae::EstimateEmptyMerit() {
  results_to_estimate_ -= std::ssize(findings());
  if (config_.cma_mae().has_worst_fitness() || results_to_estimate_ > 0 || elites().size() == 0)
    return;
  std::vector<double> merits(elites().size());
  for (std::size_t i = 0; i < merits.size(); ++i) merits[i] = elites().MeritOf(i);
  const auto poor = merits.begin() + std::ssize(merits) / 20;
  std::ranges::nth_element(merits, poor);
  const double unseen = CellCount(config_) / static_cast<double>(merits.size());
  double range = std::ranges::max(merits) - *poor;
  if (range == 0) range = std::max(std::abs(*poor), 1e-100);
  empty_merit_ = std::clamp(*poor - unseen * range, -1e300, 1e300);
  results_to_estimate_ = std::ssize(merits) / 8;
}

void CmaMae::JudgeMembers() {
  const double sign = GoalSign(config_);
  old_elite_.assign(population(), kNoElite);
  // The elites have the order of their arrival, so only the first visitor finds a cell empty.
  for (const Finding& one : findings()) {
    if (one.violation != 0) continue;
    if (one.elite < thresholds_.size()) {
      old_elite_[one.member] = one.elite;
    } else {
      thresholds_.resize(one.elite + 1);
    }
  }
  judged_.assign(population(), {kNoValue, 0, 0});
  used_up_.assign(population(), false);
  for (const Finding& one : findings()) {
    const double lead = one.violation == 0 ? sign * one.outputs[0] - ThresholdOf(one.elite) : 0;
    judged_[one.member] = {one.violation, lead, one.member};
    used_up_[one.member] =
        one.violation == 0 && lead <= 0 && thresholds_[one.elite].empty_share < 1;
  }
  const double rate = config_.cma_mae().learning_rate();
  for (const Finding& one : findings()) {
    if (one.violation != 0 || sign * one.outputs[0] < ThresholdOf(one.elite)) continue;
    Threshold& threshold = thresholds_[one.elite];
    threshold = {(1 - rate) * threshold.empty_share,
                 (1 - rate) * threshold.learned + rate * sign * one.outputs[0]};
  }
}

std::vector<double> CmaMae::PlaceToBegin(std::size_t emitter, std::int64_t generation) const {
  if (elites().size() == 0) return start_;
  Dice dice(
      {config_.seed(), Purpose::kBreeding, static_cast<std::uint64_t>(generation), Low(emitter)});
  return space_.Encode(elites().PointOf(dice.Below(elites().size())));
}

bool CmaMae::IsPenned(std::size_t emitter) const {
  const std::size_t members = emitters_[emitter].population();
  const std::set<std::size_t> cells(&old_elite_[FirstMemberOf(emitter)],
                                    &old_elite_[FirstMemberOf(emitter)] + members);
  return !cells.contains(kNoElite) && cells.size() <= members / 2;
}

bool CmaMae::Advance(std::size_t emitter, std::int64_t generation) {
  constexpr double kMostIdle = 30;
  std::vector<Judged> own;
  std::size_t used_up = 0;
  for (std::size_t i = 0, member = FirstMemberOf(emitter); member < FirstMemberOf(emitter + 1);
       ++i, ++member) {
    if (!std::isnan(judged_[member].violation))
      own.push_back({judged_[member].violation, judged_[member].value, i});
    used_up += used_up_[member] ? 1 : 0;
  }
  if (own.size() < 2) return false;
  Attempt& attempt = attempts_[emitter];
  const auto begin = [&](double share) {
    emitters_[emitter].Restart(PlaceToBegin(emitter, generation), share * config_.cma_mae().sigma(),
                               generation);
  };
  // Steps that are much smaller than the cells would never leave a cell that holds an optimum.
  const double widening = std::exchange(attempt.widening, 0);
  if (widening > 0 && attempt.narrowing == 1 &&
      static_cast<double>(elites().size()) < CellCount(config_) && IsPenned(emitter)) {
    attempt.widening = widening < kMostWidening ? 2 * widening : 0;
    begin(std::max(attempt.widening, 1.0));
    return false;
  }
  const std::vector<Ranked> ranking = RankFeasibleFirst(own);
  attempt.idle = 2 * used_up >= own.size() ? attempt.idle + 1 : 0;
  if (std::isfinite(own.back().violation))
    attempt.narrowing = std::min(1.1 * attempt.narrowing, 1.0);
  if (!ranking.empty() && attempt.idle < kMostIdle && emitters_[emitter].Learn(ranking))
    return false;

  const bool all_failed = std::isinf(own.front().violation);
  if (all_failed && elites().size() > 0) attempt.narrowing = std::max(attempt.narrowing / 4, 1e-12);
  attempt.idle = 0;
  attempt.widening = 1;
  begin(attempt.narrowing);
  return true;
}

Ending CmaMae::Update(std::int64_t generation, std::span<const Scored> /*results*/) {
  EstimateEmptyMerit();
  JudgeMembers();
  std::atomic<std::int64_t> restarted = 0;
  DrawAfter(generation + 1,
            [&](std::size_t emitter) { restarted += Advance(emitter, generation + 1) ? 1 : 0; });
  restarts_ += restarted;
  return {};
}

void CmaMae::StartFrom(const Experience& experience) {
  // The start is the only elite if the prior's results could not be used.
  const bool filled = elites().size() > 1;
  thresholds_.resize(elites().size());
  DrawAfter(0, [&](std::size_t emitter) {
    emitters_[emitter].Restart(
        filled ? PlaceToBegin(emitter, 0) : experience.elite[emitter % experience.elite.size()],
        config_.cma_mae().sigma(), 0);
  });
}

void CmaMae::Save(CheckpointWriter& checkpoint) const {
  checkpoint.WriteCounts(
      {std::ssize(thresholds_), std::max<std::int64_t>(results_to_estimate_, 0), restarts_});
  checkpoint.WriteArray(std::span(start_));
  checkpoint.WriteArray(std::span(&empty_merit_, 1));
  checkpoint.WriteArray(std::span(attempts_));
  checkpoint.WriteArray(std::span(thresholds_));
  for (const Emitter& emitter : emitters_) emitter.Save(checkpoint);
}

void CmaMae::Load(CheckpointReader& checkpoint, std::int64_t generation) {
  const auto [filled, results_to_estimate, restarts] = checkpoint.ReadCounts<3>();
  checkpoint.RequireRoomFor(static_cast<double>(filled) * sizeof(Threshold));
  results_to_estimate_ = results_to_estimate;
  restarts_ = restarts;
  thresholds_.resize(filled);
  checkpoint.ReadWithin(start_, 2.0 * kLargestWeight);
  checkpoint.ReadWithin({&empty_merit_, 1}, 1e300);
  checkpoint.ReadArray(std::span(attempts_));
  checkpoint.ReadArray(std::span(thresholds_));
  checkpoint.Require(
      space_.HasChoices(start_) &&
          std::ranges::all_of(attempts_,
                              [](Attempt one) {
                                return one.narrowing > 0 && one.narrowing <= 1 &&
                                       one.widening >= 0 && one.widening <= kMostWidening;
                              }) &&
          std::ranges::all_of(thresholds_,
                              [](Threshold one) {
                                return std::isfinite(one.empty_share) && std::isfinite(one.learned);
                              }),
      "the state of cma_mae");
  for (Emitter& emitter : emitters_) emitter.Load(checkpoint);
  DrawAfter(generation, [](std::size_t /*emitter*/) {});
}

}  // namespace

extern const StrategyKind kCmaMae = {
    .make = MakeStrategy<CmaMae>,
    .bytes = CmaMae::Bytes,
    .in_double = true,
    .how_to_shrink = [](const pb::Config& /*config*/) {
      return std::string_view("use fewer cells or emitters, or cma_mae { covariance: LIMITED }");
    }};

}  // namespace saltus::internal
