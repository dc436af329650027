#ifndef SALTUS_RUN_SRC_EXECUTORS_RANK_EXECUTOR_H_
#define SALTUS_RUN_SRC_EXECUTORS_RANK_EXECUTOR_H_

#include <algorithm>

#include "base/src/arithmetic.h"
#include "base/src/threads.h"
#include "run/src/executors/dealer.h"
#include "run/src/executors/executor.h"

namespace saltus::internal {

// On the threads of all the team's ranks, which all make the same calls.
class RankExecutor final : public Executor {
 public:
  RankExecutor(const pb::Config& config, Team& team, Evaluator& evaluator, Journal* journal)
      : Executor(config, evaluator, journal),
        dealer_(team, ThreadBudget(config.threads())),
        largest_block_(std::ranges::max(team.Share(evaluator.block_size()))) {
    if (journal == nullptr) return;
    if (dealer_.Listen([journal](std::string_view records) { journal->Receive(records); }))
      relay_ = [this](std::string_view records) { dealer_.Post(records); };
  }

 private:
  // Whole blocks if there are enough for every thread, and few enough tasks to ask for one by one.
  std::size_t TaskSize(std::size_t members) const {
    constexpr std::size_t kTasksPerThread = 32;
    const std::size_t threads = dealer_.total_threads();
    const std::size_t block = std::min(largest_block_, DivideUp(members, threads));
    return block * DivideUp(DivideUp(members, block), kTasksPerThread * threads);
  }

  bool Spread(const Candidates& candidates, Outcomes& outcomes,
              const std::atomic<bool>& interrupt) override {
    const std::size_t task_size = TaskSize(outcomes.size());
    const auto score = [&](int worker, std::size_t task) {
      const std::size_t first = task * task_size;
      const Block block{worker, first, std::min(task_size, outcomes.size() - first)};
      ScoreTimed(candidates, block, outcomes);
      std::string message;
      for (std::size_t member = first; member < block.end(); ++member)
        outcomes.Pack(member, message);
      return message;
    };
    if (journal() != nullptr) journal()->set_relay(relay_);
    const Dealer::Results results =
        dealer_.Deal(DivideUp(outcomes.size(), task_size), interrupt, score);
    if (journal() != nullptr) journal()->set_relay(nullptr);
    if (!results) return false;
    std::size_t member = 0;
    for (const std::string& message : *results) {
      for (ByteReader reader(message); !reader.empty();) outcomes.Unpack(member++, reader);
    }
    return true;
  }

  Dealer dealer_;
  Journal::Relay relay_;
  std::size_t largest_block_;  // Of any rank.
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_EXECUTORS_RANK_EXECUTOR_H_
