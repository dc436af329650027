#include "saltus/moments.h"

#include <algorithm>
#include <cmath>

#include "base/src/errors.h"

namespace saltus {
namespace {

using internal::Refuse;

void FitSize(Moments& moments, std::size_t size) {
  if (moments.count == 0) {
    moments.mean.assign(size, 0);
    moments.squares.assign(size, 0);
  }
  if (moments.mean.size() != size || moments.squares.size() != size)
    Refuse("the moments have {} features, not {}", moments.mean.size(), size);
}

template <class Values>
void RequireFinite(const Values& values) {
  const auto bad =
      std::find_if(values.begin(), values.end(), [](auto value) { return !std::isfinite(value); });
  if (bad != values.end())
    Refuse("feature {} is {}: it must be finite", bad - values.begin(), *bad);
}

// Welford's update.
template <class Real>
void AddSample(Moments& moments, View<const Real> sample) {
  RequireFinite(sample);
  FitSize(moments, sample.size());
  const double share = 1 / static_cast<double>(++moments.count);
  for (std::size_t i = 0; i < sample.size(); ++i) {
    const double distance = sample[i] - moments.mean[i];
    moments.mean[i] += distance * share;
    moments.squares[i] += distance * (sample[i] - moments.mean[i]);
  }
}

}  // namespace

void Moments::Add(View<const float> sample) { AddSample(*this, sample); }
void Moments::Add(View<const double> sample) { AddSample(*this, sample); }

// Chan, Golub and LeVeque's pairwise update.
void Moments::Merge(const Moments& other) {
  if (other.count == 0) return;
  if (other.count < 0 || other.squares.size() != other.mean.size())
    Refuse("moments need a count of at least 0, and as many sums of squares as means");
  RequireFinite(other.mean);
  RequireFinite(other.squares);
  FitSize(*this, other.mean.size());
  const double share = static_cast<double>(other.count) / static_cast<double>(count + other.count);
  for (std::size_t i = 0; i < mean.size(); ++i) {
    const double distance = other.mean[i] - mean[i];
    mean[i] += distance * share;
    squares[i] += other.squares[i] + distance * share * static_cast<double>(count) * distance;
  }
  count += other.count;
}

std::vector<double> Moments::Scale() const {
  std::vector<double> scale;
  scale.reserve(squares.size());
  for (const double sum : squares) {
    const double deviation = std::sqrt(sum / static_cast<double>(count));
    scale.push_back(deviation > 0 ? deviation : 1);
  }
  return scale;
}

}  // namespace saltus
