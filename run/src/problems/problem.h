#ifndef SALTUS_RUN_SRC_PROBLEMS_PROBLEM_H_
#define SALTUS_RUN_SRC_PROBLEMS_PROBLEM_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "core/src/collections/collection.h"
#include "core/src/weights/point.h"
#include "core/src/weights/safetensors.h"
#include "proto/src/checkpoint.h"
#include "run/src/problems/evaluator.h"

namespace saltus::internal {

// Where a run stands. The points of a problem with tests are in float.
struct Standing {
  const Space& space;
  ConstValues mean;
  ConstValues best;  // The best candidate, or with tests the mean that tested best.

  bool best_is_mean() const { return BytesOf(best).data() == BytesOf(mean).data(); }
};

// What is searched. A Run makes every call, on one thread.
class Problem {
 public:
  struct Facts {
    Layout layout;
    // Called only for a new run, once it is known to fit in memory. An empty start stands for that
    // of the config's variables.
    std::function<Point()> start;
    // Of the data that defines it. A resume is refused if it has changed.
    std::uint32_t checksum = 0;
    // Generations between tests of the mean, on which the run is then judged. With 0 it is judged
    // on its best candidate, which may be the start.
    std::int64_t test_every = 0;
    bool start_is_final = false;    // The config's start_weights do not replace it.
    bool noise_free = false;        // Equal points are known to give equal outcomes.
    bool passes_bytes = false;      // Its evaluator fills Outcomes::bytes, for Learn.
    bool seeks_best_point = false;  // It is a function or a command, and trains no network.
    bool gives_trials = false;      // Its evaluator may have causes or extra outputs to tell.
  };

  explicit Problem(Facts facts) : facts_(std::move(facts)) {}
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;
  virtual ~Problem() = default;

  const Facts& facts() const { return facts_; }
  virtual Evaluator& evaluator() = 0;
  // Writes the run folder's weights.
  virtual void Write(const std::filesystem::path& folder, const Standing& standing) const = 0;

  // These are for a run with a front or an archive, which outlives the problem's use of it.
  virtual void Watch(const Collection& /*collection*/) {}
  // What this generation's outcomes depend on, beside their points and seeds.
  virtual std::vector<double> Context() const { return {}; }
  // What the file of the members' weights needs beside them.
  virtual void DescribeMembers(Metadata& /*metadata*/, ExactTensors& /*exact*/) const {}

  // These come before a generation is scored, and once all of it is.
  virtual void Prepare(std::int64_t /*generation*/) {}
  virtual void Learn(const Outcomes& /*outcomes*/) {}

  // After scoring or a test, on all ranks: a reason to stop if that work had to be given up.
  virtual Ending Overrun() { return {}; }

  virtual TestScore Test(std::span<const float> /*mean*/) { return {}; }
  // The mean that was just tested is the best so far.
  virtual void KeepAsBest() {}

  // State of its own, in sections of its own.
  virtual void Save(CheckpointWriter& /*checkpoint*/) const {}
  virtual void Load(CheckpointReader& /*checkpoint*/) {}

 private:
  Facts facts_;
};

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_PROBLEMS_PROBLEM_H_
