#ifndef SALTUS_CORE_SRC_GUIDES_SURROGATE_SCREENING_H_
#define SALTUS_CORE_SRC_GUIDES_SURROGATE_SCREENING_H_

#include <optional>
#include <vector>

#include "core/src/guides/guide.h"
#include "core/src/guides/surrogate/step.h"

namespace saltus::internal {

// Evaluates only so much of each of the strategy's populations as it takes to trust a model with
// the rest, as lq-CMA-ES does (Hansen, GECCO 2019). One member is replaced by the model's optimum.
class Screening {
 public:
  // All outlive it.
  Screening(const Space& space, const Box& box, const Evidence& evidence, Steerable& strategy,
            Index outputs, Index round);

  // Begins on the population that the strategy has drawn for this generation.
  void Begin(const Ranking& ranking, std::int64_t generation);
  // Takes a column of outputs for each point of the last round, with NaN for a failure. The
  // evidence has them already. It either chooses another round, or teaches the strategy and begins
  // on its next population.
  Ending Learn(const Matrix& outputs, const Guide::Turn& turn);
  // The coordinates of the points to evaluate, a column for each.
  Matrix Round() const;

  void Save(CheckpointWriter& checkpoint) const;
  void Load(CheckpointReader& checkpoint, std::int64_t drawn_at);
  std::int64_t drawn_at() const { return drawn_at_; }

 private:
  enum Stage : std::uint8_t { kWaiting, kInRound, kEvaluated };

  void ReadPopulation();
  void Fit(const Ranking& ranking);
  void Open(const Ranking& ranking);
  void InjectOptimum(const Ranking& ranking);
  Vector PlaceOf(const Vector& coordinates) const;
  // Whether the model ranks the latest points as their results do, each without its own result.
  bool Trusts(const Ranking& ranking) const;
  void ReuseResults();
  void PredictTheRest();
  void ChooseRound(const Ranking& ranking);
  Index Count(Stage stage) const { return std::ranges::count(stages_, stage); }

  const Space& space_;
  const Box& box_;
  const Evidence& evidence_;
  Steerable& strategy_;
  Index round_;

  std::int64_t drawn_at_ = 0;
  std::int64_t injected_ = -1;  // The member, if there is one.
  // A column for each member. The outputs of one that is not evaluated are predicted.
  Matrix coordinates_;
  Matrix outputs_;
  std::vector<Stage> stages_;

  // Only within one call.
  Frame frame_;
  std::optional<Model> model_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_GUIDES_SURROGATE_SCREENING_H_
