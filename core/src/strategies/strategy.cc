#include "core/src/strategies/strategy.h"

#include "core/src/strategies/ars.h"
#include "core/src/strategies/cma/cma_es.h"
#include "core/src/strategies/open_es.h"
#include "core/src/strategies/pgpe.h"
#include "core/src/strategies/snes.h"

namespace saltus::internal {
namespace {

bool LearnsSigmas(const pb::Config& config) { return config.has_pgpe() || config.has_snes(); }

// A saved gradient strategy, as far as sampling needs it.
class SavedGaussian final : public Distribution {
 public:
  SavedGaussian(const pb::Config& config, const Space& space, ArchiveReader& archive)
      : perturbation_(config, space) {
    const Layout& layout = space.searched();
    if (LearnsSigmas(config)) Separable::ReadSigmas(archive, layout.size(), sigmas_);
    Descent::ReadMean(archive, layout, mean_);
  }

  void Sample(Ticket first, std::span<const Values> candidates) const override {
    perturbation_.Sample(mean_.span(), sigmas_.span(), first, candidates);
  }
  ConstValues MeanAt(std::int64_t /*generation*/) const override { return mean_.span(); }
  std::size_t population() const override { return perturbation_.population(); }

 private:
  Perturbation perturbation_;
  AlignedArray<float> sigmas_;
  AlignedArray<float> mean_;
};

}  // namespace

void Strategy::Factor(Ticket /*ticket*/, std::span<float> /*factors*/) const {
  throw std::logic_error("this strategy has no low-rank noise");
}

std::unique_ptr<Strategy> MakeStrategy(const Settings& settings, const Space& space,
                                       ConstValues start, Team& team) {
  switch (settings.message.strategy_case()) {
    case pb::Config::kCmaEs:
      return std::make_unique<CmaEs>(settings, space, start);
    case pb::Config::kOpenEs:
      return std::make_unique<OpenEs>(settings, space, start, team);
    case pb::Config::kArs:
      return std::make_unique<Ars>(settings, space, start, team);
    case pb::Config::kPgpe:
      return std::make_unique<Pgpe>(settings, space, start, team);
    case pb::Config::kSnes:
      return std::make_unique<Snes>(settings, space, start, team);
    case pb::Config::STRATEGY_NOT_SET:
      break;
  }
  throw std::logic_error("a strategy was made from an incomplete config");
}

std::unique_ptr<Distribution> LoadDistribution(const Settings& settings, const Space& space,
                                               ArchiveReader& archive, std::int64_t generation) {
  if (!settings.message.has_cma_es())
    return std::make_unique<SavedGaussian>(settings.message, space, archive);
  RequireMemory(
      Gaussian::Bytes(settings.message.cma_es(), static_cast<double>(space.searched().size()),
                      static_cast<double>(settings.message.population())),
      archive.path().string(), "load it on a larger machine");
  auto whole = std::make_unique<CmaEs>(settings, space, ConstValues());
  whole->Load(archive, generation);
  return whole;
}

void DecodeMean(const Distribution& distribution, const Space& space, std::int64_t generation,
                Values point) {
  space.layout().RequireSize(SizeOf(point));
  std::visit(
      [&](auto mean) { space.Decode([=](std::size_t i) -> double { return mean[i]; }, point); },
      distribution.MeanAt(generation));
}

std::string_view SmallerStrategyAdvice(const pb::Config& config) {
  if (!config.has_cma_es())
    return "use fewer parameters, fewer threads, a smaller population or an optimizer with less "
           "state";
  if (LargestPopulation(config) > static_cast<std::size_t>(config.population()))
    return "that is after its restarts; lower cma_es.max_restarts, or use cma_es { covariance: "
           "DIAGONAL }";
  return config.cma_es().covariance() == pb::CmaEsConfig::FULL
             ? "use cma_es { covariance: DIAGONAL }, snes or open_es, or a smaller population"
             : "use snes or open_es, or a smaller population";
}

std::size_t LargestPopulation(const pb::Config& config) {
  return Restarts::LargestPopulation(config);
}

double StrategyBytes(const Settings& settings, const Layout& layout) {
  constexpr double kShapingBytes = 56;  // For each result.
  const pb::Config& config = settings.message;
  if (config.has_cma_es()) return CmaEs::Bytes(config, layout.size());
  return Descent::Bytes(settings, layout, MaxStaleness(config)) +
         (LearnsSigmas(config) ? Separable::kBytesPerParameter * static_cast<double>(layout.size())
                               : 0) +
         kShapingBytes * static_cast<double>(config.population() * (1 + MaxStaleness(config)));
}

std::int64_t MaxStaleness(const pb::Config& config) { return config.open_es().max_staleness(); }

}  // namespace saltus::internal
