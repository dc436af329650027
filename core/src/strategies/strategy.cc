#include "core/src/strategies/strategy.h"

#include "core/src/strategies/descent.h"
#include "core/src/strategies/open_es.h"

namespace saltus::internal {

std::unique_ptr<Strategy> MakeStrategy(const Settings& settings, const Layout& layout,
                                       ConstValues start, Team& team) {
  return std::make_unique<OpenEs>(settings, layout, start, team);
}

std::unique_ptr<Distribution> LoadDistribution(const Settings& settings, const Layout& layout,
                                               ArchiveReader& archive) {
  return std::make_unique<OpenEsDistribution>(settings.message, layout, archive);
}

double StrategyBytes(const Settings& settings, const Layout& layout) {
  const pb::Config& config = settings.message;
  return Descent::Bytes(settings, layout, MaxStaleness(config)) +
         OpenEs::kBytesPerResult *
             static_cast<double>(config.population() * (1 + MaxStaleness(config)));
}

std::int64_t MaxStaleness(const pb::Config& config) { return config.open_es().max_staleness(); }

}  // namespace saltus::internal
