#include "core/src/strategies/strategy_kinds.h"

#include <stdexcept>

namespace saltus::internal {

extern const StrategyKind kOpenEs, kArs, kPgpe, kSnes, kCmaEs, kPareto, kCmaMae, kCustomStrategy;

constexpr std::pair<pb::Config::StrategyCase, const StrategyKind*> kStrategyKinds[] = {
    {pb::Config::kOpenEs, &kOpenEs}, {pb::Config::kArs, &kArs},
    {pb::Config::kPgpe, &kPgpe},     {pb::Config::kSnes, &kSnes},
    {pb::Config::kCmaEs, &kCmaEs},   {pb::Config::kPareto, &kPareto},
    {pb::Config::kCmaMae, &kCmaMae}, {pb::Config::kCustomStrategy, &kCustomStrategy},
};

const StrategyKind& KindOf(const pb::Config& config) {
  for (const auto& [strategy, kind] : kStrategyKinds) {
    if (strategy == config.strategy_case()) return *kind;
  }
  throw std::logic_error("a strategy was made from an incomplete config");
}

std::unique_ptr<Distribution> LoadDistribution(const Settings& settings, const Space& space,
                                               CheckpointReader& checkpoint,
                                               std::int64_t generation) {
  checkpoint.EnterSection(kDistributionSection);
  const StrategyKind& kind = KindOf(settings.message);
  if (kind.load_distribution != nullptr)
    return kind.load_distribution(settings.message, space, checkpoint);
  RequireMemory(kind.bytes(settings, space.searched(), settings.message.population()),
                checkpoint.path().string(), "load it on a larger machine");
  std::unique_ptr<Strategy> whole = kind.make(settings, space, ConstValues(), Team::Alone());
  whole->Load(checkpoint, generation);
  return whole;
}

}  // namespace saltus::internal
