#ifndef SALTUS_ENGINE_H_
#define SALTUS_ENGINE_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "saltus/api.h"
#include "saltus/config.h"
#include "saltus/evaluations.h"
#include "saltus/layout.h"
#include "saltus/report.h"
#include "saltus/ticket.h"
#include "saltus/view.h"

namespace saltus {
namespace internal {
class Search;
}  // namespace internal

// An evolution strategy for a loop of your own. It maximises unless the config's goal says
// otherwise, or the config has an objective. Ask, Sample, Tell, Save and their like may run on many
// threads at once, but not during Update. A refused call throws std::invalid_argument and changes
// nothing.
class SALTUS_API Engine {
 public:
  Engine(const Config& config, const Layout& layout, View<const float> start,
         const Bounds& bounds = {});
  Engine(const Config& config, const Layout& layout, View<const double> start,
         const Bounds& bounds = {});
  // The layout is one vector, named "x". With an empty start, it is the config's variables.
  Engine(const Config& config, View<const float> start, const Bounds& bounds = {});
  Engine(const Config& config, View<const double> start, const Bounds& bounds = {});
  Engine(Engine&&) noexcept;
  Engine& operator=(Engine&&) noexcept;
  ~Engine();

  // What a user should know about a new engine, such as that another strategy would suit it better.
  const std::vector<std::string>& notices() const { return notices_; }

  // This generation's tickets that have not been told yet.
  std::vector<Ticket> Ask() const;

  // Writes the ticket's candidate, on the calling thread and without allocating.
  void Sample(Ticket ticket, View<float> candidate) const;
  void Sample(Ticket ticket, View<double> candidate) const;
  // Writes the candidates of several tickets end to end, on the config's threads.
  void SampleBatch(std::span<const Ticket> tickets, View<float> candidates) const;
  void SampleBatch(std::span<const Ticket> tickets, View<double> candidates) const;

  // Records a result, in any order. NaN or an infinity means that the evaluation failed.
  // Returns false if the ticket is older than max_staleness allows. Refuses one told already.
  bool Tell(Ticket ticket, double fitness);
  // The same with several outputs: the objectives, then the constraints, then the descriptors.
  bool Tell(Ticket ticket, std::span<const double> outputs);

  // Tells the outputs of a point that you chose yourself. It is not counted as an evaluation. If it
  // is the best so far, it becomes Best at once, and the next Update moves the mean there unless a
  // candidate has beaten it. Refuses a point outside the bounds.
  void TellPoint(View<const float> point, std::span<const double> outputs);
  void TellPoint(View<const double> point, std::span<const double> outputs);
  void TellPoint(View<const float> point, double fitness) { TellPoint(point, {&fitness, 1}); }
  void TellPoint(View<const double> point, double fitness) { TellPoint(point, {&fitness, 1}); }

  // Tells what serving processes logged. The results of one ticket are averaged, to the same bits
  // in any order. Entries that are too old, or whose ticket an earlier Update used, are left out;
  // it returns how many were not. Refuses a log with an entry from another search.
  std::int64_t TellLog(std::span<const LogEntry> log);
  // Marks this search and generation, for a log.
  std::uint64_t fingerprint() const;

  // Whether the config's quorum of results has been told; by default, all.
  bool ready() const;
  // Moves the search, once it is ready, and starts the next generation.
  Report Update();

  // All state, also in the middle of a generation, written atomically. What Load returns goes on to
  // the same bits. A config given to it changes the saved one, as far as a resume allows: what it
  // leaves out stays.
  void Save(const std::filesystem::path& path) const;
  static Engine Load(const std::filesystem::path& path);
  static Engine Load(const std::filesystem::path& path, const Config& config);

  // Whether a stop rule holds. Nothing prevents going on.
  bool stopped() const { return report().stop_reason != StopReason::kNone; }
  StopReason stop_reason() const { return report().stop_reason; }
  // What the last Update returned.
  const Report& report() const;
  const Layout& layout() const;
  // With every default filled in.
  Config config() const;
  // Whether the start had doubles. It tells which precision to ask of a loaded engine.
  bool started_in_double() const;

  void Mean(View<float> mean) const;
  void Mean(View<double> mean) const;
  // The best candidate as of the last Update, or the start while there is none. With constraints it
  // is the best feasible one, or while there is none the least infeasible.
  void Best(View<float> best) const;
  void Best(View<double> best) const;
  double best_fitness() const { return report().best_ever; }
  Outputs best_outputs() const;
  bool feasible() const { return report().violation == 0; }
  // Copies of the front and of the archive. Each refuses a config that has none.
  Evaluations Front() const;
  Evaluations Archive() const;

 private:
  explicit Engine(std::unique_ptr<internal::Search> search);

  std::unique_ptr<internal::Search> search_;
  std::vector<std::string> notices_;
};

}  // namespace saltus

#endif  // SALTUS_ENGINE_H_
