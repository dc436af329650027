#include "core/src/guides/surrogate/surrogate.h"

#include <cmath>
#include <optional>

#include "core/src/guides/surrogate/local_search.h"
#include "core/src/guides/surrogate/screening.h"
#include "proto/src/strategy_rules.h"

namespace saltus::internal {
namespace {

// In standard deviations of the strategy.
constexpr double kFirstRadius = 1.5;

Index EvidenceCapacity(std::size_t dimension) {
  return 8 * ModelCapacity(static_cast<Index>(dimension)) / 5;
}

class Surrogate final : public Guide {
 public:
  Surrogate(const pb::Config& config, const Space& space, Steerable& strategy)
      : config_(config),
        space_(space),
        strategy_(strategy),
        fresh_ranking_(config, space.searched().size(), space.has_jumps()),
        box_(space),
        size_(static_cast<Index>(space.searched().size())),
        outputs_(static_cast<Index>(fresh_ranking_.columns().outputs())),
        evidence_(size_, outputs_, EvidenceCapacity(space.searched().size())),
        screening_(space, box_, evidence_, strategy, outputs_, SamplingOf(config).round) {
    FixEigensBlocks();
    if (!space.has_jumps() && size_ <= kMostDenseAxes)
      local_.emplace(box_, fresh_ranking_.requirements(), outputs_);
  }

  void Sample(Ticket first, std::span<const Values> candidates) const override {
    for (const Values& candidate : candidates) {
      const double* const coordinates = &round_(0, first.member++);
      space_.Decode([=](std::size_t i) { return coordinates[i]; }, candidate);
    }
  }
  ConstValues MeanAt(std::int64_t generation) const override {
    return is_local_ ? SpanOf(centre_) : strategy_.MeanAt(generation);
  }
  std::size_t population() const override { return round_.cols(); }
  double sigma() const override {
    return strategy_.SigmaAt(0) * (is_local_ ? local_->radius() : 1);
  }

  void Hear(std::span<const double> point, std::span<const double> outputs) override {
    evidence_.Add(VectorOf(space_.Places(point)), outputs);
  }
  void FollowMean(const Ranking& ranking, std::int64_t generation) override {
    BeginAttempt(ranking, generation, is_local_);
  }
  Ending Advance(const Turn& turn) override;
  void Plan(const Report& report, std::int64_t /*issued*/) override {
    if (report.generation == 0) BeginAttempt(fresh_ranking_, 0, true);
  }
  void Save(CheckpointWriter& checkpoint) const override;
  void Load(CheckpointReader& checkpoint) override;

 private:
  void BeginAttempt(const Ranking& ranking, std::int64_t generation, bool locally);
  void ContinueLocally(const Ranking& ranking, std::int64_t generation);
  Vector CoordinatesOf(const Vector& place) const;

