#include "proto/src/cma_rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/src/portable_math.h"
#include "proto/src/optimizer_values.h"
#include "proto/src/output_values.h"
#include "proto/src/strategy_rules.h"
#include "proto/src/validate.h"
#include "proto/src/variable_values.h"

namespace saltus::internal {
namespace {

// docs/performance.md has the measurements behind these three.
constexpr std::size_t kLargestSmallProblem = 100;
constexpr std::size_t kLargestForFullCovariance = 1000;
constexpr std::size_t kLargestForCmaEs = 100'000;
// Of a population that cma_es chooses to hold in memory.
constexpr std::size_t kMostHeldValues = 10'000'000;

void ValidateCmaEsModes(const Settings& settings) {
  const pb::Config& config = settings.message;
  const pb::CmaEsConfig& cma = config.cma_es();
  settings.RejectIf(cma.has_surrogate() && JudgedOnTests(config), "cma_es.surrogate",
                    "is for a function or a command; leave it out for a network");
  settings.RejectIf(cma.noisy() && JudgedOnTests(config), "cma_es.noisy",
                    "is for a function or a command; a network is always judged on fresh tests");
  settings.RejectIf(cma.noisy() && cma.has_surrogate(), "cma_es.noisy",
                    "cannot be combined with a surrogate, which takes results as exact; use only "
                    "`noisy`, or a surrogate with `repeats`");
  settings.RejectIf(cma.noisy() && cma.restarts() != pb::CmaEsConfig::NONE, "cma_es.restarts",
                    "cannot be combined with `noisy`, which enlarges the population by itself");
  settings.RejectIf(!cma.noisy() && cma.has_max_population(), "cma_es.max_population",
                    "has no effect without cma_es.noisy");
  if (!config.has_population()) return;
  if (cma.surrogate().round() > config.population()) {
    settings.Reject("cma_es.surrogate.round", std::to_string(cma.surrogate().round()),
                    fmt::format("must be at most the population, {}", config.population()));
  }
  if (cma.has_max_population() && cma.max_population() < config.population()) {
    settings.Reject("cma_es.max_population", std::to_string(cma.max_population()),
                    fmt::format("must be at least the population, {}", config.population()));
  }
}

std::int64_t DefaultMaxPopulation(const pb::Config& config, std::size_t dimension) {
  // A limit on generations is no limit on evaluations, unless the population has one too.
  const std::int64_t factor = config.stop().has_generations() ? 16 : 512;
  const auto held =
      static_cast<std::int64_t>(kMostHeldValues / std::max<std::size_t>(dimension, 1));
  return std::max(config.population(), std::min(factor * config.population(), held));
}

bool IsSmallProblem(const pb::Config& config, std::size_t dimension) {
  return dimension > 0 && dimension <= kLargestSmallProblem && !AsksForOptimizer(config);
}

}  // namespace

std::int64_t CmaEsPopulation(const pb::Config& config, std::size_t dimension) {
  if (dimension == 0) return StrategyRules().population(config, 0);
  // A model can save evaluations only if a round is a part of the population.
  return std::max(UsualCmaPopulation(dimension), 2 * config.cma_es().surrogate().round());
}

void ValidateCmaEs(const Settings& settings) {
  const pb::CmaEsConfig& cma = settings.message.cma_es();
  const bool restarts = cma.restarts() != pb::CmaEsConfig::NONE;
  settings.RejectIf(restarts && JudgedOnTests(settings.message), "cma_es.restarts",
                    "are for a function or a command; a network's training would be thrown away");
  settings.RejectIf(!restarts && cma.has_max_restarts(), "cma_es.max_restarts",
                    "has no effect; set cma_es.restarts to IPOP or BIPOP");
  settings.RejectIf(!restarts && cma.has_population_factor(), "cma_es.population_factor",
                    "has no effect; set cma_es.restarts to IPOP or BIPOP");
  settings.RejectIf(cma.covariance() != pb::CmaEsConfig::FULL && cma.has_factorize_every(),
                    "cma_es.factorize_every", "has no effect on a diagonal or limited covariance");
  ValidateCmaEsModes(settings);
}

void CompleteCmaEs(pb::Config& config, std::size_t dimension) {
  constexpr std::int64_t kRestarts = 9;
  pb::CmaEsConfig& cma = *config.mutable_cma_es();
  if (!cma.has_covariance()) {
    const bool large = config.revision() >= 2 && dimension > kLargestForFullCovariance &&
                       !JudgedOnTests(config) && !cma.has_factorize_every();
    cma.set_covariance(large ? pb::CmaEsConfig::LIMITED : pb::CmaEsConfig::FULL);
  }
  // The best sigma falls with the dimension, and so does the speed at which it adapts.
  if (!cma.has_sigma() && cma.covariance() == pb::CmaEsConfig::LIMITED &&
      dimension > kLargestForFullCovariance) {
    const double share = kLargestForFullCovariance / static_cast<double>(dimension);
    cma.set_sigma(cma.sigma() * Power(share, 2.0 / 3));
  }
  // In many dimensions, random directions are all but orthogonal already.
  if (!cma.has_orthogonal()) cma.set_orthogonal(cma.covariance() != pb::CmaEsConfig::LIMITED);
  // A network's scores are noisy too, and its returns often reach a ceiling.
  const bool noisy = cma.noisy() || JudgedOnTests(config);
  if (!cma.has_tol_fun()) cma.set_tol_fun(noisy ? 0 : 1e-11);
  if (!cma.has_stagnation()) cma.set_stagnation(!noisy);
  if (cma.noisy() && !cma.has_max_population())
    cma.set_max_population(DefaultMaxPopulation(config, dimension));
  // Constraints make local optima out of steps and choices, so a stated budget is worth spending.
  const auto discrete = [](const pb::VariableConfig& one) { return RangeOf(one).integer; };
  if (!cma.has_restarts() && !config.constraint().empty() && config.stop().has_evaluations() &&
      !noisy && std::ranges::any_of(config.variable(), discrete))
    cma.set_restarts(pb::CmaEsConfig::IPOP);
  if (cma.restarts() == pb::CmaEsConfig::NONE) return;
  if (!cma.has_max_restarts()) cma.set_max_restarts(kRestarts);
  if (!cma.has_population_factor()) cma.set_population_factor(2);
}

// A config that open_es accepts must not be refused for the memory that cma_es takes, or for its
// evaluation of the start.
bool SuitsCmaEs(const pb::Config& config, std::size_t dimension) {
  if (IsSmallProblem(config, dimension)) return true;
  if (config.revision() < 2 || dimension == 0 || dimension > kLargestForCmaEs ||
      AsksForOptimizer(config))
    return false;
  const bool no_room_for_start =
      config.stop().has_evaluations() &&
      config.stop().evaluations() / config.repeats() <= config.population();
  return !config.has_population() ||
         (static_cast<std::size_t>(config.population()) * dimension <= kMostHeldValues &&
          !no_room_for_start);
}

std::string AdviceForOwnLoop(const pb::Config& given, std::size_t dimension) {
  if (HasStrategy(given) || Collects(given) || !IsSmallProblem(given, dimension)) return "";
  return fmt::format(
      "the config names no strategy, so this engine uses open_es, which is made for many "
      "variables; on {}, `cma_es {{}}` is usually far more precise; write `open_es {{}}` to keep "
      "this choice",
      dimension);
}

std::string AdviceOnNoise(const pb::Config& config) {
  if (!config.has_cma_es() || config.cma_es().noisy()) return "";
  return "the results vary as much as ever while the search makes no progress, so the objective "
         "seems noisy, and the best result may be a lucky draw; if so, set " +
         std::string(config.asynchronous() ? "`repeats`" : "`cma_es { noisy: true }`");
}

std::string AdviceOnSlowEvaluations(const pb::Config& config, std::size_t dimension) {
  const std::int64_t small = std::max<std::int64_t>(1000, 200 * dimension);
  const pb::StopConfig& stop = config.stop();
  const bool small_budget =
      (stop.has_evaluations() && stop.evaluations() / config.repeats() <= small) ||
      (stop.has_generations() && stop.generations() <= small / config.population());
  if (!config.has_cma_es() || config.cma_es().has_surrogate() || config.cma_es().noisy() ||
      config.asynchronous() || !small_budget || !IsSmallProblem(config, dimension))
    return "";
  return "evaluations are slow and the budget is small; unless the objective is noisy, a run with "
         "`cma_es { surrogate {} }` usually needs far fewer of them";
}

}  // namespace saltus::internal
