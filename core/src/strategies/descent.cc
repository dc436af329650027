#include "core/src/strategies/descent.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "base/src/threads.h"
#include "base/src/vector_math.h"
#include "core/src/space/space.h"

namespace saltus::internal {

Descent::Descent(const Settings& settings, const Layout& layout, ConstValues start,
                 std::int64_t history, Team& team, const std::vector<std::string_view>& held)
    : layout_(layout),
      team_(team),
      threads_(ThreadBudget(settings.message.threads())),
      optimizer_(settings),
      mean_(layout.size()),
      history_(history),
      next_mean_(layout.size()),
      gradient_(layout.size()) {
  std::vector<TensorWeights> tensors;
  for (const Layout::Tensor& tensor : layout.tensors())
    tensors.push_back({tensor.name, {&mean_[tensor.offset], tensor.size}});
  optimizer_.Declare(tensors, held);
  CopyValues(start, mean_.span());
  for (const Layout::Tensor& tensor : layout.tensors()) by_name_.push_back(&tensor);
  std::ranges::sort(by_name_, {}, &Layout::Tensor::name);
}

double Descent::Bytes(const Settings& settings, const Layout& layout, std::int64_t history) {
  const TensorTable optimizer(settings);
  double bytes =
      static_cast<double>(3 + history) * sizeof(float) * static_cast<double>(layout.size());
  for (const Layout::Tensor& tensor : layout.tensors()) {
    bytes += optimizer.StateBytes(tensor.name, tensor.size);
  }
  return bytes;
}

bool Descent::TryStep(double draws, double sigma, FormGradient form) {
  constexpr double kDrawsWorthAThread = 16384;
  const std::vector<std::size_t> bounds = RangesOfRanks();
  const std::size_t first = bounds[team_.rank()];
  const std::size_t last = bounds[team_.rank() + 1];
  std::atomic<bool> usable = true;
  ParallelShares(
      ThreadsWorthWaking(threads_, draws / static_cast<double>(team_.size()), kDrawsWorthAThread),
      last - first, kNoiseBlock, [&](std::size_t begin, std::size_t end) {
        const std::span<float> share = gradient_.span().subspan(first + begin, end - begin);
        if (share.empty()) return;
        form(first + begin, share);
        if (!AllWithin(share, optimizer_.largest_gradient())) usable = false;
        std::copy_n(&mean_[first + begin], share.size(), &next_mean_[first + begin]);
      });
  if (team_.Any(!usable)) return false;
  team_.Gather(gradient_.span(), bounds);
  std::copy_n(mean_.begin(), first, next_mean_.begin());
  std::copy(mean_.begin() + last, mean_.end(), next_mean_.begin() + last);

  updates_.clear();
  for (const Layout::Tensor* tensor : by_name_) {
    updates_.push_back({tensor->name,
                        {&next_mean_[tensor->offset], tensor->size},
                        {&gradient_[tensor->offset], tensor->size}});
  }
  optimizer_.Step(updates_);
  const auto largest = static_cast<float>(std::min<double>(kLargestWeight, sigma * 0x1p25));
  if (AllWithin(next_mean_.span(), largest)) return true;
  optimizer_.table().Forget();
  return false;
}

void Descent::Shorten(double share) {
  for (std::size_t i = 0; i < mean_.size(); ++i)
    next_mean_[i] = Narrowed(mean_[i] + share * (static_cast<double>(next_mean_[i]) - mean_[i]));
}

void Descent::StartAfresh(std::span<const double> mean) {
  std::ranges::transform(mean, mean_.begin(), [](double value) {
    return std::clamp(Narrowed(value), -kLargestWeight, kLargestWeight);
  });
  optimizer_.table().Forget();
}

void Descent::EndGeneration(bool moved) {
  ++generation_;
  if (moved) std::swap(mean_, next_mean_);
  if (history_ == 0) return;
  if (!moved) CopyValues(std::as_const(mean_).span(), next_mean_.span());
  earlier_.push_front(std::move(next_mean_));
  if (earlier_.size() <= history_) {
    next_mean_ = AlignedArray<float>(mean_.size());
    return;
  }
  next_mean_ = std::move(earlier_.back());
  earlier_.pop_back();
}

void Descent::Save(CheckpointWriter& checkpoint) const {
  checkpoint.WriteArray(mean_.span());
  for (const AlignedArray<float>& mean : earlier_) checkpoint.WriteArray(mean.span());
  optimizer_.table().Save(checkpoint);
}

void Descent::ReadMean(CheckpointReader& checkpoint, const Layout& layout,
                       AlignedArray<float>& mean) {
  checkpoint.ReadInto(mean, layout.size());
  checkpoint.Require(AllWithin(mean.span(), kLargestWeight), "the mean");
}

void Descent::Load(CheckpointReader& checkpoint, std::int64_t generation) {
  generation_ = generation;
  ReadMean(checkpoint, layout_, mean_);
  earlier_.resize(std::min<std::size_t>(history_, generation));
  for (AlignedArray<float>& mean : earlier_) ReadMean(checkpoint, layout_, mean);
  optimizer_.table().Load(checkpoint);
}

}  // namespace saltus::internal
