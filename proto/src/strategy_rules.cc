#include "proto/src/strategy_values.h"

#include <fmt/core.h>

#include "base/src/portable_math.h"
#include "proto/src/schedule.h"
#include "proto/src/validate.h"

namespace saltus::internal {
namespace {

constexpr std::int64_t kPopulation = 64;
constexpr std::int64_t kSmallPopulation = 32;
constexpr std::size_t kLargestSmallProblem = 100;
constexpr std::int64_t kRestarts = 9;

void ValidatePopulation(const Settings& settings) {
  const pb::Config& config = settings.message;
  if (!config.has_population()) return;
  if (config.has_open_es() && config.open_es().mirrored() && config.population() % 2 != 0) {
    settings.Reject("population", std::to_string(config.population()),
                    "must be even with mirrored sampling; or set open_es.mirrored to false");
  }
  if ((config.has_ars() || config.has_pgpe()) && config.population() % 2 != 0)
    settings.Reject("population", std::to_string(config.population()),
                    "must be even, because this strategy samples mirrored pairs");
  if (config.ars().kept() > config.population() / 2) {
    settings.Reject(
        "ars.kept", std::to_string(config.ars().kept()),
        fmt::format("must be at most {}, the pairs in the population", config.population() / 2));
  }
}

void ValidateSigma(const Settings& settings, const pb::ScheduleConfig& schedule,
                   const std::string& path) {
  ValidateSchedule(settings, schedule, path);
  if (schedule.kind() != pb::ScheduleConfig::CONSTANT && schedule.factor() == 0)
    settings.Reject(path + ".factor", "0", "must be above 0, because sigma must");
}

void ValidateCmaEs(const Settings& settings) {
  const pb::Config& config = settings.message;
  if (!config.has_cma_es()) return;
  const pb::CmaEsConfig& cma = config.cma_es();

  settings.RejectIf(
      config.has_federation(), "cma_es",
      "cannot train a federation's clients, which start afresh in each round; use open_es");
  settings.RejectIf(config.has_optimizer(), "optimizer", "has no effect with cma_es; leave it out");
  const bool restarts = cma.restarts() != pb::CmaEsConfig::NONE;
  settings.RejectIf(restarts && HasTests(config), "cma_es.restarts",
                    "are for a function or a command; a network's training would be thrown away");
  settings.RejectIf(!restarts && cma.has_max_restarts(), "cma_es.max_restarts",
                    "has no effect; set cma_es.restarts to IPOP or BIPOP");
  settings.RejectIf(!restarts && cma.has_population_factor(), "cma_es.population_factor",
                    "has no effect; set cma_es.restarts to IPOP or BIPOP");
  settings.RejectIf(cma.covariance() == pb::CmaEsConfig::DIAGONAL && cma.has_factorize_every(),
                    "cma_es.factorize_every", "has no effect on a diagonal covariance");
}

void CompleteCmaEs(pb::Config& config, std::size_t dimension) {
  pb::CmaEsConfig& cma = *config.mutable_cma_es();
  if (!config.has_population() && dimension > 0)
    config.set_population(4 + static_cast<std::int64_t>(3 * Log(static_cast<double>(dimension))));
  // A network's scores are noisy, and its returns often reach a ceiling.
  if (!cma.has_tol_fun()) cma.set_tol_fun(HasTests(config) ? 0 : 1e-11);
  if (!cma.has_stagnation()) cma.set_stagnation(!HasTests(config));
  if (cma.restarts() == pb::CmaEsConfig::NONE) return;
  if (!cma.has_max_restarts()) cma.set_max_restarts(kRestarts);
  if (!cma.has_population_factor()) cma.set_population_factor(2);
}

}  // namespace

double FirstSigma(const pb::Config& config) {
  if (config.has_cma_es()) return config.cma_es().sigma();
  if (config.has_ars()) return config.ars().sigma();
  if (config.has_pgpe()) return config.pgpe().sigma();
  return config.has_snes() ? config.snes().sigma() : config.open_es().sigma();
}

void ValidateStrategy(const Settings& settings) {
  ValidatePopulation(settings);
  ValidateSigma(settings, settings.message.open_es().schedule(), "open_es.schedule");
  ValidateSigma(settings, settings.message.ars().schedule(), "ars.schedule");
  ValidateCmaEs(settings);
}

void ChooseStrategy(pb::Config& config, std::size_t dimension) {
  if (dimension > 0 && dimension <= kLargestSmallProblem && !config.has_optimizer()) {
    config.mutable_cma_es();
  } else {
    config.mutable_open_es();
  }
}

void CompleteStrategy(pb::Config& config, std::size_t dimension) {
  if (config.has_cma_es()) CompleteCmaEs(config, dimension);
  if (!config.has_population())
    config.set_population(config.has_open_es() || config.has_pgpe() ? kPopulation
                                                                    : kSmallPopulation);
  if (config.has_ars() && !config.ars().has_kept())
    config.mutable_ars()->set_kept(config.population() / 2);
}

}  // namespace saltus::internal
