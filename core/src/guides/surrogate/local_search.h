#ifndef SALTUS_CORE_SRC_GUIDES_SURROGATE_LOCAL_SEARCH_H_
#define SALTUS_CORE_SRC_GUIDES_SURROGATE_LOCAL_SEARCH_H_

#include <optional>
#include <vector>

#include "core/src/guides/surrogate/step.h"
#include "core/src/noise/stream.h"

namespace saltus::internal {

// A trust-region search on real variables. The region is an ellipsoid that follows the model's
// curvature. docs/surrogate.md gives the rules.
class LocalSearch {
 public:
  enum class Verdict : std::uint8_t {
    kGoesOn,
    kConverged,
    kStalled,    // The model does not describe the objective, however small the region.
    kFruitless,  // It never had a model to follow.
  };

  // Both outlive it.
  LocalSearch(const Box& box, const Requirements& requirements, Index outputs);

  // Begins about a place, with a radius along each axis. Any evidence counts as its own.
  void Begin(const Vector& centre, const Vector& radii, const Evidence& evidence);
  // Takes the places and the outputs of the last proposal, a column for each. A failure is NaN.
  void Learn(const Matrix& places, const Matrix& outputs);
  // Fills each column with a place to evaluate, unless the search has ended.
  Verdict Propose(const Evidence& evidence, const Stream& chance, Matrix& places);

  const Frame& frame() const { return frame_; }
  // The region's size, as a share of the first.
  double radius() const { return state_.radius; }

  void Save(CheckpointWriter& checkpoint) const;
  void Load(CheckpointReader& checkpoint);

 private:
  // It is saved as an array of doubles.
  struct State {
    double surveyed = 0;  // How many of the first points have been proposed.
    double centred = 0;   // 1 once the centre is an evaluated point.
    double radius = 1;
    double trusted_radius = 1;  // The largest since the model last led to its own optimum.
    double evaluations = 0;
    double probes = 0;     // Rounds in a row without a step.
    double failed = 0;     // 1 if the last step fell short of its promise.
    double failures = 0;   // Their recent share of the evaluations.
    double ties = 0;       // Results in a row that equal the centre's.
    double margin = 0.01;  // As for BestStep.
    // Of the step under way. Its length is 0 if there is none.
    double length = 0;
    double promise = 0;
    double price = 0;
  };

  Index axes() const { return box_.low.size(); }
  void Survey(const Stream& chance, Matrix& places);
  void CentreOnBest(const Evidence& evidence);
  // The cost, with a price on the distance to the furthest limit that is broken.
  double Distance(const Vector& outputs) const;
  double Merit(const Vector& outputs) const;
  void JudgeStep(const Vector& outputs);
  // Returns nothing if it has only made the region smaller.
  std::optional<Verdict> ProposeOrShrink(const Evidence& evidence, const Stream& chance,
                                         Matrix& places);
  // Returns how many columns it has filled.
  Index TakeStep(const Programme& programme, const Step& step, Matrix& places);
  // Returns false if no step promises anything.
  bool Promise(const std::vector<Quadratic>& models, const Programme& programme, const Step& step);
  // Fills the columns from `first` on with points in the directions that are least known.
  void Probe(Matrix doubt, const Vector& downhill, const Stream& chance, Index first,
             Matrix& places) const;
  void Resize(double factor);
  void FollowCurvature(const Step& step, const Quadratic& cost);

  const Box& box_;
  const Requirements& requirements_;
  State state_;
  Frame frame_;
  Vector outputs_;   // At the centre.
  Vector expected_;  // At the end of the step under way.
  Vector slopes_;    // Of each output.
  std::vector<Matrix> hessians_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_GUIDES_SURROGATE_LOCAL_SEARCH_H_
