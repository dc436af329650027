#include "tasks/src/table/table_evaluator.h"

#include <algorithm>
#include <array>

#include "base/src/threads.h"
#include "core/src/strategies/perturbation.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kMostMembers = 32;

// Members of a block share each load of the rows, as long as their weights stay in the cache.
std::size_t BlockSize(const pb::Config& search, std::size_t member_size) {
  constexpr std::size_t kCachedWeights = 1 << 16;
  const std::size_t balanced =
      search.population() / (std::int64_t{4} * ThreadBudget(search.threads()));
  const std::size_t members = std::min({balanced, kCachedWeights / member_size, kMostMembers});
  return std::max<std::size_t>(members / 2 * 2, balanced < 2 ? 1 : 2);
}

}  // namespace

TableEvaluator::TableEvaluator(const pb::Config& search, Scorer::Metric metric,
                               const TableModel& model, const Batches& batches)
    : model_(model),
      metric_(metric),
      batches_(batches),
      low_rank_(LowRankOf(search, model.network.layout())),
      member_size_(low_rank_ ? low_rank_->size() : model.network.layout().size()),
      block_size_(BlockSize(search, member_size_)),
      workers_(ThreadBudget(search.threads())) {}

double TableEvaluator::Bytes() const {
  const auto candidates = static_cast<double>(block_size_ * member_size_ * sizeof(float));
  return static_cast<double>(workers_.size()) * (Scorer::Bytes(model_.network) + candidates);
}

TableEvaluator::Worker& TableEvaluator::WorkerAt(int index) {
  if (!workers_[index]) {
    workers_[index] = std::make_unique<Worker>(
        Worker{Scorer(model_, metric_), AlignedArray<float>(block_size_ * member_size_)});
  }
  return *workers_[index];
}

void TableEvaluator::Score(const Candidates& candidates, const Block& block, Outcomes& outcomes) {
  Worker& own = WorkerAt(block.worker);
  const Rows& rows = batches_.current();
  const std::size_t size = member_size_;
  const auto candidate = [&](std::size_t i) {
    return own.candidates.span().subspan(i * size, size);
  };
  const std::span<const float> mean = low_rank_ ? candidates.mean() : std::span<const float>();
  for (std::size_t first = block.first; first < block.end(); first += block_size_) {
    const std::size_t count = std::min(block_size_, block.end() - first);
    std::array<Values, kMostMembers> points;
    for (std::size_t i = 0; i < count; ++i) points[i] = candidate(i);
    for (std::size_t i = 0; low_rank_ && i < count; ++i) candidates.Factor(first + i, candidate(i));
    if (!low_rank_) candidates.Sample(first, std::span(points).first(count));
    std::array<double, kMostMembers> sums{};
    for (std::size_t index = 0; index < rows.blocks(); ++index) {
      const Rows::Block some = rows.block(index);
      if (low_rank_) own.scorer.ShareFirstLayer(mean, some);
      for (std::size_t i = 0; i < count; ++i) {
        sums[i] += low_rank_ ? own.scorer.SumOver(*low_rank_, mean, candidate(i).data(), some)
                             : own.scorer.SumOver(candidate(i), some);
      }
    }
    for (std::size_t i = 0; i < count; ++i)
      outcomes.fitness(first + i) = sums[i] / static_cast<double>(rows.size());
  }
}

}  // namespace saltus::internal
