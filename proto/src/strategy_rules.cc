#include "proto/src/strategy_rules.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/src/portable_math.h"
#include "proto/src/cma_rules.h"
#include "proto/src/optimizer_values.h"
#include "proto/src/output_values.h"
#include "proto/src/schedule.h"
#include "proto/src/schema.h"
#include "proto/src/validate.h"

namespace saltus::internal {
namespace {

std::int64_t LargerPopulation(const pb::Config& /*config*/, std::size_t /*dimension*/) {
  return 64;
}

void RequireEven(const Settings& settings, std::string_view reason) {
  if (const std::int64_t population = settings.message.population(); population % 2 != 0)
    settings.Reject("population", std::to_string(population),
                    fmt::format("must be even{}", reason));
}

void ValidateOpenEs(const Settings& settings) {
  if (settings.message.open_es().mirrored())
    RequireEven(settings, " with mirrored sampling; or set open_es.mirrored to false");
}

// Noise that is left out and noise that is called normal are one search.
void CompleteOpenEs(pb::Config& config, std::size_t /*dimension*/) {
  if (config.open_es().noise() == pb::OpenEsConfig::NORMAL) config.mutable_open_es()->clear_noise();
}

void ValidatePairs(const Settings& settings) {
  RequireEven(settings, ", because this strategy samples mirrored pairs");
}

void ValidateArs(const Settings& settings) {
  ValidatePairs(settings);
  const pb::Config& config = settings.message;
  if (config.has_population() && config.ars().kept() > config.population() / 2) {
    settings.Reject(
        "ars.kept", std::to_string(config.ars().kept()),
        fmt::format("must be at most {}, the pairs in the population", config.population() / 2));
  }
}

void CompleteArs(pb::Config& config, std::size_t /*dimension*/) {
  if (!config.ars().has_kept()) config.mutable_ars()->set_kept(config.population() / 2);
}

void ValidatePareto(const Settings& settings) {
  settings.RejectIf(!HasFront(settings.message), "pareto",
                    "needs two to five objectives; for one, use cma_es");
}

std::int64_t EmitterPopulation(std::size_t dimension) {
  return (dimension == 0 ? 1 : 2) * UsualCmaPopulation(dimension);
}

std::int64_t CmaMaePopulation(const pb::Config& config, std::size_t dimension) {
  constexpr std::int64_t kEmitters = 5;
  const pb::CmaMaeConfig& own = config.cma_mae();
  return (own.has_emitters() ? own.emitters() : kEmitters) * EmitterPopulation(dimension);
}

void ValidateCmaMae(const Settings& settings) {
  const pb::Config& config = settings.message;
  settings.RejectIf(!HasArchive(config), "cma_mae",
                    "needs a descriptor, which is an axis of its archive; without one, use cma_es");
  if (config.has_population() && 2 * config.cma_mae().emitters() > config.population()) {
    settings.Reject("cma_mae.emitters", std::to_string(config.cma_mae().emitters()),
                    fmt::format("must be at most {}, because each needs two of the population",
                                config.population() / 2));
  }
}

void CompleteCmaMae(pb::Config& config, std::size_t dimension) {
  if (config.cma_mae().has_emitters()) return;
  config.mutable_cma_mae()->set_emitters(
      std::clamp<std::int64_t>(config.population() / EmitterPopulation(dimension), 1, 15));
}

void ValidateCustomStrategy(const Settings& settings) {
  settings.RejectIf(settings.message.custom_strategy().name().empty(), "custom_strategy",
                    "needs the name that the strategy was registered with");
}

using Of = const pb::Config&;

constexpr std::string_view kUnbounded =
    "the search diverged: the fitness improves without end; set bounds, or check the goal";

constexpr StrategyRules kStrategyRules[] = {
    {.strategy = pb::Config::kOpenEs,
     .sampling =
         [](Of config) {
           const pb::OpenEsConfig& own = config.open_es();
           return Sampling{.sigma = own.sigma(),
                           .mirrored = own.mirrored(),
                           .schedule = own.schedule(),
                           .low_rank = own.low_rank(),
                           .signs = own.noise() == pb::OpenEsConfig::SIGNS,
                           .max_staleness = own.max_staleness(),
                           .relative = own.relative(),
                           .shaping = own.shaping()};
         },
     .population = LargerPopulation,
     .streams = true,
     .validate = ValidateOpenEs,
     .complete = CompleteOpenEs},
    {.strategy = pb::Config::kArs,
     .sampling =
         [](Of config) {
           return Sampling{.sigma = config.ars().sigma(),
                           .mirrored = true,
                           .schedule = config.ars().schedule(),
                           .relative = config.ars().relative()};
         },
     .sgd_rate = 0.01,
     .validate = ValidateArs,
     .complete = CompleteArs},
    {.strategy = pb::Config::kPgpe,
     .sampling =
         [](Of config) {
           return Sampling{.sigma = config.pgpe().sigma(),
                           .mirrored = true,
                           .relative = config.pgpe().relative()};
         },
     .population = LargerPopulation,
     .validate = ValidatePairs},
    {.strategy = pb::Config::kSnes,
     .sampling =
         [](Of config) {
           return Sampling{.sigma = config.snes().sigma(), .relative = config.snes().relative()};
         },
     .sgd_rate = 1},
    {.strategy = pb::Config::kCmaEs,
     .sampling =
         [](Of config) {
           const pb::CmaEsConfig& own = config.cma_es();
           return Sampling{.sigma = own.sigma(),
                           .relative = own.relative(),
                           .round = own.has_surrogate() ? own.surrogate().round() : 0,
                           .noisy = own.noisy(),
                           .max_population = own.max_population()};
         },
     .population = CmaEsPopulation,
     .takes_optimizer = false,
     .has_criteria = true,
     .self_adapting = true,
     .unordered_choices = true,
     .streams = true,
     .if_diverged = kUnbounded,
     .validate = ValidateCmaEs,
     .complete = CompleteCmaEs},
    {.strategy = pb::Config::kPareto,
     .sampling =
         [](Of config) {
           return Sampling{.sigma = config.pareto().sigma(),
                           .relative = config.pareto().relative()};
         },
     .population = [](Of, std::size_t dimension) { return 2 * UsualCmaPopulation(dimension) + 4; },
     .takes_optimizer = false,
     .self_adapting = true,
     .unordered_choices = true,
     .fills_front = true,
     .if_diverged = kUnbounded,
     .validate = ValidatePareto},
    {.strategy = pb::Config::kCmaMae,
     .sampling =
         [](Of config) {
           const pb::CmaMaeConfig& own = config.cma_mae();
           Sampling sampling{.sigma = own.sigma(), .relative = own.relative()};
           if (own.has_worst_fitness()) sampling.worst_fitness = own.worst_fitness();
           return sampling;
         },
     .population = CmaMaePopulation,
     .takes_optimizer = false,
     .self_adapting = true,
     .unordered_choices = true,
     .fills_archive = true,
     .if_diverged = kUnbounded,
     .validate = ValidateCmaMae,
     .complete = CompleteCmaMae},
    {.strategy = pb::Config::kCustomStrategy,
     .sampling =
         [](Of config) {
           const pb::CustomStrategyConfig& own = config.custom_strategy();
           return Sampling{.sigma = own.sigma(), .relative = own.relative()};
         },
     .takes_optimizer = false,
     .self_adapting = true,
     .fills_front = true,
     .fills_archive = true,
     .users_code = true,
     .if_diverged = "the strategy left a candidate unwritten, or wrote a value that is not finite "
                    "or is beyond 1e37; its last usable state was saved",
     .validate = ValidateCustomStrategy},
};

}  // namespace

const StrategyRules& RulesOf(const pb::Config& config) {
  static constexpr StrategyRules kNone;
  for (const StrategyRules& rules : kStrategyRules) {
    if (rules.strategy == config.strategy_case()) return rules;
  }
  return kNone;
}

std::string StrategyName(const pb::Config& config) {
  return HasStrategy(config) ? std::string(Chosen(config, "strategy")->name()) : "";
}

std::string StrategyText(const pb::Config& config) {
  return HasStrategy(config) ? PrintValue(config, *Chosen(config, "strategy")) : "";
}

std::string GroundsForEnding(const pb::Config& config, bool diverged) {
  std::string text;
  if (RulesOf(config).has_criteria) {
    text = fmt::format("{} {} {}", StrategyText(config), config.stop().has_target(),
                       config.stop().target());
  }
  if (!diverged) return text;
  return text + config.optimizer().SerializeAsString() +
         config.federation().client_optimizer().SerializeAsString();
}

void ValidateStrategy(const Settings& settings) {
  const pb::Config& config = settings.message;
  const std::string name = StrategyName(config);
  if (!RulesOf(config).takes_optimizer) {
    settings.RejectIf(
        config.has_federation(), name,
        "cannot train a federation's clients, which start afresh in each round; use open_es");
    settings.RejectIf(
        AsksForOptimizer(config), "optimizer",
        fmt::format("has no effect with {}; leave it out, or keep only `frozen`", name));
  }
  settings.RejectIf(HasStrategy(config) && HasFront(config) && !RulesOf(config).fills_front, name,
                    "takes a single objective; leave it out, or use pareto");
  settings.RejectIf(HasStrategy(config) && HasArchive(config) && !RulesOf(config).fills_archive,
                    name,
                    "fills no archive, so it takes no descriptor; leave it out, or use cma_mae");
  settings.RejectIf(SamplingOf(config).relative && JudgedOnTests(config), name + ".relative",
                    "is for a function or a command; a network's weights have no units");
  RulesOf(config).validate(settings);
  const pb::ScheduleConfig schedule = SamplingOf(config).schedule;
  ValidateSchedule(settings, schedule, name + ".schedule");
  if (schedule.kind() != pb::ScheduleConfig::CONSTANT && schedule.factor() == 0)
    settings.Reject(name + ".schedule.factor", "0", "must be above 0, because sigma must");
}

std::int64_t UsualCmaPopulation(std::size_t dimension) {
  return dimension == 0 ? 32
                        : 4 + static_cast<std::int64_t>(3 * Log(static_cast<double>(dimension)));
}

void ChooseStrategy(pb::Config& config, std::size_t dimension) {
  if (HasFront(config)) {
    config.mutable_pareto();
  } else if (HasArchive(config)) {
    config.mutable_cma_mae();
  } else if (SuitsCmaEs(config, dimension)) {
    config.mutable_cma_es();
  } else {
    config.mutable_open_es();
  }
}

void RequireFactoredStrategy(Settings& settings) {
  pb::Config& config = settings.message;
  settings.RejectIf(HasStrategy(config) && !config.has_open_es(), StrategyName(config),
                    "needs a copy of the weights for each member; a module takes only open_es");
  if (!config.open_es().has_low_rank()) config.mutable_open_es()->set_low_rank(1);
}

bool DefaultSigma(pb::Config& config, double sigma) {
  Message& block = *config.GetReflection()->MutableMessage(&config, Chosen(config, "strategy"));
  const Field* field = block.GetDescriptor()->FindFieldByName("sigma");
  if (block.GetReflection()->HasField(block, field)) return false;
  block.GetReflection()->SetDouble(&block, field, sigma);
  return true;
}

bool HasDefaultSigma(const Settings& settings) {
  const pb::Config& config = settings.message;
  const Field* sigma = Chosen(config, "strategy")->message_type()->FindFieldByName("sigma");
  return SamplingOf(config).sigma == sigma->default_value_double() &&
         !settings.origins.contains(StrategyName(config) + ".sigma");
}

void DefaultToRelative(pb::Config& config) {
  const auto gives_rate = [](const pb::OptimizerConfig& block) {
    return block.has_learning_rate() || block.clip_up().has_max_speed() || block.weight_decay() > 0;
  };
  if (gives_rate(config.optimizer()) ||
      std::ranges::any_of(config.optimizer().parameter(), gives_rate))
    return;
  Message& block = *config.GetReflection()->MutableMessage(&config, Chosen(config, "strategy"));
  const Field* sigma = block.GetDescriptor()->FindFieldByName("sigma");
  const Field* relative = block.GetDescriptor()->FindFieldByName("relative");
  const auto& reflection = *block.GetReflection();
  if (relative != nullptr && !reflection.HasField(block, sigma) &&
      !reflection.HasField(block, relative))
    reflection.SetBool(&block, relative, true);
}

void CompleteStrategy(pb::Config& config, std::size_t dimension) {
  if (!config.has_population())
    config.set_population(RulesOf(config).population(config, dimension));
  RulesOf(config).complete(config, dimension);
}

}  // namespace saltus::internal
