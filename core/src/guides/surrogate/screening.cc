#include "core/src/guides/surrogate/screening.h"

#include <cmath>
#include <numeric>

namespace saltus::internal {
namespace {

// A model is tested on so many of the latest points, and on no fewer than the second.
constexpr Index kTested = 12;
constexpr Index kFewestTested = 6;
constexpr double kTrustedAgreement = 0.6;

Expectations ExpectedOver(const Frame& frame) {
  return {.linear = 300,
          .round = 15,
          .diagonal = frame.dense() ? 0.6 : 60,
          .cubic = 1e-3,
          .rough = 1e-3,
          .remote = 1.5e-4,
          .poor = 5e-3};
}

// Then the model's optimum is probably finer than the objective can tell.
bool LatelyTied(const Evidence& evidence) {
  const auto latest = evidence.outputs().rightCols(std::min(evidence.size(), kTested));
  for (Index i = 0; i < latest.cols(); ++i) {
    for (Index j = 0; j < i; ++j) {
      if (latest.col(i) == latest.col(j)) return true;
    }
  }
  return false;
}

Outcomes OutcomesOf(const Matrix& outputs, const Ranking& ranking) {
  Outcomes outcomes(ranking.columns(), outputs.cols());
  for (Index i = 0; i < outputs.cols(); ++i)
    std::ranges::copy(outputs.col(i), outcomes.outputs(i).begin());
  return outcomes;
}

// With the ranking's present penalties, which stay as they are. A failure is minus infinity.
std::vector<double> MeritsOf(const Matrix& outputs, Ranking ranking) {
  std::vector<Scored> scored(outputs.cols());
  ranking.Rank(OutcomesOf(outputs, ranking), scored);
  std::vector<double> merits;
  merits.reserve(scored.size());
  for (const Scored& one : scored)
    merits.push_back(std::isnan(one.fitness) ? -INFINITY : one.fitness);
  return merits;
}

// Kendall's tau, where a tie counts as no agreement.
double Agreement(std::span<const double> a, std::span<const double> b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      if (a[i] != a[j] && b[i] != b[j]) sum += (a[i] < a[j]) == (b[i] < b[j]) ? 1 : -1;
    }
  }
  const auto count = static_cast<double>(a.size());
  return sum / (count * (count - 1) / 2);
}

}  // namespace

Screening::Screening(const Space& space, const Box& box, const Evidence& evidence,
                     Steerable& strategy, Index outputs, Index round)
    : space_(space),
      box_(box),
      evidence_(evidence),
      strategy_(strategy),
      round_(round),
      outputs_(outputs, 0) {}

Vector Screening::PlaceOf(const Vector& coordinates) const {
  return VectorOf(space_.PlacesAt(SpanOf(coordinates)));
}

void Screening::ReadPopulation() {
  const auto members = static_cast<Index>(strategy_.population());
  coordinates_.resize(static_cast<Index>(space_.searched().size()), members);
  for (Index m = 0; m < members; ++m) coordinates_.col(m) = VectorOf(strategy_.CoordinatesOf(m));
  outputs_.setZero(outputs_.rows(), members);
  stages_.assign(members, kWaiting);
  injected_ = -1;
}

