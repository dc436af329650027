#ifndef SALTUS_PROTO_SRC_STRATEGY_RULES_H_
#define SALTUS_PROTO_SRC_STRATEGY_RULES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "proto/src/settings.h"

// The table of what each strategy's config means. core/src/strategies/strategy_kinds.h has the
// table of how to make each. No other code asks which strategy a config names.
namespace saltus::internal {

// How a strategy draws its candidates.
struct Sampling {
  double sigma = 0;  // The first, before any schedule.
  bool mirrored = false;
  pb::ScheduleConfig schedule{};
  std::int64_t low_rank = 0;       // 0 is dense noise.
  bool signs = false;              // In place of normal numbers.
  std::int64_t max_staleness = 0;  // For how many generations after its own a ticket is accepted.
  bool relative = false;   // Sigma is a share of the start's size, where no range gives it a scale.
  std::int64_t round = 0;  // With a surrogate, the fewest points of a generation. Otherwise 0.
  bool noisy = false;
  std::int64_t max_population = 0;                                       // If it is noisy.
  pb::OpenEsConfig::Shaping shaping = pb::OpenEsConfig::CENTERED_RANKS;  // With low-rank noise.
  std::optional<double> worst_fitness{};  // What an archive's empty cell counts as.
};

struct StrategyRules {
  pb::Config::StrategyCase strategy = pb::Config::STRATEGY_NOT_SET;
  Sampling (*sampling)(const pb::Config&) = [](const pb::Config&) { return Sampling(); };
  // The default. The dimension is 0 for a network.
  std::int64_t (*population)(const pb::Config&, std::size_t dimension) =
      [](const pb::Config&, std::size_t) { return std::int64_t{32}; };
  bool takes_optimizer = true;
  // If set, the default optimizer is plain SGD at this rate, in place of Adam.
  std::optional<double> sgd_rate{};
  // Whether it stops or restarts by named criteria, which its block and stop.target tune.
  bool has_criteria = false;
  // Whether its steps grow and shrink to any size. Then it can always take its first sigma from the
  // start, and draw back from failures in a caller's loop too.
  bool self_adapting = false;
  // Whether it can search choices that have no order.
  bool unordered_choices = false;
  // Whether it can take several objectives, and descriptors. Then it sees each result's outputs.
  bool fills_front = false;
  bool fills_archive = false;
  // Whether it can run with `asynchronous`. Then it is a Streamer.
  bool streams = false;
  // Whether its code is the user's. An update that throws or diverges then leaves it as it was, and
  // the code may have been corrected when the run resumes.
  bool users_code = false;
  std::string_view if_diverged =
      "the search diverged, and its last usable state was saved; try a lower learning rate or a "
      "larger sigma";
  // The rules and the defaults of its block that the schema cannot declare.
  void (*validate)(const Settings&) = [](const Settings&) {};
  void (*complete)(pb::Config&, std::size_t dimension) = [](pb::Config&, std::size_t) {};
};

// A config that names no strategy has the struct's defaults.
const StrategyRules& RulesOf(const pb::Config& config);
inline Sampling SamplingOf(const pb::Config& config) { return RulesOf(config).sampling(config); }

inline bool HasStrategy(const pb::Config& config) {
  return config.strategy_case() != pb::Config::STRATEGY_NOT_SET;
}
// Such as "cma_es", and the strategy's block as text. Both are empty without one.
std::string StrategyName(const pb::Config& config);
std::string StrategyText(const pb::Config& config);

// The settings that a strategy's own reason to stop rested on. Under others, a run may go on.
std::string GroundsForEnding(const pb::Config& config, bool diverged);

void ValidateStrategy(const Settings& settings);
// How many candidates one CMA-ES usually draws. The dimension is 0 for a network.
std::int64_t UsualCmaPopulation(std::size_t dimension);
// For a function or a command of this dimension, or with 0 for anything else.
void ChooseStrategy(pb::Config& config, std::size_t dimension);
// Gives a module's config the one strategy whose noise and gradient have factors, and refuses
// others.
void RequireFactoredStrategy(Settings& settings);
// Sets the strategy's sigma and returns true, unless the config gives one.
bool DefaultSigma(pb::Config& config, double sigma);
// Whether the sigma of a complete config seems not to be the user's own choice.
bool HasDefaultSigma(const Settings& settings);
// What to tell the maker of an Engine with this config, which is not yet complete. Mostly nothing.
std::string AdviceForOwnLoop(const pb::Config& given, std::size_t dimension);
// What to tell the user of a run whose objective seems noisy, or whose evaluations are slow.
// Nothing if the config already suits that.
std::string AdviceOnNoise(const pb::Config& config);
std::string AdviceOnSlowEvaluations(const pb::Config& config, std::size_t dimension);
// Sets the strategy's `relative`, unless the config gives that or any length of a step.
void DefaultToRelative(pb::Config& config);
// The population, and what follows from it.
void CompleteStrategy(pb::Config& config, std::size_t dimension);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_STRATEGY_RULES_H_
