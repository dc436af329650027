#include "tasks/src/table/table_evaluator.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/src/threads.h"
#include "core/src/strategies/perturbation.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kMostMembers = 32;

std::size_t MemberSize(const pb::Config& search, const Network& network) {
  const std::optional<LowRankNoise> noise = LowRankOf(search, network.layout());
  return noise ? noise->size() : network.layout().size();
}

// Members of a block share each load of the rows, as long as their weights stay in the cache.
std::size_t BlockSize(const pb::Config& search, const Network& network) {
  constexpr std::size_t kCachedWeights = 1 << 16;
  const std::size_t balanced =
      search.population() / (std::int64_t{4} * ThreadBudget(search.threads()));
  const std::size_t members =
      std::min({balanced, kCachedWeights / MemberSize(search, network), kMostMembers});
  return std::max<std::size_t>(members / 2 * 2, balanced < 2 ? 1 : 2);
}

}  // namespace

TableEvaluator::TableEvaluator(const pb::Config& search, const pb::DatasetConfig& config,
                               const TableModel& model, const Rows& training, const Rows* test)
    : TestingEvaluator(config.has_test_every() ? config.test_every() : INT64_MAX),
      model_(model),
      metric_(config.metric()),
      batches_(training, config.batch_size()),
      test_(test),
      low_rank_(LowRankOf(search, model.network.layout())),
      member_size_(MemberSize(search, model.network)),
      block_size_(BlockSize(search, model.network)),
      workers_(ThreadBudget(search.threads())) {}

double TableEvaluator::Bytes(const pb::Config& search, const Network& network) {
  const auto candidates =
      static_cast<double>(BlockSize(search, network) * MemberSize(search, network));
  return ThreadBudget(search.threads()) * (Scorer::Bytes(network) + candidates * sizeof(float));
}

TableEvaluator::Worker& TableEvaluator::WorkerAt(int index) {
  if (!workers_[index]) {
    workers_[index] = std::make_unique<Worker>(
        Worker{Scorer(model_, metric_), AlignedArray<float>(block_size_ * member_size_)});
  }
  return *workers_[index];
}

void TableEvaluator::BeforeScoring(const Search& search) {
  batches_.Draw(search.config().seed(), search.generation());
}

void TableEvaluator::Score(const Search& search, int worker, std::size_t first,
                           std::span<Outcome> outcomes) {
  Worker& own = WorkerAt(worker);
  const Rows& rows = batches_.current();
  const std::size_t size = member_size_;
  const auto candidate = [&](std::size_t i) {
    return own.candidates.span().subspan(i * size, size);
  };
  for (std::size_t done = 0; done < outcomes.size(); done += block_size_) {
    const std::size_t count = std::min(block_size_, outcomes.size() - done);
    std::array<Values, kMostMembers> candidates;
    for (std::size_t i = 0; i < count; ++i) candidates[i] = candidate(i);
    for (std::size_t i = 0; low_rank_ && i < count; ++i)
      search.FactorMember(first + done + i, candidate(i));
    if (!low_rank_) search.SampleMembers(first + done, std::span(candidates).first(count));
    std::array<double, kMostMembers> sums{};
    for (std::size_t index = 0; index < rows.blocks(); ++index) {
      const Rows::Block block = rows.block(index);
      if (low_rank_) own.scorer.ShareFirstLayer(search.mean(), block);
      for (std::size_t i = 0; i < count; ++i) {
        sums[i] += low_rank_
                       ? own.scorer.SumOver(*low_rank_, search.mean(), candidate(i).data(), block)
                       : own.scorer.SumOver(candidate(i), block);
      }
    }
    for (std::size_t i = 0; i < count; ++i)
      outcomes[done + i] = {.fitness = sums[i] / static_cast<double>(rows.size())};
  }
}

TestScore TableEvaluator::TestMean(const Search& search) {
  if (test_ == nullptr) return {};
  const double score = WorkerAt(0).scorer.Score(search.mean(), *test_);
  return {.mean = std::isfinite(score) ? score : kNoValue};
}

}  // namespace saltus::internal
