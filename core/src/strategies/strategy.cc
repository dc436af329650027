#include "core/src/strategies/strategy.h"

#include "core/src/strategies/descent.h"
#include "core/src/strategies/open_es.h"

namespace saltus::internal {

std::unique_ptr<Strategy> MakeStrategy(const Settings& settings, const Layout& layout,
                                       ConstValues start) {
  return std::make_unique<OpenEs>(settings, layout, start);
}

double StrategyBytes(const Settings& settings, const Layout& layout) {
  return Descent::Bytes(settings, layout) +
         OpenEs::kBytesPerMember * static_cast<double>(settings.message.population());
}

}  // namespace saltus::internal
