#ifndef SALTUS_CORE_SRC_EVALUATORS_EVALUATOR_H_
#define SALTUS_CORE_SRC_EVALUATORS_EVALUATOR_H_

#include <cstddef>
#include <span>

#include "base/src/bytes.h"
#include "core/src/engine/search.h"

namespace saltus::internal {

// Scores candidates. An outcome depends only on its ticket, never on the worker or the block.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  // Scoring this many consecutive members at once is the cheapest.
  virtual std::size_t block_size() const = 0;

  // Scores the current generation's members from `first`, one for each outcome. Workers call this
  // at the same time. If several members throw, the lowest one's exception comes out.
  virtual void Score(const Search& search, int worker, std::size_t first,
                     std::span<Outcome> outcomes) = 0;

  // Comes before a generation's first Score, on one thread.
  virtual void BeforeScoring(const Search& /*search*/) {}
  // What scoring a member gave besides its outcome, on its way to the other ranks.
  virtual void PackExtras(std::size_t /*member*/, std::string& /*bytes*/) const {}
  virtual void UnpackExtras(std::size_t /*member*/, ByteReader& /*reader*/) {}
  // Comes once the whole generation is scored, before the Update.
  virtual void AfterScoring(Search& /*search*/, std::span<const Outcome> /*outcomes*/) {}
  // Follows each Update, and a Load.
  virtual void AfterUpdate(Search& /*search*/) {}
};

// Whether each evaluation is known to be worth a thread, however quickly the last ones went.
inline bool IsSlow(const pb::Config& config) {
  return config.journal() || config.task().has_command();
}

// The seed of one repeat or episode of a member of this generation.
std::uint64_t EvaluationSeed(const Search& search, std::size_t member, std::size_t repeat);

// An evaluator that also tests the mean, every `period` generations and after the last.
class TestingEvaluator : public Evaluator {
 public:
  explicit TestingEvaluator(std::int64_t period) : period_(period) {}

  void AfterUpdate(Search& search) final;
  virtual TestScore TestMean(const Search& search) = 0;

 private:
  std::int64_t period_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_EVALUATORS_EVALUATOR_H_
