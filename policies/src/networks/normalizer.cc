#include "policies/src/networks/normalizer.h"

#include <algorithm>

#include "base/src/narrow.h"
#include "proto/src/spelling.h"

namespace saltus::internal {
namespace {

constexpr const char* kCountKey = "normalizer_count";

}  // namespace

ExactTensors NormalizerTensors(const Moments& moments) {
  if (moments.count == 0) return {};
  return {{kNormalizerMean, moments.mean}, {kNormalizerScale, moments.Scale()}};
}

Normalizer::Normalizer(std::int64_t count, std::vector<double> mean, std::vector<double> scale)
    : count_(count), mean_(std::move(mean)), scale_(std::move(scale)) {
  // So little spread is rounding, which the network should not be shown as a signal.
  constexpr double kLeastScale = 1e-8;
  for (std::size_t i = 0; count > 0 && i < mean_.size(); ++i) {
    if (scale_[i] < kLeastScale) scale_[i] = 1;
    shift_.push_back(Narrowed(mean_[i]));
    factor_.push_back(Narrowed(1 / scale_[i]));
  }
}

Normalizer Normalizer::Read(SafetensorsReader& file, std::size_t observations) {
  if (!file.entries().contains(kNormalizerMean)) return {};
  const std::int64_t count = file.metadata().contains(kCountKey)
                                 ? ParseInteger<std::int64_t>(kCountKey, file.Text(kCountKey), 1)
                                 : 1;
  constexpr std::int64_t kMostSamples = std::int64_t{1} << 60;
  return {std::min(count, kMostSamples), file.ReadExact(kNormalizerMean, observations),
          file.ReadExact(kNormalizerScale, observations)};
}

void Normalizer::Describe(Metadata& metadata, ExactTensors& tensors) const {
  if (empty()) return;
  metadata.emplace(kCountKey, std::to_string(count_));
  tensors.insert({{kNormalizerMean, mean_}, {kNormalizerScale, scale_}});
}

Moments Normalizer::ToMoments() const {
  Moments moments{count_, mean_};
  // A scale of exactly 1 stands for a feature that never varied.
  for (const double scale : scale_)
    moments.squares.push_back(scale == 1 ? 0 : scale * scale * static_cast<double>(count_));
  return moments;
}

}  // namespace saltus::internal
