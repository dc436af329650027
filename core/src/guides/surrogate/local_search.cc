#include "core/src/guides/surrogate/local_search.h"

#include <cmath>

#include "base/src/portable_math.h"

namespace saltus::internal {
namespace {

// Near the centre the objective is taken to be smooth, so no point counts as rough.
constexpr Expectations kSmooth{.linear = 1000,
                               .round = 2,
                               .diagonal = 0.25,
                               .cubic = 0.007,
                               .rough = 0,
                               .remote = 0.0025,
                               .poor = 1e-5};

// What the radius is multiplied by after a step of this length, which kept this share of its
// promise.
constexpr double kPoorStep = 0.1;
double GrowthAfter(double length, double ratio) {
  constexpr double kGoodStep = 0.6;
  if (!(ratio > kPoorStep)) return std::clamp(1.5 * length, 0.25, 1.0);
  return ratio < kGoodStep ? std::clamp(1.7 * length, 0.7, 1.0)
                           : std::clamp(3.3 * length, 0.7, 1.8);
}

Vector RandomDirection(Stream chance, Index member, Index size) {
  chance.member = static_cast<std::uint32_t>(member);
  Vector direction(size);
  for (Index i = 0; i < size; ++i) direction[i] = chance.Uniform(Low(i)) - 0.5;
  return direction.normalized();
}

// From a twentieth to 1, so that spare points differ even along a single axis.
double RandomLength(Stream chance, Index member, Index size) {
  chance.member = static_cast<std::uint32_t>(member);
  return Exp(-3 * chance.Uniform(Low(size)));
}

}  // namespace

LocalSearch::LocalSearch(const Box& box, const Requirements& requirements, Index outputs)
    : box_(box),
      requirements_(requirements),
      frame_{Vector::Zero(axes()), Matrix::Zero(axes(), axes()), Matrix::Zero(axes(), axes())},
      outputs_(Vector::Zero(outputs)),
      expected_(outputs_),
      slopes_(outputs_),
      hessians_(outputs, frame_.basis) {}

void LocalSearch::Begin(const Vector& centre, const Vector& radii, const Evidence& evidence) {
  state_ = {};
  frame_ = {centre, radii.asDiagonal(), radii.cwiseInverse().asDiagonal()};
  for (Vector* vector : {&outputs_, &expected_, &slopes_}) vector->setZero();
  for (Matrix& hessian : hessians_) hessian.setZero();
  if (evidence.size() == 0) return;
  constexpr double kSamePoint = 0.01;
  if (frame_.OffsetsOf(evidence.places()).colwise().norm().minCoeff() < kSamePoint)
    state_.surveyed = 1;
  if (evidence.size() > 2 * axes()) state_.surveyed = static_cast<double>(2 * axes() + 1);
}

// The centre, and then two points along each axis. They lie to one side if a bound is near.
void LocalSearch::Survey(const Stream& chance, Matrix& places) {
  for (Index column = 0; column < places.cols(); ++column) {
    const auto number = static_cast<Index>(state_.surveyed++);
    Vector offset = Vector::Zero(axes());
    if (number > 2 * axes()) {
      offset = RandomDirection(chance, column, axes()) * RandomLength(chance, column, axes());
    } else if (number > 0) {
      const Index i = (number - 1) % axes();
      const double above = (box_.high[i] - frame_.centre[i]) * frame_.inverse(i, i);
      const double below = (frame_.centre[i] - box_.low[i]) * frame_.inverse(i, i);
      const double first = above >= below ? std::min(above, 1.0) : -std::min(below, 1.0);
      offset[i] = number <= axes() ? first : std::min(above, below) > 0.3 ? -first : first / 2;
    }
    places.col(column) = box_.Clamped(frame_.PlaceOf(offset));
  }
}

void LocalSearch::CentreOnBest(const Evidence& evidence) {
  Quality best;
  for (Index i = 0; i < evidence.size(); ++i) {
    const Vector outputs = evidence.outputs().col(i);
    const Quality quality = requirements_.QualityOf(SpanOf(outputs));
    if (!requirements_.Better(quality, best)) continue;
    best = quality;
    outputs_ = outputs;
    frame_.centre = evidence.places().col(i);
  }
  state_.centred = 1;
}

double LocalSearch::Distance(const Vector& outputs) const {
  double distance = 0;
  for (const Limit& limit : requirements_.limits()) {
    const double excess = limit.Excess(SpanOf(outputs));
    const double slope = slopes_[static_cast<Index>(limit.output)];
    if (excess > 0) distance = std::max(distance, slope > 0 ? excess / slope : 1);
  }
  return distance;
}

double LocalSearch::Merit(const Vector& outputs) const {
  return requirements_.sign() * (outputs_[0] - outputs[0]) + state_.price * Distance(outputs);
}

void LocalSearch::Learn(const Matrix& places, const Matrix& outputs) {
  state_.evaluations += static_cast<double>(places.cols());
  if (state_.centred == 0) return;
  const Matrix bounded = outputs.cwiseMax(-kLargestModelled).cwiseMin(kLargestModelled);
  const Vector first = bounded.col(0);
  const double gain = Merit(outputs_) - Merit(first);
  for (Index i = 0; i < places.cols(); ++i) {
    constexpr double kRecent = 0.15;
    state_.failures += kRecent * ((outputs.col(i).allFinite() ? 0 : 1) - state_.failures);
    state_.ties = outputs.col(i) == outputs_ ? state_.ties + 1 : 0;
    if (!outputs.col(i).allFinite() || !(Merit(bounded.col(i)) < Merit(outputs_))) continue;
    outputs_ = bounded.col(i);
    frame_.centre = places.col(i);
  }
  // A failure leaves the model as it was, so only a smaller region can give another point.
  if (!outputs.col(0).allFinite()) return Resize(0.6);
  if (state_.length == 0) return;
  JudgeStep(first);
  const double ratio = gain / state_.promise;
  state_.failed = ratio > kPoorStep ? 0 : 1;
  Resize(GrowthAfter(state_.length, ratio));
  const bool arrived = std::abs(ratio - 1) < 0.5;
  state_.trusted_radius = arrived ? state_.radius : std::max(state_.trusted_radius, state_.radius);
}

// The next step keeps as far from the limits as the models of those nearby have just been wrong.
void LocalSearch::JudgeStep(const Vector& outputs) {
  constexpr double kNear = 0.3;
  constexpr double kMemory = 0.3;
  double error = 0;
  for (const Limit& limit : requirements_.limits()) {
    const auto k = static_cast<Index>(limit.output);
    const double reach = state_.length * slopes_[k];
    if (limit.Excess(SpanOf(outputs)) > -kNear * reach && reach > 0)
      error = std::max(error, std::abs(outputs[k] - expected_[k]) / reach);
  }
  state_.margin = std::clamp(std::max(error, kMemory * state_.margin), 1e-6, 0.05);
}

void LocalSearch::Resize(double factor) {
  state_.radius *= factor;
  frame_.basis *= factor;
  frame_.inverse /= factor;
  for (Matrix& hessian : hessians_) hessian *= factor * factor;
  slopes_ *= factor;
  state_.price *= factor;
}

bool LocalSearch::Promise(const std::vector<Quadratic>& models, const Programme& programme,
                          const Step& step) {
  for (Index k = 0; k < outputs_.size(); ++k) expected_[k] = models[k].At(step.offset);
  const double rise = programme.cost.At(step.offset);
  const double approach = Distance(outputs_) - Distance(expected_);
  state_.price =
      std::max({1.5 * step.price, slopes_[0] / 2, approach > 0 ? 2 * rise / approach : 0});
  if (state_.price == 0) state_.price = 1;
  state_.promise = state_.price * approach - rise;
  constexpr double kRounding = 1e-15;
  constexpr double kShortest = 1e-3;
  return state_.promise > kRounding * std::abs(outputs_[0]) && step.offset.norm() > kShortest;
}

void LocalSearch::Probe(Matrix doubt, const Vector& downhill, const Stream& chance, Index first,
                        Matrix& places) const {
  constexpr int kPowers = 8;
  for (Index column = first; column < places.cols(); ++column) {
    Vector direction = RandomDirection(chance, column, axes());
    for (int power = 0; power < kPowers && column - first < axes(); ++power) {
      const Vector turned = (doubt * direction).normalized();
      if (turned.allFinite() && turned.norm() > 0.5) direction = turned;
    }
    const Vector along = doubt * direction;
    doubt -= along * along.transpose() / (std::abs(direction.dot(along)) + 1e-9);
    if (direction.dot(downhill) < 0) direction = -direction;
    if (column - first >= axes()) direction *= RandomLength(chance, column, axes());
    Matrix sides(axes(), 2);
    sides << box_.Clamped(frame_.PlaceOf(direction)), box_.Clamped(frame_.PlaceOf(-direction));
    const Vector reach = (frame_.OffsetsOf(sides).transpose() * direction).cwiseAbs();
    places.col(column) = sides.col(reach[0] < reach[1] / 2 ? 1 : 0);
  }
}

// A curvature that is small beside the slope makes no difference within the region.
void LocalSearch::FollowCurvature(const Step& step, const Quadratic& cost) {
  const Spectrum spectrum(step.hessian);
  const double least =
      1.2 * cost.gradient.stableNorm() + 3e-4 * spectrum.values.cwiseAbs().maxCoeff();
  if (!(least > 1e-290) || !spectrum.values.allFinite()) return;
  Vector logs =
      spectrum.values.unaryExpr([&](double value) { return Log(std::abs(value) + least); });
  constexpr double kRate = 0.08;
  constexpr double kLargestChange = 0.25;
  logs = (kRate * (logs.mean() - logs.array())).cwiseMax(-kLargestChange).cwiseMin(kLargestChange);
  const Vector factors = (logs.array() - logs.mean()).unaryExpr([](double x) { return Exp(x); });
  const Matrix& turn = spectrum.vectors;
  const Matrix change = turn * factors.asDiagonal() * turn.transpose();
  Frame next{frame_.centre, frame_.basis * change,
             turn * factors.cwiseInverse().asDiagonal() * turn.transpose() * frame_.inverse};
  constexpr double kLongest = 1e7;
  if ((next.basis.cwiseAbs() * next.inverse.cwiseAbs()).trace() > kLongest) return;
  frame_ = std::move(next);
  for (Matrix& hessian : hessians_) hessian = change * hessian * change;
}

LocalSearch::Verdict LocalSearch::Propose(const Evidence& evidence, const Stream& chance,
                                          Matrix& places) {
  const auto n = static_cast<double>(axes());
  if (state_.surveyed <= 2 * n) {
    Survey(chance, places);
    return Verdict::kGoesOn;
  }
  if (state_.centred == 0) {
    if (evidence.size() <= axes()) return Verdict::kFruitless;
    CentreOnBest(evidence);
  }
  constexpr double kSmallestRadius = 1e-10;
  constexpr double kLargestRadius = 1e6;
  constexpr double kMostUntrustedShrinking = 1e-3;
  constexpr double kMostRoundsPerAxis = 100;
  constexpr double kMostFailures = 0.5;
  constexpr double kResolvedRadius = 1e-3;
  // Equal results mean a plateau, or in a tiny region the end of the objective's digits.
  if (state_.ties > n + 1)
    return state_.radius < kResolvedRadius ? Verdict::kConverged : Verdict::kStalled;
  if (state_.failures > kMostFailures) return Verdict::kStalled;
  state_.length = 0;
  while (state_.radius >= kSmallestRadius) {
    if (state_.radius < kMostUntrustedShrinking * state_.trusted_radius ||
        state_.radius > kLargestRadius ||
        state_.evaluations > kMostRoundsPerAxis * n * static_cast<double>(places.cols()))
      return Verdict::kStalled;
    if (const std::optional<Verdict> verdict = ProposeOrShrink(evidence, chance, places))
      return *verdict;
  }
  return Verdict::kConverged;
}

std::optional<LocalSearch::Verdict> LocalSearch::ProposeOrShrink(const Evidence& evidence,
                                                                 const Stream& chance,
                                                                 Matrix& places) {
  const Model model(evidence, frame_,
                    {.expected = kSmooth,
                     .points = 9 * ModelCapacity(axes()) / 10,
                     .sign = requirements_.sign(),
                     .hessians = hessians_});
  if (!model.sound()) return Verdict::kStalled;
  std::vector<Quadratic> models = model.Expand();
  for (Index k = 0; k < outputs_.size(); ++k) {
    models[k].value = outputs_[k];
    slopes_[k] = models[k].gradient.stableNorm();
    if (!(slopes_[k] + models[k].hessian.norm() < 1e150)) return Verdict::kStalled;
    hessians_[k] = models[k].hessian;
  }
  if (slopes_.maxCoeff() == 0 && hessians_[0].isZero(0)) return Verdict::kFruitless;
  const Programme programme(models, requirements_);
  const Step step = BestStep(programme, frame_, box_, 1, state_.margin);
  if (!step.offset.allFinite()) return Verdict::kStalled;
  const bool promises = Promise(models, programme, step);

  // A poor step shrinks the region only once the points about the centre are known to be enough.
  const auto n = static_cast<double>(axes());
  const Matrix doubt = model.GradientDoubt();
  const bool doubtful = doubt.trace() > 0.3 * n && state_.probes < 1.5 * n;
  const bool failed = std::exchange(state_.failed, 0) != 0;
  const bool probes = doubtful && (!promises || (failed && places.cols() == 1));
  state_.probes = probes ? state_.probes + 1 : 0;
  if (!probes && !promises) {
    if (std::abs(state_.promise) <= 1e-14 * std::abs(outputs_[0]) && Distance(outputs_) == 0)
      return Verdict::kConverged;
    state_.failed = failed ? 1 : 0;
    state_.trusted_radius *= 0.1;
    Resize(0.1);
    return std::nullopt;
  }
  if (!probes && failed) {
    Resize(0.75);
    return std::nullopt;
  }
  Probe(doubt, step.offset, chance, probes ? 0 : TakeStep(programme, step, places), places);
  FollowCurvature(step, programme.cost);
  return Verdict::kGoesOn;
}

// A round with room for it also tries a shorter step.
Index LocalSearch::TakeStep(const Programme& programme, const Step& step, Matrix& places) {
  state_.length = step.offset.norm();
  places.col(0) = box_.Clamped(frame_.PlaceOf(step.offset));
  if (places.cols() <= 2) return 1;
  const Vector shorter = state_.length < 0.9
                             ? step.offset / 2
                             : BestStep(programme, frame_, box_, 0.4, state_.margin).offset;
  if (!shorter.allFinite()) return 1;
  places.col(1) = box_.Clamped(frame_.PlaceOf(shorter));
  return 2;
}

void LocalSearch::Save(CheckpointWriter& checkpoint) const {
  checkpoint.WriteArray(std::span(&state_, 1));
  for (const Vector* vector : {&frame_.centre, &outputs_, &expected_, &slopes_})
    checkpoint.WriteArray(SpanOf(*vector));
  for (const Matrix* matrix : {&frame_.basis, &frame_.inverse})
    checkpoint.WriteArray(SpanOf(*matrix));
  for (const Matrix& hessian : hessians_) checkpoint.WriteArray(SpanOf(hessian));
}

void LocalSearch::Load(CheckpointReader& checkpoint) {
  checkpoint.ReadArray(std::span(&state_, 1));
  checkpoint.Require(state_.surveyed >= 0 && state_.surveyed < 1e9 && state_.radius > 0 &&
                         std::isfinite(state_.radius),
                     "the state of the local search");
  checkpoint.ReadWithin(SpanOf(frame_.centre), kLargestModelled);
  for (Vector* vector : {&outputs_, &expected_, &slopes_}) checkpoint.ReadArray(SpanOf(*vector));
  for (Matrix* matrix : {&frame_.basis, &frame_.inverse})
    checkpoint.ReadWithin(SpanOf(*matrix), 1e200);
  for (Matrix& hessian : hessians_) checkpoint.ReadArray(SpanOf(hessian));
}

}  // namespace saltus::internal
