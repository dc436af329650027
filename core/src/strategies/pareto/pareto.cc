#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "core/src/noise/noise.h"
#include "core/src/strategies/pareto/breeder.h"
#include "core/src/strategies/pareto/climber.h"
#include "core/src/strategies/strategy_kinds.h"
#include "proto/src/strategy_rules.h"

namespace saltus::internal {
namespace {

bool IsBounded(const Space& space) {
  bool bounded = true;
  space.ForEachAxis([&](std::size_t /*i*/, const Axis& axis) { bounded &= axis.bounded(); });
  return bounded;
}

// Searches for a front with several sources of candidates, since no one source suits every problem:
// the ways of a Breeder, and two Climbers. Each gets a share that follows its recent gains.
class Pareto final : public Explorer {
 public:
  Pareto(const Settings& settings, const Space& space, ConstValues start, Team& team);
  static double Bytes(const Settings& settings, const Layout& layout, std::size_t population);

  void Sample(Ticket first, std::span<const Values> candidates) const override;
  ConstValues MeanAt(std::int64_t /*generation*/) const override { return mean_; }
  std::size_t population() const override { return sources_.size(); }
  double SigmaAt(std::int64_t /*generation*/) const override {
    return climbers_[0].emitter().sigma();
  }
  Ending Update(std::int64_t generation, std::span<const Scored> results) override;
  void Hear(std::span<const double> point, const Finding& finding) override;
  void StartFrom(const Experience& experience) override;

  void Save(CheckpointWriter& checkpoint) const override;
  void Load(CheckpointReader& checkpoint, std::int64_t generation) override;

 private:
  // The ways of breeding are the first sources, and the climbers follow.
  static constexpr std::size_t kClimbers = 2;
  static constexpr std::size_t kSources = Breeder::kWays + kClimbers;
  static constexpr std::size_t kRefiner = Breeder::kWays;
  static constexpr std::size_t kScout = kRefiner + 1;
  static constexpr std::uint8_t kAroundStart = kSources;
  using BySource = std::array<double, kSources>;

  // Both fade with time.
  struct Record {
    BySource gains{};
    BySource trials{};
    std::array<double, kClimbers> credits{};  // The members that each climber is owed.
  };

  static Emitter::Options OptionsOf(const pb::Config& config, std::size_t dimension,
                                    std::uint32_t number);
  Stream ChanceOf(std::int64_t generation, std::size_t member) const {
    return {config_.seed(), Purpose::kBreeding, static_cast<std::uint64_t>(generation),
            Low(member)};
  }
  std::span<double> PlacesOf(std::size_t member) {
    return std::span(places_).subspan(member * start_.size(), start_.size());
  }
  Costs CostsOf(const Finding& finding) const;
  std::size_t ParentsToKeep() const;
  BySource Shares() const;
  void TakeFindings();
  void Draw(std::int64_t generation);
  // Returns the member after its last.
  std::size_t DrawFrom(Climber& climber, std::size_t first, std::int64_t generation);
  void DrawAroundStart(std::size_t member, std::int64_t generation);

