#ifndef SALTUS_AGGREGATOR_H_
#define SALTUS_AGGREGATOR_H_

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "saltus/api.h"
#include "saltus/config.h"
#include "saltus/layout.h"
#include "saltus/view.h"

namespace saltus {
namespace internal {
class Server;
}  // namespace internal

struct TensorValues {
  std::string_view name;
  View<const float> values;
};

struct RoundSummary {
  std::int64_t answers = 0;  // Those that were used.
  std::int64_t left_out = 0;
  std::int64_t samples = 0;  // Behind the answers.
  // False with no answers, with fewer than the quorum, or if the step diverged.
  bool moved = false;
  // The step was too large to work with, and was not taken.
  bool diverged = false;
};

// The server of a federation, for a loop of your own: it holds the global weights, takes clients'
// answers, and steps the config's optimizer. Of `federation` it reads `aggregation`,
// `private_tensors` and `per_round`. Use it from one thread at a time.
class SALTUS_API Aggregator {
 public:
  Aggregator(const Config& config, const Layout& layout, View<const float> start);
  Aggregator(Aggregator&&) noexcept;
  Aggregator& operator=(Aggregator&&) noexcept;
  ~Aggregator();

  // One client's answer: its weights after training from weights(), or with GRADIENT the sum of its
  // samples' gradients. Sums are in double, in the order of the calls. An answer of a wrong size,
  // with a value that is not finite or with no samples is left out and counted, and gives false.
  bool Add(View<const float> values, std::int64_t samples);
  // The same by name, in any order. Private tensors need not be given.
  bool Add(std::span<const TensorValues> tensors, std::int64_t samples);
  bool Add(std::initializer_list<TensorValues> tensors, std::int64_t samples) {
    return Add(std::span(tensors), samples);
  }
  // Counts a client that gave no answer.
  void AddFailure();
  // Why the last answer that was left out was.
  const std::string& last_fault() const;

  // Ends the round. The config's `quorum` is a share of `per_round`, or else of those added.
  RoundSummary Update();

  // The view lasts as long as the aggregator, and follows each Update.
  std::span<const float> weights() const;
  const Layout& layout() const;

  // All state, also in the middle of a round, written atomically.
  void Save(const std::filesystem::path& path) const;
  static Aggregator Load(const std::filesystem::path& path);

 private:
  explicit Aggregator(std::unique_ptr<internal::Server> server);

  std::unique_ptr<internal::Server> server_;
};

}  // namespace saltus

#endif  // SALTUS_AGGREGATOR_H_