  const pb::Config& config_;
  const Space& space_;
  Steerable& strategy_;
  Ranking fresh_ranking_;  // As the search's is before the first generation.
  Box box_;
  Index size_;
  Index outputs_;
  Evidence evidence_;
  Screening screening_;
  std::optional<LocalSearch> local_;  // If the space allows one.
  bool is_local_ = false;
  Vector centre_;  // The coordinates of its centre.
  Matrix round_;   // Those of this generation's points, a column for each.
};

Vector Surrogate::CoordinatesOf(const Vector& place) const {
  const auto mean = std::get<std::span<const double>>(strategy_.MeanAt(0));
  Vector coordinates = place;
  space_.ForEachAxis([&](std::size_t axis, const Axis& along) {
    const auto i = static_cast<Index>(axis);
    coordinates[i] = along.Unfold(place[i], mean[axis]);
  });
  return coordinates;
}

void Surrogate::BeginAttempt(const Ranking& ranking, std::int64_t generation, bool locally) {
  is_local_ = locally && local_.has_value();
  if (!is_local_) {
    screening_.Begin(ranking, generation);
    round_ = screening_.Round();
    return;
  }
  const auto mean = std::get<std::span<const double>>(strategy_.MeanAt(0));
  // Unbounded variables restart from the same mean, which would lead the same way again.
  const bool restarted = strategy_.restarts() > 0 && evidence_.size() == 0;
  const std::vector<double> member = strategy_.CoordinatesOf(0);
  local_->Begin(VectorOf(space_.PlacesAt(restarted ? member : mean)),
                kFirstRadius * VectorOf(strategy_.Spreads()), evidence_);
  ContinueLocally(ranking, generation);
}

void Surrogate::ContinueLocally(const Ranking& ranking, std::int64_t generation) {
  using enum LocalSearch::Verdict;
  round_.resize(size_, SamplingOf(config_).round);
  const Stream chance{config_.seed(), Purpose::kProbes, static_cast<std::uint64_t>(generation)};
  LocalSearch::Verdict verdict = local_->Propose(evidence_, chance, round_);
  const Frame& frame = local_->frame();
  centre_ = CoordinatesOf(frame.centre);
  if (verdict == kGoesOn && round_.allFinite() && round_.cwiseAbs().maxCoeff() < kLargestWeight) {
    for (Index i = 0; i < round_.cols(); ++i) round_.col(i) = CoordinatesOf(round_.col(i));
    return;
  }
  if (verdict == kStalled) {
    // The strategy takes over the region's shape, but is wide enough to see past what stalled it.
    const double radius = local_->radius();
    const Matrix steps = frame.basis * (std::min(1.0, Power(radius, 0.3)) / radius);
    strategy_.Reshape(SpanOf(centre_), SpanOf(steps));
  } else {
    // The points would only lead back to the optimum that is known.
    evidence_.Clear();
  }
  strategy_.Redraw(strategy_.population(), generation);
  BeginAttempt(ranking, generation, false);
}

Ending Surrogate::Advance(const Turn& turn) {
  Matrix places(size_, round_.cols());
  Matrix outputs = Matrix::Constant(outputs_, round_.cols(), kNoValue);
  for (Index i = 0; i < round_.cols(); ++i)
    places.col(i) = VectorOf(space_.PlacesAt({&round_(0, i), space_.searched().size()}));
  for (std::size_t row = 0; row < turn.tickets.size(); ++row) {
    if (turn.outcomes.failed(row)) continue;
    const Index member = turn.tickets[row].ticket.member;
    outputs.col(member) = VectorOf(turn.outcomes.outputs(row));
    evidence_.Add(places.col(member), turn.outcomes.outputs(row));
  }
  if (is_local_) {
    local_->Learn(places, outputs);
    ContinueLocally(turn.ranking, turn.generation + 1);
    return {};
  }
  const std::int64_t restarts = strategy_.restarts();
  const Ending ending = screening_.Learn(outputs, turn);
  round_ = screening_.Round();
  if (strategy_.restarts() != restarts) {
    evidence_.Clear();
    BeginAttempt(turn.ranking, turn.generation + 1, true);
  }
  return ending;
}

void Surrogate::Save(CheckpointWriter& checkpoint) const {
  pb::Record record;
  pb::SurrogateRecord& own = *record.mutable_surrogate();
  own.set_evidence(evidence_.size());
  own.set_local(is_local_);
  if (!is_local_) own.set_drawn_at(screening_.drawn_at());
  checkpoint.Write(record);
  evidence_.Save(checkpoint);
  if (!is_local_) return screening_.Save(checkpoint);
  local_->Save(checkpoint);
  checkpoint.WriteArray(SpanOf(centre_));
  checkpoint.WriteArray(SpanOf(round_));
}

void Surrogate::Load(CheckpointReader& checkpoint) {
  const pb::SurrogateRecord own = checkpoint.Read(pb::Record::kSurrogate).surrogate();
  checkpoint.Require((!own.local() || local_) && IsCount(own.drawn_at()), "the surrogate's state");
  is_local_ = own.local();
  evidence_.Load(checkpoint, own.evidence());
  if (!is_local_) {
    screening_.Load(checkpoint, own.drawn_at());
    round_ = screening_.Round();
    return;
  }
  local_->Load(checkpoint);
  centre_.resize(size_);
  round_.resize(size_, SamplingOf(config_).round);
  checkpoint.ReadWithin(SpanOf(centre_), 1e100);
  checkpoint.ReadWithin(SpanOf(round_), 1e100);
}

}  // namespace

std::unique_ptr<Guide> MakeSurrogate(const pb::Config& config, const Space& space,
                                     Steerable& strategy) {
  return std::make_unique<Surrogate>(config, space, strategy);
}

double SurrogateBytes(const pb::Config& config, std::size_t dimension, std::size_t population) {
  const auto points = static_cast<double>(EvidenceCapacity(dimension) + population);
  const auto dense = static_cast<double>(std::min<std::size_t>(dimension, kMostDenseAxes));
  const double outputs = 1 + config.constraint_size();
  const auto row = static_cast<double>(dimension + ModelCapacity(static_cast<Index>(dimension)));
  return sizeof(double) * 5 * (points * (row + outputs) + outputs * dense * dense);
}

}  // namespace saltus::internal