  const pb::Config& config_;
  const Space& space_;
  std::vector<double> signs_;
  std::vector<double> start_;
  Parents parents_;
  std::array<Climber, kClimbers> climbers_;
  Record record_;
  std::int64_t results_ = 0;
  // Of each member of this generation.
  std::vector<std::uint8_t> sources_;
  std::vector<double> places_;
  std::vector<double> mean_;  // The refiner's.
};

Emitter::Options Pareto::OptionsOf(const pb::Config& config, std::size_t dimension,
                                   std::uint32_t number) {
  const std::int64_t population = config.population();
  const std::int64_t own = std::clamp(UsualCmaPopulation(dimension), population / 3, population);
  return {config.seed(), number, static_cast<std::size_t>(own), config.pareto().sigma(),
          config.threads()};
}

Pareto::Pareto(const Settings& settings, const Space& space, ConstValues start, Team& /*team*/)
    : config_(settings.message),
      space_(space),
      signs_(ObjectiveSigns(config_)),
      start_(ToDoubles(start, space.searched().size())),
      parents_(signs_.size(), IsBounded(space)),
      climbers_{Climber(Climber::Role::kRefiner, OptionsOf(config_, start_.size(), 0),
                        signs_.size(), space, start_, parents_),
                Climber(Climber::Role::kScout, OptionsOf(config_, start_.size(), 1), signs_.size(),
                        space, start_, parents_)},
      sources_(config_.population()),
      places_(sources_.size() * start_.size()) {
  Draw(0);
}

double Pareto::Bytes(const Settings& settings, const Layout& layout, std::size_t population) {
  return kClimbers * Emitter::Bytes(OptionsOf(settings.message, layout.size(), 0), layout.size()) +
         sizeof(double) * static_cast<double>(population + 2 * kMostParents) *
             static_cast<double>(layout.size());
}

void Pareto::Sample(Ticket first, std::span<const Values> candidates) const {
  for (const Values& candidate : candidates)
    space_.PointAt(&places_[first.member++ * start_.size()], candidate);
}

Costs Pareto::CostsOf(const Finding& finding) const {
  Costs costs{};
  for (std::size_t j = 0; j < signs_.size(); ++j)
    costs[j] = std::clamp(-signs_[j] * finding.outputs[j], -kLargestCost, kLargestCost);
  return costs;
}

// A few parents reach the front sooner, and many then cover it better.
std::size_t Pareto::ParentsToKeep() const {
  constexpr std::size_t kResultsForOneMore = 300;
  if (parents_.all_infeasible()) return 4 * signs_.size();
  return std::min(4 * signs_.size() + results_ / kResultsForOneMore, 25 * signs_.size());
}

Pareto::BySource Pareto::Shares() const {
  constexpr std::int64_t kResultsBeforeScouting = 300;  // For each variable.
  BySource least = {0.12, 0.08, 0.06, 0.05, 0.25, 0.04};
  // While the objectives hardly conflict, the search is like one for a single objective.
  if (parents_.leaders() <= 3 * signs_.size()) least[kRefiner] = 0.4;
  BySource shares{};
  for (std::size_t i = 0; i < kSources; ++i) shares[i] = record_.gains[i] / (record_.trials[i] + 1);
  if (results_ < kResultsBeforeScouting * std::ssize(start_)) shares[kScout] = least[kScout] = 0;
  // A point in a gap moves no parent, but is worth about as much as the gaps are wide.
  shares[static_cast<std::size_t>(Breeder::Way::kBlend)] +=
      0.2 / Power(static_cast<double>(results_ + 1), 1.0 / static_cast<double>(signs_.size() - 1));
  const double gains = std::accumulate(shares.begin(), shares.end(), 0.0);
  const double fixed = std::accumulate(least.begin(), least.end(), 0.0);
  for (std::size_t i = 0; i < kSources; ++i)
    shares[i] = gains > 0 ? least[i] + (1 - fixed) * shares[i] / gains : least[i] / fixed;
  return shares;
}

std::size_t Pareto::DrawFrom(Climber& climber, std::size_t first, std::int64_t generation) {
  climber.emitter().Draw(generation);
  std::vector<double> point(space_.layout().size());
  for (std::size_t i = 0; i < climber.emitter().population(); ++i, ++first) {
    climber.emitter().Sample(i, std::span(point));
    std::ranges::copy(space_.Places(std::span<const double>(point)), PlacesOf(first).begin());
    sources_[first] = static_cast<std::uint8_t>(Breeder::kWays + (&climber - climbers_.data()));
  }
  return first;
}

void Pareto::DrawAroundStart(std::size_t member, std::int64_t generation) {
  std::vector<float> normals(start_.size());
  DrawNoise(
      {config_.seed(), Purpose::kPerturbation, static_cast<std::uint64_t>(generation), Low(member)},
      0, normals);
  std::vector<double> coordinates = start_;
  for (std::size_t i = 0; i < space_.axes(); ++i)
    coordinates[i] += config_.pareto().sigma() * normals[i];
  Dice dice(ChanceOf(generation, member));
  for (std::size_t i = 0; i < space_.unordered().size(); ++i)
    coordinates[space_.axes() + i] = static_cast<double>(dice.Below(space_.unordered()[i]));
  std::ranges::copy(space_.PlacesAt(coordinates), PlacesOf(member).begin());
  sources_[member] = kAroundStart;
}

void Pareto::Draw(std::int64_t generation) {
  const BySource shares = Shares();
  const auto members = static_cast<double>(population());
  std::size_t member = 0;
  for (std::size_t i = 0; i < kClimbers && space_.axes() > 0; ++i) {
    const auto needs = static_cast<double>(climbers_[i].emitter().population());
    double& credit = record_.credits[i];
    credit = std::min(credit + shares[Breeder::kWays + i] * members, 2 * needs);
    if (credit < needs || static_cast<double>(member) + needs > members) continue;
    credit -= needs;
    member = DrawFrom(climbers_[i], member, generation);
  }
  const Breeder breeder(space_, parents_, config_.pareto().sigma());
  const double bred = std::accumulate(shares.begin(), shares.begin() + Breeder::kWays, 0.0);
  for (; member < population(); ++member) {
    if (parents_.size() == parents_.added()) {
      DrawAroundStart(member, generation);
      continue;
    }
    Dice dice(ChanceOf(generation, member));
    std::uint8_t way = 0;
    for (double left = bred * dice.Uniform(); way + 1U < Breeder::kWays && left >= shares[way];)
      left -= shares[way++];
    sources_[member] = way;
    breeder.Breed(static_cast<Breeder::Way>(way), dice, PlacesOf(member));
  }
  mean_ = climbers_[0].emitter().Mean();
}

void Pareto::Hear(std::span<const double> point, const Finding& finding) {
  parents_.Add(CostsOf(finding), finding.violation) = space_.Places(point);
  if (parents_.added() == kMostParents) parents_.Select(kMostParents);
}

void Pareto::StartFrom(const Experience& experience) {
  results_ = static_cast<std::int64_t>(experience.count);
  // The start is the only parent if the prior's results could not be used.
  if (parents_.size() > 1) {
    parents_.Select(ParentsToKeep());
    Dice dice(ChanceOf(0, UINT32_MAX));
    climbers_[0].BeginAttempt(dice, 0);
  } else {
    std::ranges::copy(experience.elite[0], start_.begin());
    climbers_[0].emitter().Restart(start_, config_.pareto().sigma(), 0);
  }
  record_ = {};
  Draw(0);
}

void Pareto::TakeFindings() {
  std::vector<std::uint8_t> waiting(parents_.added(), kAroundStart);
  const auto select = [&] {
    const std::span<const double> gains = parents_.Select(ParentsToKeep());
    for (std::size_t i = 0; i < gains.size(); ++i) {
      if (waiting[i] != kAroundStart) record_.gains[waiting[i]] += gains[i];
    }
    waiting.clear();
  };
  constexpr double kResultsRemembered = 3000;
  const double kept = 1 / (1 + static_cast<double>(findings().size()) / kResultsRemembered);
  for (BySource* fading : {&record_.gains, &record_.trials}) {
    for (double& value : *fading) value = value < 1e-100 ? 0 : kept * value;
  }
  for (const Finding& one : findings()) {
    ++results_;
    if (sources_[one.member] != kAroundStart) ++record_.trials[sources_[one.member]];
    if (std::isinf(one.violation)) continue;
    const std::span<const double> places = PlacesOf(one.member);
    parents_.Add(CostsOf(one), one.violation).assign(places.begin(), places.end());
    waiting.push_back(sources_[one.member]);
    if (waiting.size() >= kMostParents / 4) select();
  }
  if (!waiting.empty()) select();
}

Ending Pareto::Update(std::int64_t generation, std::span<const Scored> /*results*/) {
  TakeFindings();
  Dice dice(ChanceOf(generation + 1, UINT32_MAX));
  for (std::size_t i = 0; i < kClimbers; ++i) {
    const std::size_t source = Breeder::kWays + i;
    const auto first =
        static_cast<std::size_t>(std::ranges::find(sources_, source) - sources_.begin());
    std::vector<Climber::Result> own;
    for (const Finding& one : findings()) {
      if (sources_[one.member] == source)
        own.push_back({one.member - first, CostsOf(one), one.violation});
    }
    climbers_[i].Learn(own, dice, generation + 1);
  }
  Draw(generation + 1);
  return {};
}

void Pareto::Save(CheckpointWriter& checkpoint) const {
  checkpoint.WriteCounts({results_});
  checkpoint.WriteArray(std::span(start_));
  checkpoint.WriteArray(std::span(places_));
  checkpoint.WriteArray(std::span(sources_));
  checkpoint.WriteArray(std::span(&record_, 1));
  parents_.Save(checkpoint);
  for (const Climber& climber : climbers_) climber.Save(checkpoint);
}

void Pareto::Load(CheckpointReader& checkpoint, std::int64_t generation) {
  results_ = checkpoint.ReadCounts<1>()[0];
  checkpoint.ReadWithin(start_, 2.0 * kLargestWeight);
  checkpoint.ReadWithin(places_, 1e100);
  checkpoint.ReadArray(std::span(sources_));
  checkpoint.ReadArray(std::span(&record_, 1));
  bool sound = space_.HasChoices(start_) && std::ranges::max(sources_) <= kAroundStart;
  for (std::size_t member = 0; member < population(); ++member)
    sound &= space_.HasChoices(PlacesOf(member));
  parents_.Load(checkpoint, space_);
  for (std::size_t i = 0; i < kClimbers; ++i) {
    climbers_[i].Load(checkpoint);
    climbers_[i].emitter().Draw(generation);
    const auto first = std::ranges::find(sources_, Breeder::kWays + i);
    const auto own =
        std::min<std::size_t>(climbers_[i].emitter().population(), sources_.end() - first);
    sound &= std::find(first + own, sources_.end(), Breeder::kWays + i) == sources_.end();
  }
  checkpoint.Require(sound, "the state of pareto");
  mean_ = climbers_[0].emitter().Mean();
}

}  // namespace

extern const StrategyKind kPareto = {
    .make = MakeStrategy<Pareto>,
    .bytes = Pareto::Bytes,
    .in_double = true,
    .how_to_shrink = [](const pb::Config& /*config*/) {
      return std::string_view("lower max_front, or use fewer parameters");
    }};

}  // namespace saltus::internal
