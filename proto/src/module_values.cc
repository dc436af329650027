#include "proto/src/module_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <sstream>

#include "proto/src/output_values.h"
#include "proto/src/strategy_rules.h"

namespace saltus::internal {
namespace {

// The usual sigma and rate are of the size of a large model's weights, and would erase them.
constexpr std::size_t kLargestSmallModule = 1'000'000;

double ToDigits(double value, int digits) {
  std::istringstream text(fmt::format("{:.{}e}", value, digits - 1));
  text.imbue(std::locale::classic());
  text >> value;
  return value;
}

// These shares give about the settings of demo/python/language_model.py for its model.
std::string DefaultForLargeModule(pb::Config& config, double typical_size) {
  constexpr double kSigmaShare = 0.05;
  constexpr double kRateShare = 0.1;
  std::string chosen;
  if (DefaultSigma(config, std::clamp(ToDigits(kSigmaShare * typical_size, 1), 1e-15, 1e15)))
    chosen = fmt::format("{}.sigma is {}", StrategyName(config), SamplingOf(config).sigma);
  if (pb::OptimizerConfig& optimizer = *config.mutable_optimizer();
      !optimizer.has_learning_rate()) {
    const double sigma = SamplingOf(config).sigma;
    optimizer.set_learning_rate(ToDigits(sigma * (optimizer.has_sgd() ? sigma : kRateShare), 2));
    chosen += fmt::format("{}optimizer.learning_rate is {}", chosen.empty() ? "" : " and ",
                          optimizer.learning_rate());
  }
  if (chosen.empty()) return "";
  return fmt::format("to suit a large model whose weights are of the size {:.2g}, {}", typical_size,
                     chosen);
}

void DefaultTests(Settings& settings, const ModuleFacts& facts) {
  constexpr std::int64_t kUsualPeriod = 10;
  pb::ModuleConfig& module = *settings.message.mutable_task()->mutable_module();
  if (facts.sets_test_period) {
    settings.RejectIf(!facts.has_test && module.test_every() > 0, "task.module.test_every",
                      "has no effect, because you passed no test");
  } else if (!facts.has_test || module.test_every() == 0) {
    module.set_test_every(facts.has_test ? kUsualPeriod : 0);
  }
}

template <class Visit>
void ForEachBlock(const pb::OptimizerConfig& optimizer, const std::string& path, Visit visit) {
  visit(optimizer, path);
  for (int i = 0; i < optimizer.parameter_size(); ++i)
    visit(optimizer.parameter(i), fmt::format("{}.parameter[{}]", path, i));
}

}  // namespace

std::string DefaultForModule(Settings& settings, const ModuleFacts& facts) {
  pb::Config& config = settings.message;
  settings.RejectIf(config.task().ByteSizeLong() > 0 && !config.task().has_module(), "task",
                    "can hold only `module` here, because your own code scores the members");
  // These come first, because the general rules would advise what a module cannot use either.
  settings.RejectIf(DeclaresOutputs(config), FirstOutputField(config),
                    "is not for a module, whose reward is one number; add a penalty to that");
  settings.RejectIf(!config.prior().empty(), "prior",
                    "has no effect on a module; load earlier weights into it before the run");
  settings.RejectIf(config.has_federation(), "federation",
                    "is not for a module; several processes can share its population");
  settings.RejectIf(config.repeats() > 1, "repeats",
                    "has no effect on a module; return several rewards for each member");
  DefaultTests(settings, facts);
  RequireFactoredStrategy(settings);
  if (config.optimizer().rule_case() == pb::OptimizerConfig::RULE_NOT_SET)
    config.mutable_optimizer()->mutable_sgd();
  // A checkpoint holds no weights, so it is cheap.
  if (!config.checkpoint().has_every_seconds()) config.mutable_checkpoint()->set_every_seconds(1);
  if (facts.values <= kLargestSmallModule || !(facts.typical_size > 0)) return "";
  return DefaultForLargeModule(config, facts.typical_size);
}

void RequireFitForModule(const Settings& settings) {
  const pb::Config& config = settings.message;
  settings.RejectIf(!config.variable().empty(), "variable",
                    "is for a function or a command; a module's weights have no bounds");
  settings.RejectIf(config.has_start_weights(), "start_weights",
                    "has no effect on a module; load the weights into it before the run");
  settings.RejectIf(config.quorum() != 1, "quorum",
                    "has no effect on a module; give a member that has no result the reward NaN");
  settings.RejectIf(SamplingOf(config).max_staleness != 0, StrategyName(config) + ".max_staleness",
                    "has no effect on a module, which takes no late results");
  settings.RejectIf(config.history(), "history",
                    "is not kept for a module, whose points are too large");
  settings.RejectIf(config.optimizer().has_custom(), "optimizer.custom",
                    "cannot run on a module's device; choose a rule that Saltus has");
  ForEachBlock(config.optimizer(), "optimizer", [&](const auto& block, const std::string& path) {
    settings.RejectIf(block.velocity_type() == pb::OptimizerConfig::FLOAT16,
                      path + ".velocity_type", "must be FLOAT32 for a module");
  });
}

void RefuseModuleSettings(const Settings& settings) {
  const auto refuse = [&](const pb::OptimizerConfig& block, const std::string& path) {
    settings.RejectIf(block.decay_toward() == pb::OptimizerConfig::START, path + ".decay_toward",
                      "can be START only in saltus.torch or a WeightlessSearch");
  };
  ForEachBlock(settings.message.optimizer(), "optimizer", refuse);
  ForEachBlock(settings.message.federation().client_optimizer(), "federation.client_optimizer",
               refuse);
}

}  // namespace saltus::internal