// The frame is the strategy's distribution, in which a usual member has an offset of length 1.
void Screening::Fit(const Ranking& ranking) {
  model_.reset();
  if (evidence_.size() < 3) return;
  const auto axes = static_cast<Index>(space_.axes());
  const double root = std::sqrt(static_cast<double>(axes));
  const Vector mean = VectorOf(std::get<std::span<const double>>(strategy_.MeanAt(0)));
  frame_.centre = PlaceOf(mean);
  if (axes > kMostDenseAxes) {
    frame_.basis = root * VectorOf(strategy_.Spreads());
    frame_.inverse = frame_.basis.cwiseInverse();
  } else {
    frame_.inverse = Matrix::Zero(axes, axes);
    space_.ForEachAxis([&](std::size_t axis, const Axis& along) {
      const auto i = static_cast<Index>(axis);
      frame_.inverse(i, i) = (along.Reverses(mean[i]) ? -1 : 1) / root;
      strategy_.Whiten({&frame_.inverse(0, i), space_.axes()});
    });
    frame_.basis = InverseOf(frame_.inverse);
  }
  model_.emplace(evidence_, frame_,
                 Model::Options{.expected = ExpectedOver(frame_),
                                .points = 11 * ModelCapacity(frame_.centre.size()) / 10,
                                .latest = kTested,
                                .sign = ranking.requirements().sign()});
  if (!model_->sound()) model_.reset();
}

void Screening::Begin(const Ranking& ranking, std::int64_t generation) {
  drawn_at_ = generation;
  Fit(ranking);
  Open(ranking);
}

void Screening::Open(const Ranking& ranking) {
  ReadPopulation();
  if (model_ && !LatelyTied(evidence_)) InjectOptimum(ranking);
  ReuseResults();
  PredictTheRest();
  ChooseRound(ranking);
}

void Screening::InjectOptimum(const Ranking& ranking) {
  const Index axes = frame_.axes();
  if (axes == 0 || (!frame_.dense() && ranking.constrained())) return;
  const Programme programme(model_->Expand(), ranking.requirements());
  const Step step = BestStep(programme, frame_, box_, /*radius=*/1.25, /*margin=*/0.01);
  const Vector place = box_.Clamped(frame_.PlaceOf(step.offset));
  if (!step.offset.allFinite() || !(place.cwiseAbs().maxCoeff() < kLargestWeight)) return;
  // It takes the place of the member whose choices are most like the mean's.
  const auto mean = std::get<std::span<const double>>(strategy_.MeanAt(0));
  const Index choices = place.size() - axes;
  const Vector likeliest = VectorOf(mean.last(choices));
  Index most = -1;
  for (Index m = 0; m < coordinates_.cols(); ++m) {
    const Index same = (coordinates_.col(m).tail(choices).array() == likeliest.array()).count();
    if (same >= most) injected_ = m;
    most = std::max(most, same);
  }
  space_.ForEachAxis([&](std::size_t axis, const Axis& along) {
    const auto i = static_cast<Index>(axis);
    coordinates_(i, injected_) = along.Unfold(place[i], mean[axis]);
  });
}

// A round must be left, even if all of it is known.
void Screening::ReuseResults() {
  Index waiting = coordinates_.cols();
  const auto places = evidence_.places();
  // The model's optimum is the likeliest to be known, and is the last member if it can be.
  for (Index m = waiting - 1; m >= 0 && waiting > round_ && places.size() > 0; --m) {
    const Vector place = PlaceOf(coordinates_.col(m));
    for (Index i = 0; i < places.cols() && stages_[m] == kWaiting; ++i) {
      if (places(0, i) != place[0] || places.col(i) != place) continue;
      outputs_.col(m) = evidence_.outputs().col(i);
      stages_[m] = kEvaluated;
      --waiting;
    }
  }
}

void Screening::PredictTheRest() {
  if (!model_) return;
  Matrix places(coordinates_.rows(), Count(kWaiting));
  for (Index m = 0, column = 0; m < coordinates_.cols(); ++m) {
    if (stages_[m] == kWaiting) places.col(column++) = PlaceOf(coordinates_.col(m));
  }
  const Matrix predicted = model_->Predict(places);
  for (Index m = 0, column = 0; m < coordinates_.cols(); ++m) {
    if (stages_[m] == kWaiting) outputs_.col(m) = predicted.col(column++);
  }
}

