#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "core/src/strategies/cma/gaussian.h"
#include "core/src/strategies/cma/history.h"
#include "core/src/strategies/cma/restarts.h"
#include "core/src/strategies/strategy_kinds.h"
#include "proto/src/validate.h"

namespace saltus::internal {
namespace {

// The covariance matrix adaptation evolution strategy: runs of a Gaussian and of any unordered
// choices, each until a criterion ends it. Every rank makes the whole update, to the same bits.
class CmaEs final : public Steerable, public Streamer {
 public:
  CmaEs(const Settings& settings, const Space& space, ConstValues start, Team& team);
  static double Bytes(const Settings& settings, const Layout& layout, std::size_t population);

  void Sample(Ticket first, std::span<const Values> candidates) const override;
  ConstValues MeanAt(std::int64_t /*generation*/) const override {
    return choices_.empty() ? gaussian_.mean() : mean_;
  }
  std::size_t population() const override { return gaussian_.population(); }
  double SigmaAt(std::int64_t /*generation*/) const override { return gaussian_.sigma(); }
  std::int64_t restarts() const override { return restarts_.count(); }
  Ending Update(std::int64_t generation, std::span<const Scored> results) override;
  void HearOfStart(double fitness) override;
  void Retreat(std::span<const double> best, double factor) override;
  void MoveTo(std::span<const double> point, std::int64_t generation) override;
  void StartFrom(const Experience& experience) override;
  bool SeesNoise() const override { return !merits_drift() && history_.LooksLikeNoise(); }

  void Redraw(std::size_t population, std::int64_t generation) override {
    gaussian_.SetPopulation(population);
    Draw(generation);
  }
  std::vector<double> CoordinatesOf(std::size_t member) const override;
  void Inject(std::size_t member, std::span<const double> coordinates) override {
    gaussian_.Inject(member, coordinates);
  }
  double SquaredLengthOf(std::size_t member) const override {
    return gaussian_.SquaredLengthOf(member);
  }
  void Widen(double factor, double growth) override { gaussian_.Widen(factor, growth); }
  std::vector<double> Spreads() const override { return gaussian_.Spreads(); }
  void Whiten(std::span<double> step) override { gaussian_.Whiten(step); }
  void Reshape(std::span<const double> mean, std::span<const double> steps) override {
    gaussian_.Reshape(mean, steps);
  }

  std::shared_ptr<const Draft> Issue(Ticket ticket) override;
  std::shared_ptr<const Draft> LoadDraft(CheckpointReader& checkpoint) const override;
  bool Heeds(const Draft& draft) const override {
    return static_cast<const CmaDraft&>(draft).restarts == restarts();
  }
  void Adopt(Ticket place, Ticket ticket, const Draft& draft) override;

  void Save(CheckpointWriter& checkpoint) const override;
  void Load(CheckpointReader& checkpoint, std::int64_t generation) override;

 private:
  // Returns whether the run goes on, and otherwise sets `criterion` unless it just gives way.
  bool Learn(std::span<const Scored> results, Ending& criterion);
  Ending JudgeFitness() const;
  void Restart(std::int64_t generation);
  void RestartHistory();
  // An asynchronous generation may need more than one batch of its population's size.
  void Draw(std::int64_t generation, std::size_t batch = 0);
  void FindMean();
  void KeepInactiveWide();
  // Penalties change from one generation to the next.
  bool merits_drift() const { return !config_.constraint().empty(); }

