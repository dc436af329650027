#ifndef SALTUS_WEIGHTLESS_H_
#define SALTUS_WEIGHTLESS_H_

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "saltus/api.h"
#include "saltus/config.h"
#include "saltus/layout.h"
#include "saltus/report.h"
#include "saltus/run.h"
#include "saltus/view.h"

// A search whose weights stay with you, in any precision and on any device. It gives low-rank
// noise, and turns fitnesses into one coefficient for each draw. docs/weightless.md has an example.
namespace saltus {
namespace internal {
class PlanState;
class WeightlessRun;
}  // namespace internal

// How one tensor is perturbed and stepped.
struct TensorPlan {
  // A draw of a matrix is `rank` pairs of factors, and its noise is the sum of a b^T over the
  // pairs, divided by sqrt(rank). The rows are the tensor's first dimension, and the columns are
  // all the others. A tensor of one dimension has no rows, and its noise is one b.
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t rank = 1;
  // A pair takes this many values. Its a starts at 0, and its b at `b_offset`.
  std::size_t pair_size = 0;
  std::size_t b_offset = 0;

  // A frozen tensor takes neither noise nor steps.
  bool frozen = false;
  // The rest is what docs/optimizers.md needs for a step. `rule_settings` has every field of the
  // rule's block that has a value, with 0 and 1 for false and true.
  std::map<std::string, double> rule_settings{};
  double weight_decay = 0;
  bool decay_in_gradient = false;
  bool decay_toward_start = false;
  int clip_group = -1;  // -1 is none.
  double clip_norm = 0;
};

// What is fixed for a whole search. Copies are cheap, and any thread may use one at any time.
class SALTUS_API WeightlessPlan {
 public:
  explicit WeightlessPlan(std::shared_ptr<const internal::PlanState> state)
      : state_(std::move(state)) {}

  // With every default filled in.
  Config config() const;
  const Layout& layout() const;
  // In the layout's order.
  const std::vector<TensorPlan>& tensors() const;
  // The optimizer's rule, as a config names it.
  const std::string& rule() const;

  // Member m has the weights mean + sigma z, where z is the noise of draw m. If the search is
  // mirrored, z is that of draw m / 2, and an odd member has mean - sigma z.
  std::int64_t population() const;
  bool mirrored() const;
  // Generations count from 0.
  double Sigma(std::int64_t generation) const;
  // For choosing a generation's data.
  std::uint64_t Seed(std::int64_t generation) const;
  // Writes one tensor's factors for consecutive draws, with rank * pair_size values for each.
  void Draw(std::int64_t generation, std::size_t tensor, std::int64_t first_draw,
            View<float> factors) const;

 private:
  std::shared_ptr<const internal::PlanState> state_;
};

// A tensor's gradient is the sum of each draw's noise times its coefficient. It is to be descended.
struct WeightStep {
  std::int64_t generation = 0;
  std::int64_t count = 1;  // The steps so far, with this one.
  std::vector<float> coefficients{};
  std::vector<double> learning_rates{};  // For each tensor, after any schedule.
  std::vector<double> max_speeds{};      // For each tensor, with clip_up.
  double largest_weight = 0;             // Beyond this, the search has diverged.
};

// Your side of the search. These are called on the thread that called the search.
struct WeightKeeper {
  // Any checksum of the start weights. A run refuses to go on from others.
  std::uint32_t checksum = 0;
  // Takes a step. If a weight would grow too large, it changes nothing and returns false.
  std::function<bool(const WeightStep&)> apply{};
  // Both are needed for snapshots, which hold the weights and the optimizer's state.
  std::function<void(const std::filesystem::path&)> save{};
  std::function<void(const std::filesystem::path&)> load{};
};

struct WeightlessOptions {
  // Scores the mean on held-out data, every task.module.test_every generations.
  std::function<TestScore()> test{};
  // The root mean square of a typical matrix. It sizes the default steps of a large model.
  double typical_size = 0;
};

// It maximises unless the config's goal says otherwise. With RunOptions::ranks, all ranks make the
// same calls. A refused Update changes nothing, unless there are several ranks.
class SALTUS_API WeightlessSearch {
 public:
  // The members that this rank scores.
  struct Share {
    std::int64_t first = 0;
    std::int64_t count = 0;
  };

  // Checks the config, and writes nothing yet.
  WeightlessSearch(const Config& config, const Layout& layout, RunOptions run = {},
                   WeightlessOptions options = {});
  WeightlessSearch(WeightlessSearch&&) noexcept;
  WeightlessSearch& operator=(WeightlessSearch&&) noexcept;
  ~WeightlessSearch();

  const WeightlessPlan& plan() const;
  Share share() const;

  // Call it once, while you hold the start weights. A run that resumes replays its steps here.
  void Start(WeightKeeper keeper);

  // Whether a stop rule, an observer or an interrupt has ended the run. Nothing prevents going on.
  bool stopped() const;
  // Its `generation` is the one to score next.
  const Report& report() const;
  // Ends a generation. Each member of the share has `rows` fitnesses, end to end, and row r is the
  // same problem for every member. A member with a fitness that is not finite has failed.
  const Report& Update(std::span<const double> fitness, std::size_t rows = 1);

  // Each saves the run and releases its folder. Call Abandon if your own code has failed, so that
  // no other rank waits for this one.
  RunSummary Finish();
  void Abandon(const std::string& cause);

 private:
  std::unique_ptr<internal::WeightlessRun> run_;
};

// The steps that a WeightlessSearch has saved in a run folder. It writes nothing there.
class SALTUS_API WeightlessLog {
 public:
  explicit WeightlessLog(const std::filesystem::path& folder);

  const WeightlessPlan& plan() const;
  std::int64_t generations() const;
  // Brings a keeper of the start weights to the end of the run, or of so many generations.
  void Replay(const WeightKeeper& keeper, std::optional<std::int64_t> generations = {}) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace saltus

#endif  // SALTUS_WEIGHTLESS_H_
