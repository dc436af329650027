#ifndef SALTUS_RUN_SRC_PRIOR_OPENING_H_
#define SALTUS_RUN_SRC_PRIOR_OPENING_H_

#include <optional>
#include <vector>

#include "core/src/engine/search.h"
#include "run/src/prior/prior.h"

namespace saltus::internal {

// What a new run on a function or a command does before its first generation. It evaluates the
// prior's points that have no result, checks that the prior is of this problem, evaluates the
// start, and moves the search to where all those were best.
class Opening {
 public:
  // Gives the candidates' outcomes, or null if that was broken off.
  using Score = FunctionRef<const Outcomes*(const Candidates&)>;

  // Reads the prior, and refuses one that the budget has no room for. Both outlive it.
  Opening(const Launch& launch, Search& search);

  bool has_work() const { return scores_start_ || has_prior_; }
  // Returns false if scoring was broken off. It may be called once.
  bool Play(Score score);

 private:
  enum class Trust : std::uint8_t { kWhole, kOnlyPlaces, kNone };

  // Both return false if scoring was broken off. The results join `own_`.
  bool Evaluate(std::span<const double> points, std::size_t first_member, Score score);
  bool CheckPrior(Score score);
  // Whether an output is further from the best point's than `leeway` times its range among so many
  // of the best points.
  bool Contradicts(const Trial& probe, std::size_t neighbours, double leeway) const;
  // The points of the prior to evaluate again, by their rank.
  std::vector<std::size_t> Witnesses() const;
  void Recheck(std::size_t rank, const Trial& measured);
  Quality QualityOf(const Trial& trial) const;
  void Rank(std::vector<Prior::Known>& points) const;
  // Whether the run can pay for one more point, and still for the start and a generation.
  bool AffordsOneMore() const;

  const Launch& launch_;
  Search& search_;
  std::vector<double> start_;
  bool scores_start_;
  Prior prior_;
  bool has_prior_;
  Trust trust_ = Trust::kWhole;
  std::size_t next_member_ = 1;
  std::vector<Prior::Known> own_;  // What this run has evaluated with success.
  Trial last_;                     // Of the latest point, also if it failed.
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_PRIOR_OPENING_H_