  const pb::Config& config_;
  const Space& space_;
  std::vector<double> start_;
  Gaussian gaussian_;
  ChoiceSet choices_;
  std::vector<double> mean_;  // Only with such choices.
  FitnessHistory history_;
  Restarts restarts_;
  double scale_ = 0;  // The gap from best to median, in the first generation that is not too wide.
  double largest_scale_ = 1;
  double best_ = -std::numeric_limits<double>::infinity();  // Of this run.
  double earlier_best_ = best_;
  std::int64_t flat_streak_ = 0;
  std::size_t batch_ = 0;        // That was drawn last.
  bool retreated_ = false;       // Only from Retreat to Update.
  std::vector<Ranked> ranking_;  // Scratch.
};

using Record = pb::CmaRecord;

constexpr Ending kTolFun{StopReason::kConverged, "tol_fun"};
constexpr Ending kEqualFunValues{StopReason::kConverged, "equal_fun_values"};
constexpr Ending kStagnation{StopReason::kStagnated, "stagnation"};

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// A change in fitness is negligible beside a gap of this many times as much.
constexpr double kNegligible = 1e-3;
constexpr std::int64_t kFlatBeforeRestart = 3;
// Of the probability, for the choices of a point that is known to be good.
constexpr double kFavoredShare = 0.5;

CmaEs::CmaEs(const Settings& settings, const Space& space, ConstValues start, Team& /*team*/)
    : config_(settings.message),
      space_(space),
      start_(space.searched().size()),
      gaussian_(config_, space, start_),
      choices_(space, config_.seed()),
      restarts_(config_) {
  CopyValues(start, std::span(start_));
  gaussian_.Restart(start_, config_.cma_es().sigma(), config_.population());
  choices_.Restart(start_, 0);
  RestartHistory();
  Draw(0);
}

double CmaEs::Bytes(const Settings& settings, const Layout& layout, std::size_t population) {
  return Gaussian::Bytes(settings.message.cma_es(), static_cast<double>(layout.size()),
                         static_cast<double>(population));
}

void CmaEs::RestartHistory() {
  // A noisy run changes its population within one attempt.
  history_.Restart(gaussian_.hurries() ? start_.size() / 2 : start_.size(),
                   config_.cma_es().noisy() ? config_.population() : population());
}

void CmaEs::Draw(std::int64_t generation, std::size_t batch) {
  batch_ = batch;
  gaussian_.Draw(
      {config_.seed(), Purpose::kPopulation, static_cast<std::uint64_t>(generation), Low(batch)});
  if (choices_.empty()) return;
  choices_.Draw(population(), generation, batch);
  FindMean();
}

void CmaEs::FindMean() {
  mean_.assign(gaussian_.mean().data(), gaussian_.mean().data() + space_.axes());
  choices_.AppendLikeliest(mean_);
}

// Or a choice that is tried again later would get only one value of its conditional variables.
void CmaEs::KeepInactiveWide() {
  if (space_.conditions().empty()) return;
  FindMean();
  std::vector<double> point(space_.layout().size());
  DecodeMean(*this, space_, 0, std::span(point));
  gaussian_.KeepWide(space_.InactiveCoordinates(point));
}

void CmaEs::Sample(Ticket first, std::span<const Values> candidates) const {
  for (const Values& candidate : candidates) gaussian_.Sample(first.member++, choices_, candidate);
}

std::vector<double> CmaEs::CoordinatesOf(std::size_t member) const {
  std::vector<double> coordinates(start_.size());
  for (std::size_t i = 0; i < coordinates.size(); ++i)
    coordinates[i] =
        i < space_.axes() ? gaussian_.Coordinate(member, i) : choices_.drawn(member, i);
  return coordinates;
}

std::shared_ptr<const Draft> CmaEs::Issue(Ticket ticket) {
  const std::size_t member = ticket.member % population();
  if (const std::size_t batch = ticket.member / population(); batch != batch_)
    Draw(ticket.generation, batch);
  auto draft = std::make_shared<CmaDraft>(space_, gaussian_.size());
  draft->restarts = restarts();
  gaussian_.Sample(member, choices_, std::span(draft->point));
  draft->coordinates = CoordinatesOf(member);
  gaussian_.Describe(member, *draft);
  return draft;
}

std::shared_ptr<const Draft> CmaEs::LoadDraft(CheckpointReader& checkpoint) const {
  auto draft = std::make_shared<CmaDraft>(space_, gaussian_.size());
  draft->Load(checkpoint);
  return draft;
}

void CmaEs::Adopt(Ticket place, Ticket ticket, const Draft& draft) {
  const auto& own = static_cast<const CmaDraft&>(draft);
  gaussian_.Adopt(place.member, own, place.generation - ticket.generation);
  choices_.Inject(place.member, own.coordinates);
}

// In a range far wider than the start, even a narrow generation may overstate what matters.
void CmaEs::HearOfStart(double fitness) {
  if (config_.revision() >= 2 && fitness != 0) largest_scale_ = std::min(std::abs(fitness), 1.0);
}

void CmaEs::Retreat(std::span<const double> best, double factor) {
  // A restart is meant to look elsewhere.
  if (restarts() > 0) return;
  retreated_ = gaussian_.Narrow(best, factor);
  if (retreated_) choices_.Favor(best, kFavoredShare);
}

void CmaEs::MoveTo(std::span<const double> point, std::int64_t generation) {
  gaussian_.Narrow(point, 1);
  choices_.Favor(point, kFavoredShare);
  Draw(generation);
}

void CmaEs::StartFrom(const Experience& experience) {
  gaussian_.Adopt(experience);
  // Each of the elite gets an equal part of the favoured share.
  for (std::size_t i = 0; i < experience.elite.size(); ++i) {
    const double part = kFavoredShare / static_cast<double>(experience.elite.size());
    choices_.Favor(experience.elite[i], part / (1 - kFavoredShare + part * (1.0 + i)));
  }
  KeepInactiveWide();
  Draw(0);
}

Ending CmaEs::Update(std::int64_t generation, std::span<const Scored> results) {
  restarts_.Spend(population());
  choices_.Advance();
  Ending criterion;
  if (!Learn(results, criterion) && restarts_.Remain()) {
    Restart(generation);
    criterion = Ending();
  }
  KeepInactiveWide();
  Draw(generation + 1);
  return criterion;
}

// A few are placed by counting, since a sort would mispredict a branch for each.
void SortFromBest(std::span<Ranked> ranking) {
  constexpr std::size_t kFew = 16;
  if (ranking.size() > kFew) {
    return std::sort(ranking.begin(), ranking.end(),
                     [](const Ranked& a, const Ranked& b) { return a.fitness > b.fitness; });
  }
  std::array<Ranked, kFew> given;
  std::ranges::copy(ranking, given.begin());
  std::array<std::size_t, kFew> places{};
  for (std::size_t i = 1; i < ranking.size(); ++i) {
    std::size_t place = i;
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      const std::size_t overtakes = given[i].fitness > given[earlier].fitness ? 1 : 0;
      places[earlier] += overtakes;
      place -= overtakes;
    }
    places[i] = place;
  }
  for (std::size_t i = 0; i < ranking.size(); ++i) ranking[places[i]] = given[i];
}

bool CmaEs::Learn(std::span<const Scored> results, Ending& criterion) {
  if (std::exchange(retreated_, false)) return true;
  // A run may begin where every evaluation fails.
  if (results.empty()) {
    return best_ > -kInfinity || (restarts() == 0 && config_.revision() < 2) ||
           ++flat_streak_ < kFlatBeforeRestart;
  }
  ranking_.clear();
  for (const Scored& result : results) {
    ranking_.push_back({std::isnan(result.fitness) ? -kInfinity : result.fitness,
                        static_cast<std::size_t>(result.ticket.member)});
  }
  SortFromBest(ranking_);
  const double best = ranking_.front().fitness;
  best_ = merits_drift() ? best : std::max(best_, best);
  if (best == ranking_.back().fitness) return ++flat_streak_ < kFlatBeforeRestart;
  flat_streak_ = 0;

  const double median = ranking_[ranking_.size() / 2].fitness;
  if (scale_ == 0 && std::isfinite(median) && !gaussian_.DwarfsTheStart())
    scale_ = std::min(best - median, largest_scale_);
  if (gaussian_.marks_time()) history_.Add(best, median);
  criterion = gaussian_.Update(ranking_);
  if (!choices_.empty()) {
    choices_.Learn(gaussian_.weights(), [&](std::size_t member, Values point) {
      gaussian_.Sample(member, choices_, point);
    });
  }
  if (criterion.reason == StopReason::kNone) criterion = JudgeFitness();
  // A run that has settled far below an earlier one is not worth polishing.
  const double share = gaussian_.hurries() ? 0.01 : kNegligible;
  const bool outclassed = earlier_best_ > best_ && history_.Within(share * (earlier_best_ - best_));
  return criterion.reason == StopReason::kNone && !outclassed && !restarts_.Exhausted();
}

Ending CmaEs::JudgeFitness() const {
  const pb::CmaEsConfig& cma = config_.cma_es();
  double tolerance = cma.tol_fun() * scale_;
  if (const double target = GoalSign(config_) * config_.stop().target();
      config_.stop().has_target() && target > best_)
    tolerance = std::min(tolerance, kNegligible * (target - best_));
  if (history_.Within(tolerance)) return kTolFun;
  if (cma.tol_fun() > 0 && history_.Equal()) return kEqualFunValues;
  return cma.stagnation() && history_.Stagnates(merits_drift()) ? kStagnation : Ending();
}

void CmaEs::Restart(std::int64_t generation) {
  Stream chance{config_.seed(), Purpose::kRestart, static_cast<std::uint64_t>(generation)};
  const Restarts::Plan plan = restarts_.Next(chance);
  ++chance.member;
  std::vector<double> mean = start_;
  space_.ForEachAxis([&](std::size_t i, const Axis& axis) {
    if (axis.bounded()) mean[i] = axis.low() + chance.Uniform(Low(i));
  });
  gaussian_.Restart(mean, plan.sigma, plan.population);
  choices_.Restart(start_, generation + 1);
  RestartHistory();
  earlier_best_ = std::max(earlier_best_, std::exchange(best_, -kInfinity));
  flat_streak_ = 0;
}

void CmaEs::Save(CheckpointWriter& checkpoint) const {
  pb::Record record;
  Record& cma = *record.mutable_cma();
  gaussian_.Describe(cma);
  history_.Describe(cma);
  restarts_.Describe(cma);
  cma.set_scale(scale_);
  if (largest_scale_ != 1) cma.set_largest_scale(largest_scale_);
  cma.set_best(best_);
  cma.set_earlier_best(earlier_best_);
  cma.set_flat_streak(flat_streak_);
  checkpoint.Write(record);
  checkpoint.WriteArray(std::span(start_));
  gaussian_.Save(checkpoint);
  history_.Save(checkpoint);
  choices_.Save(checkpoint);
}

void CmaEs::Load(CheckpointReader& checkpoint, std::int64_t generation) {
  const Record cma = checkpoint.Read(pb::Record::kCma).cma();
  const auto first = static_cast<std::size_t>(config_.population());
  const bool may_grow =
      config_.cma_es().restarts() != pb::CmaEsConfig::NONE || config_.cma_es().noisy();
  checkpoint.Require(cma.population() >= first && (may_grow || cma.population() == first) &&
                         IsCount(cma.flat_streak()),
                     "a counter");
  checkpoint.RequireRoomFor(static_cast<double>(cma.population()) * sizeof(double));
  const auto bytes = [&](std::size_t members) {
    return Gaussian::Bytes(config_.cma_es(), static_cast<double>(start_.size()),
                           static_cast<double>(members));
  };
  RequireMemory(bytes(cma.population()), "the saved population",
                "resume on a machine with more memory", bytes(population()));
  restarts_.Load(cma, checkpoint);
  scale_ = cma.scale();
  largest_scale_ = cma.largest_scale();
  best_ = cma.best();
  earlier_best_ = cma.earlier_best();
  flat_streak_ = cma.flat_streak();
  checkpoint.ReadWithin(start_, 2.0 * kLargestWeight);
  checkpoint.Require(space_.HasChoices(start_), "the start");
  gaussian_.Load(cma, checkpoint);
  RestartHistory();
  history_.Load(cma, checkpoint);
  choices_.Load(checkpoint);
  Draw(generation);
}

std::string_view HowToShrink(const pb::Config& config) {
  if (config.cma_es().noisy()) return "lower cma_es.max_population";
  if (Restarts::LargestPopulation(config) > static_cast<std::size_t>(config.population()))
    return "that is after its restarts; lower cma_es.max_restarts, or use cma_es { covariance: "
           "LIMITED }";
  return config.cma_es().covariance() == pb::CmaEsConfig::FULL
             ? "use cma_es { covariance: LIMITED }, snes or open_es, or a smaller population"
             : "use snes or open_es, or a smaller population";
}

}  // namespace

extern const StrategyKind kCmaEs = {.make = MakeStrategy<CmaEs>,
                                    .bytes = CmaEs::Bytes,
                                    .in_double = true,
                                    .largest_population = Restarts::LargestPopulation,
                                    .how_to_shrink = HowToShrink};

}  // namespace saltus::internal