// Each round is half as large as all before it, and none is smaller than the config's.
void Screening::ChooseRound(const Ranking& ranking) {
  const Index waiting = Count(kWaiting);
  Index size = std::max({round_, Count(kEvaluated) / 2, (coordinates_.cols() + 49) / 50});
  if (waiting - size < round_) size = waiting;
  const std::vector<double> merits = MeritsOf(outputs_, ranking);
  std::vector<Index> members(stages_.size());
  std::iota(members.begin(), members.end(), 0);
  std::erase_if(members, [&](Index m) { return stages_[m] != kWaiting; });
  std::ranges::stable_sort(members, [&](Index a, Index b) { return merits[a] > merits[b]; });
  for (const Index m : std::span(members).first(size)) stages_[m] = kInRound;
}

Matrix Screening::Round() const {
  Matrix round(coordinates_.rows(), Count(kInRound));
  for (Index m = 0, column = 0; m < coordinates_.cols(); ++m) {
    if (stages_[m] == kInRound) round.col(column++) = coordinates_.col(m);
  }
  return round;
}

bool Screening::Trusts(const Ranking& ranking) const {
  const Index count = std::min(evidence_.size(), kTested);
  if (!model_ || count < kFewestTested) return false;
  Matrix both(outputs_.rows(), 2 * count);
  both << evidence_.outputs().rightCols(count), model_->PredictLeftOut(count);
  const std::vector<double> merits = MeritsOf(both, ranking);
  return Agreement(std::span(merits).first(count), std::span(merits).last(count)) >=
         kTrustedAgreement;
}

Ending Screening::Learn(const Matrix& outputs, const Guide::Turn& turn) {
  for (Index m = 0, column = 0; m < coordinates_.cols(); ++m) {
    if (stages_[m] != kInRound) continue;
    outputs_.col(m) = outputs.col(column++);
    stages_[m] = kEvaluated;
  }
  Index failures = 0;
  for (Index m = 0; m < outputs_.cols(); ++m)
    failures += stages_[m] == kEvaluated && !outputs_.col(m).allFinite() ? 1 : 0;
  Fit(turn.ranking);
  PredictTheRest();
  // The model knows nothing of failures, so it may have ranked others like these first.
  const bool many_failed = 4 * failures > Count(kEvaluated);
  if (Count(kWaiting) > 0 && (many_failed || !Trusts(turn.ranking))) {
    ChooseRound(turn.ranking);
    return {};
  }
  if (injected_ >= 0) strategy_.Inject(injected_, {&coordinates_(0, injected_), space_.axes()});
  std::vector<Scored> members(stages_.size());
  for (std::size_t m = 0; m < members.size(); ++m)
    members[m].ticket = {turn.generation, static_cast<std::int64_t>(m)};
  const Ending ending = turn.teach(OutcomesOf(outputs_, turn.ranking), members);
  drawn_at_ = turn.generation + 1;
  Open(turn.ranking);
  return ending;
}

void Screening::Save(CheckpointWriter& checkpoint) const {
  checkpoint.WriteArray(std::span(&injected_, 1));
  checkpoint.WriteArray(std::span(stages_));
  checkpoint.WriteArray(SpanOf(outputs_));
  if (injected_ >= 0) checkpoint.WriteArray(std::span(&coordinates_(0, injected_), space_.axes()));
}

void Screening::Load(CheckpointReader& checkpoint, std::int64_t drawn_at) {
  drawn_at_ = drawn_at;
  strategy_.Redraw(strategy_.population(), drawn_at);
  ReadPopulation();
  checkpoint.ReadArray(std::span(&injected_, 1));
  checkpoint.ReadArray(std::span(stages_));
  checkpoint.Require(injected_ < coordinates_.cols() && Count(kInRound) > 0 &&
                         std::ranges::max(stages_) <= kEvaluated,
                     "the surrogate's population");
  checkpoint.ReadArray(SpanOf(outputs_));
  if (injected_ >= 0) checkpoint.ReadWithin({&coordinates_(0, injected_), space_.axes()}, 1e100);
}

}  // namespace saltus::internal
