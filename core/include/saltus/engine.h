#ifndef SALTUS_ENGINE_H_
#define SALTUS_ENGINE_H_

#include <compare>
#include <cstdint>
#include <memory>
#include <vector>

#include "saltus/api.h"
#include "saltus/config.h"
#include "saltus/layout.h"
#include "saltus/report.h"
#include "saltus/view.h"

namespace saltus {
namespace internal {
class Search;
}  // namespace internal

// The address of a candidate. Both numbers count from 0.
struct Ticket {
  std::int64_t generation = 0;
  std::int64_t member = 0;

  friend auto operator<=>(const Ticket&, const Ticket&) = default;
};

// An evolution strategy for a loop of your own. It maximises unless the config's goal says
// otherwise. Ask, Sample and Tell may run on many threads at once, but not during Update.
// A refused call throws std::invalid_argument and changes nothing.
class SALTUS_API Engine {
 public:
  Engine(const Config& config, const Layout& layout, View<const float> start);
  Engine(const Config& config, const Layout& layout, View<const double> start);
  // The layout is one vector, named "x".
  Engine(const Config& config, View<const float> start);
  Engine(const Config& config, View<const double> start);
  Engine(Engine&&) noexcept;
  Engine& operator=(Engine&&) noexcept;
  ~Engine();

  // This generation's tickets that have not been told yet.
  std::vector<Ticket> Ask() const;

  // Writes the ticket's candidate, on the calling thread and without allocating.
  void Sample(Ticket ticket, View<float> candidate) const;
  void Sample(Ticket ticket, View<double> candidate) const;

  // Records a result, in any order. NaN or an infinity means that the evaluation failed.
  // Returns false if the ticket's generation is over. Refuses a ticket that was told already.
  bool Tell(Ticket ticket, double fitness);

  // Moves the search, once every ticket has been told, and starts the next generation.
  Report Update();

  // Whether a stop rule holds. Nothing prevents going on.
  bool stopped() const { return report().stop_reason != StopReason::kNone; }
  StopReason stop_reason() const { return report().stop_reason; }
  // What the last Update returned.
  const Report& report() const;
  const Layout& layout() const;

  void Mean(View<float> mean) const;
  void Mean(View<double> mean) const;
  // The best candidate as of the last Update, or the start while there is none.
  void Best(View<float> best) const;
  void Best(View<double> best) const;
  double best_fitness() const { return report().best_ever; }

 private:
  std::unique_ptr<internal::Search> search_;
};

}  // namespace saltus

#endif  // SALTUS_ENGINE_H_
