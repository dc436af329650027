#include "core/src/strategies/strategy.h"

#include "core/src/strategies/ars.h"
#include "core/src/strategies/open_es.h"
#include "core/src/strategies/pgpe.h"
#include "core/src/strategies/snes.h"

namespace saltus::internal {
namespace {

bool LearnsSigmas(const pb::Config& config) { return config.has_pgpe() || config.has_snes(); }

// A saved gradient strategy, as far as sampling needs it.
class SavedGaussian final : public Distribution {
 public:
  SavedGaussian(const pb::Config& config, const Layout& layout, ArchiveReader& archive)
      : perturbation_(config, layout) {
    if (LearnsSigmas(config)) Separable::ReadSigmas(archive, layout.size(), sigmas_);
    Descent::ReadMean(archive, layout, mean_);
  }

  void Sample(Ticket first, std::span<const Values> candidates) const override {
    perturbation_.Sample(mean_.span(), sigmas_.span(), first, candidates);
  }
  std::span<const float> MeanAt(std::int64_t /*generation*/) const override { return mean_.span(); }

 private:
  Perturbation perturbation_;
  AlignedArray<float> sigmas_;
  AlignedArray<float> mean_;
};

}  // namespace

void Strategy::Factor(Ticket /*ticket*/, std::span<float> /*factors*/) const {
  throw std::logic_error("this strategy has no low-rank noise");
}

std::unique_ptr<Strategy> MakeStrategy(const Settings& settings, const Layout& layout,
                                       ConstValues start, Team& team) {
  switch (settings.message.strategy_case()) {
    case pb::Config::kOpenEs:
      return std::make_unique<OpenEs>(settings, layout, start, team);
    case pb::Config::kArs:
      return std::make_unique<Ars>(settings, layout, start, team);
    case pb::Config::kPgpe:
      return std::make_unique<Pgpe>(settings, layout, start, team);
    case pb::Config::kSnes:
      return std::make_unique<Snes>(settings, layout, start, team);
    case pb::Config::STRATEGY_NOT_SET:
      break;
  }
  throw std::logic_error("a strategy was made from an incomplete config");
}

std::unique_ptr<Distribution> LoadDistribution(const Settings& settings, const Layout& layout,
                                               ArchiveReader& archive) {
  return std::make_unique<SavedGaussian>(settings.message, layout, archive);
}

double StrategyBytes(const Settings& settings, const Layout& layout) {
  constexpr double kBytesPerResult = 56;
  const pb::Config& config = settings.message;
  return Descent::Bytes(settings, layout, MaxStaleness(config)) +
         (LearnsSigmas(config) ? Separable::kBytesPerParameter * static_cast<double>(layout.size())
                               : 0) +
         kBytesPerResult * static_cast<double>(config.population() * (1 + MaxStaleness(config)));
}

std::int64_t MaxStaleness(const pb::Config& config) { return config.open_es().max_staleness(); }

}  // namespace saltus::internal
