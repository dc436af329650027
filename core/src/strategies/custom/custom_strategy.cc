#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "base/src/errors.h"
#include "core/src/strategies/custom/registry.h"
#include "core/src/strategies/strategy_kinds.h"
#include "optimizers/src/declared_settings.h"
#include "proto/src/output_values.h"
#include "proto/src/validate.h"

namespace saltus::internal {
namespace {

constexpr std::string_view kOwnStateSection = "own_state";

// What the user's functions have drawn. It is all that sampling needs, so they may be absent.
class Proposals final : public Distribution {
 public:
  Proposals(const Space& space, std::size_t population)
      : mean(space.searched().size()), candidates(population * mean.size()), space_(&space) {}

  void Sample(Ticket first, std::span<const Values> points) const override {
    for (const Values& point : points)
      space_->PointAt(&candidates[first.member++ * mean.size()], point);
  }
  ConstValues MeanAt(std::int64_t /*generation*/) const override { return coordinates_; }
  std::size_t population() const override { return candidates.size() / mean.size(); }

  // Clips the values to the bounds. Returns whether they could be used.
  bool Settle() {
    const auto usable = [&](double value) { return std::abs(value) <= 2.0 * kLargestWeight; };
    if (!std::ranges::all_of(mean, usable) || !std::ranges::all_of(candidates, usable))
      return false;
    for (std::vector<double>* rows : {&mean, &candidates}) {
      for (std::size_t first = 0; first < rows->size(); first += mean.size()) {
        space_->ForEachAxis([row = &(*rows)[first]](std::size_t i, const Axis& axis) {
          row[i] = std::clamp(row[i], axis.low(), axis.high());
        });
      }
    }
    coordinates_ = space_->CoordinatesAt(mean);
    return true;
  }

  void Load(CheckpointReader& checkpoint) {
    checkpoint.ReadArray(std::span(mean));
    checkpoint.ReadArray(std::span(candidates));
    checkpoint.Require(Settle(), "a candidate");
  }

  // As places.
  std::vector<double> mean;
  std::vector<double> candidates;

 private:
  const Space* space_;
  std::vector<double> coordinates_;
};

// A strategy that the user has registered. Its functions work on copies, which are kept only if
// they return, and have written usable values.
class UsersStrategy final : public Explorer {
 public:
  UsersStrategy(const Settings& settings, const Space& space, ConstValues start, Team& team);
  static double Bytes(const Settings& settings, const Layout& layout, std::size_t population);

  void Sample(Ticket first, std::span<const Values> points) const override {
    now_.proposals.Sample(first, points);
  }
  ConstValues MeanAt(std::int64_t generation) const override {
    return now_.proposals.MeanAt(generation);
  }
  std::size_t population() const override { return config_.population(); }
  double SigmaAt(std::int64_t /*generation*/) const override {
    return config_.custom_strategy().sigma();
  }
  Ending Update(std::int64_t generation, std::span<const Scored> results) override;
  void StartFrom(const Experience& experience) override { Begin(experience.elite[0]); }

  void Save(CheckpointWriter& checkpoint) const override;
  void Load(CheckpointReader& checkpoint, std::int64_t generation) override;

 private:
  struct State {
    Proposals proposals;
    std::vector<std::vector<double>> arrays{};
  };

  static std::vector<std::size_t> SizesOf(const CustomStrategy& own, std::size_t population,
                                          std::size_t dimension) {
    return own.state_sizes ? own.state_sizes(population, dimension) : std::vector<std::size_t>();
  }
  void Begin(std::span<const double> coordinates);
  // It works on next_.
  StrategyStep StepOf(std::int64_t generation);
  void Learn(std::int64_t generation, std::span<const Scored> results);
  // Commits next_, if it can be used.
  bool Propose(std::int64_t generation);

