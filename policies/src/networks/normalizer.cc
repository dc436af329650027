#include "policies/src/networks/normalizer.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "base/src/narrow.h"
#include "proto/src/spelling.h"

namespace saltus::internal {
namespace {

constexpr const char* kCountKey = "normalizer_count";
constexpr const char* kConstantsKey = "normalizer_constants";
// So little spread is rounding, which the network should not be shown as a signal.
constexpr double kLeastScale = 1e-8;

bool NeverVaried(const Moments& moments, std::size_t i) {
  return std::sqrt(moments.squares[i] / static_cast<double>(moments.count)) < kLeastScale;
}

std::vector<double> ScaleOf(const Moments& moments, double min_std, std::span<const double> units) {
  std::vector<double> scale = moments.Scale();
  for (std::size_t i = 0; moments.count > 0 && i < scale.size(); ++i) {
    const double unit = units.empty() ? 1 : units[i];
    scale[i] = std::max(NeverVaried(moments, i) ? unit : scale[i], min_std * unit);
  }
  return scale;
}

}  // namespace

ExactTensors NormalizerTensors(const Moments& moments) {
  if (moments.count == 0) return {};
  return {{kNormalizerMean, moments.mean}, {kNormalizerScale, moments.Scale()}};
}

Normalizer::Normalizer(std::int64_t count, std::vector<double> mean, std::vector<double> scale)
    : count_(count), mean_(std::move(mean)), scale_(std::move(scale)) {
  for (std::size_t i = 0; count > 0 && i < mean_.size(); ++i) {
    if (scale_[i] < kLeastScale) scale_[i] = 1;
    shift_.push_back(Narrowed(mean_[i]));
    factor_.push_back(Narrowed(1 / scale_[i]));
  }
}

Normalizer::Normalizer(const Moments& moments, double min_std, std::span<const double> units)
    : Normalizer(moments.count, moments.mean, ScaleOf(moments, min_std, units)) {
  for (std::size_t i = 0; i < shift_.size(); ++i) {
    if (NeverVaried(moments, i)) constants_.push_back(i);
  }
}

Normalizer Normalizer::Exactly(const std::vector<double>& mean, const std::vector<double>& scale) {
  Normalizer normalizer(1, mean, scale);
  normalizer.scale_ = scale;
  for (std::size_t i = 0; i < scale.size(); ++i) normalizer.factor_[i] = Narrowed(1 / scale[i]);
  return normalizer;
}

Normalizer Normalizer::Read(SafetensorsReader& file, std::size_t observations) {
  if (!file.entries().contains(kNormalizerMean)) return {};
  const std::int64_t count = file.metadata().contains(kCountKey)
                                 ? ParseInteger<std::int64_t>(kCountKey, file.Text(kCountKey), 1)
                                 : 1;
  constexpr std::int64_t kMostSamples = std::int64_t{1} << 60;
  Normalizer normalizer{std::min(count, kMostSamples),
                        file.ReadExact(kNormalizerMean, observations),
                        file.ReadExact(kNormalizerScale, observations)};
  std::istringstream words(file.metadata().contains(kConstantsKey) ? file.Text(kConstantsKey) : "");
  for (std::size_t i = 0; words >> i;) {
    if (i < observations && (normalizer.scale_[i] == 1 || normalizer.scale_[i] == kLargestByte))
      normalizer.constants_.push_back(i);
  }
  return normalizer;
}

void Normalizer::Describe(Metadata& metadata, ExactTensors& tensors) const {
  if (empty()) return;
  metadata.emplace(kCountKey, std::to_string(count_));
  if (!constants_.empty())
    metadata.emplace(kConstantsKey, fmt::format("{}", fmt::join(constants_, " ")));
  tensors.insert({{kNormalizerMean, mean_}, {kNormalizerScale, scale_}});
}

std::vector<double> Normalizer::ToContext(std::size_t observations) const {
  std::vector<double> context = empty() ? std::vector<double>(observations) : mean_;
  if (!empty()) context.insert(context.end(), scale_.begin(), scale_.end());
  context.resize(2 * observations, 1);
  return context;
}

Normalizer Normalizer::OfContext(std::span<const double> context) {
  const auto middle = context.begin() + std::ssize(context) / 2;
  return {context.empty() ? 0 : 1, {context.begin(), middle}, {middle, context.end()}};
}

Moments Normalizer::ToMoments() const {
  Moments moments{count_, mean_};
  for (const double scale : scale_)
    moments.squares.push_back(scale * scale * static_cast<double>(count_));
  for (const std::size_t i : constants_) moments.squares[i] = 0;
  return moments;
}

}  // namespace saltus::internal