  const pb::Config& config_;
  const Space& space_;
  std::shared_ptr<const CustomStrategy> own_;
  std::vector<RuleSetting> settings_;
  std::vector<double> start_;
  std::vector<double> lower_;
  std::vector<double> upper_;
  State now_;
  State next_;
  std::vector<std::span<double>> views_;
};

UsersStrategy::UsersStrategy(const Settings& settings, const Space& space, ConstValues start,
                             Team& /*team*/)
    : config_(settings.message),
      space_(space),
      own_(RegisteredStrategy(settings)),
      settings_(ApplyGiven(settings, "strategy", own_->settings,
                           config_.custom_strategy().setting(), "custom_strategy.setting")),
      start_(space.axes()),
      now_{{space, population()}},
      next_(now_) {
  if (Collects(config_) && !own_->reads_outputs) {
    settings.Reject("custom_strategy.name", Quoted(config_.custom_strategy().name()),
                    "sees only the first objective; to give it several objectives or a descriptor, "
                    "register it with `reads_outputs`");
  }
  space.ForEachAxis([&](std::size_t /*i*/, const Axis& axis) {
    lower_.push_back(axis.low());
    upper_.push_back(axis.high());
  });
  for (const std::size_t size : SizesOf(*own_, population(), space.axes()))
    now_.arrays.emplace_back(size);
  // Without a start, a Load follows.
  if (SizeOf(start) == 0) {
    now_.proposals.Settle();
  } else {
    Begin(ToDoubles(start, start_.size()));
  }
}

double UsersStrategy::Bytes(const Settings& settings, const Layout& layout,
                            std::size_t population) {
  double values = static_cast<double>(population + 4) * static_cast<double>(layout.size());
  for (const std::size_t size : SizesOf(*RegisteredStrategy(settings), population, layout.size()))
    values += static_cast<double>(size);
  return 3 * sizeof(double) * values;
}

void UsersStrategy::Begin(std::span<const double> coordinates) {
  start_ = space_.PlacesAt(coordinates);
  next_ = now_;
  next_.proposals.mean = start_;
  for (std::vector<double>& array : next_.arrays) std::ranges::fill(array, 0);
  if (!Propose(0))
    Refuse("the strategy {} left a first candidate unwritten, or wrote a value that is not finite",
           Quoted(config_.custom_strategy().name()));
}

StrategyStep UsersStrategy::StepOf(std::int64_t generation) {
  views_.assign(next_.arrays.begin(), next_.arrays.end());
  return {.generation = generation,
          .population = population(),
          .dimension = start_.size(),
          .sigma = SigmaAt(generation),
          .start = start_,
          .lower = lower_,
          .upper = upper_,
          .settings = settings_,
          .state = views_,
          .mean = next_.proposals.mean,
          .candidates = next_.proposals.candidates,
          .next_draw = {config_.seed()}};
}

bool UsersStrategy::Propose(std::int64_t generation) {
  // A candidate that is never written would be scored as if it had been chosen.
  std::ranges::fill(next_.proposals.candidates, kNoValue);
  StrategyStep step = StepOf(generation);
  own_->propose(step);
  if (!next_.proposals.Settle()) return false;
  std::swap(now_, next_);
  return true;
}

void UsersStrategy::Learn(std::int64_t generation, std::span<const Scored> results) {
  const std::size_t width = findings()[0].outputs.size();
  std::vector<double> merits(population(), -INFINITY);
  std::vector<double> fitness = merits;
  std::vector<double> violations(population(), INFINITY);
  std::vector<double> outputs(population() * width, kNoValue);
  for (const Finding& one : findings()) {
    if (std::isinf(one.violation)) continue;
    fitness[one.member] = GoalSign(config_) * one.outputs[0];
    violations[one.member] = one.violation;
    std::ranges::copy(one.outputs, &outputs[one.member * width]);
  }
  for (const Scored& one : results) {
    if (!std::isnan(one.fitness)) merits[one.ticket.member] = one.fitness;
  }
  StrategyStep step = StepOf(generation);
  step.merits = merits;
  step.fitness = fitness;
  step.violations = violations;
  step.outputs = outputs;
  step.next_draw.number = std::uint32_t{1} << 31;
  own_->learn(step);
}

Ending UsersStrategy::Update(std::int64_t generation, std::span<const Scored> results) {
  next_ = now_;
  if (!results.empty()) Learn(generation, results);
  return Propose(generation + 1) ? Ending() : Ending{StopReason::kDiverged};
}

void UsersStrategy::Save(CheckpointWriter& checkpoint) const {
  checkpoint.WriteArray(std::span(now_.proposals.mean));
  checkpoint.WriteArray(std::span(now_.proposals.candidates));
  checkpoint.BeginSection(kOwnStateSection);
  checkpoint.WriteArray(std::span(start_));
  checkpoint.WriteCounts({std::ssize(now_.arrays)});
  for (const std::vector<double>& array : now_.arrays) {
    checkpoint.WriteCounts({std::ssize(array)});
    checkpoint.WriteArray(std::span(array));
  }
}

void UsersStrategy::Load(CheckpointReader& checkpoint, std::int64_t /*generation*/) {
  const auto require_count = [&](std::size_t count) {
    if (std::cmp_equal(checkpoint.ReadCounts<1>()[0], count)) return;
    Refuse("{}: the strategy {} had a state of other sizes when this was saved",
           checkpoint.path().string(), Quoted(config_.custom_strategy().name()));
  };
  now_.proposals.Load(checkpoint);
  checkpoint.EnterSection(kOwnStateSection);
  checkpoint.ReadWithin(start_, 2.0 * kLargestWeight);
  require_count(now_.arrays.size());
  for (std::vector<double>& array : now_.arrays) {
    require_count(array.size());
    checkpoint.ReadArray(std::span(array));
  }
}

std::unique_ptr<Distribution> LoadProposals(const pb::Config& config, const Space& space,
                                            CheckpointReader& checkpoint) {
  checkpoint.RequireRoomFor(sizeof(double) * static_cast<double>(config.population()) *
                            static_cast<double>(space.axes()));
  auto proposals = std::make_unique<Proposals>(space, config.population());
  proposals->Load(checkpoint);
  return proposals;
}

}  // namespace

extern const StrategyKind kCustomStrategy = {
    .make = MakeStrategy<UsersStrategy>,
    .bytes = UsersStrategy::Bytes,
    .load_distribution = LoadProposals,
    .in_double = true,
    .how_to_shrink = [](const pb::Config& /*config*/) {
      return std::string_view("use a smaller population or state, or fewer parameters");
    }};

}  // namespace saltus::internal
