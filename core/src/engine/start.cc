#include "core/src/engine/start.h"

#include <cmath>

#include "base/src/errors.h"
#include "core/src/space/choices.h"
#include "core/src/strategies/strategy_kinds.h"
#include "core/src/weights/safetensors.h"
#include "proto/src/paths.h"
#include "proto/src/strategy_rules.h"

namespace saltus::internal {
namespace {

// Refuses a sigma that is lost in rounding when it is added to some coordinate.
template <class Real>
void RequireEffective(const Settings& settings, const Space& space, ConstValues coordinates) {
  const double sigma = SamplingOf(settings.message).sigma;
  const auto check = [&](auto values) {
    for (std::size_t i = 0; i < space.axes(); ++i) {
      const auto magnitude = static_cast<Real>(std::abs(values[i]));
      if (magnitude + static_cast<Real>(sigma) != magnitude) continue;
      settings.Reject(
          StrategyName(settings.message) + ".sigma", fmt::format("{}", sigma),
          fmt::format("is too small to change {}, which starts at {}, as a {}; raise it, "
                      "or rescale the parameters",
                      Locate(space.searched(), i), static_cast<Real>(values[i]),
                      std::is_same_v<Real, float> ? "float" : "double"));
    }
  };
  std::visit(check, coordinates);
}

}  // namespace

Start::Start(const Settings& settings, Space& space, ConstValues given, bool is_final)
    : point_(given) {
  const pb::Config& config = settings.message;
  if (SizeOf(given) == 0 && !space.positions().empty()) {
    doubles_.resize(space.layout().size());
    for (int i = 0; i < config.variable_size(); ++i)
      doubles_[space.positions()[i]] = StartOf(config.variable(i));
    point_ = std::span<const double>(doubles_);
  }
  space.layout().RequireSize(SizeOf(point_));
  if (config.has_start_weights() && !is_final) {
    SafetensorsReader file(WeightsPath(config.start_weights()));
    if (KeepsDoubles(config, space) && file.HoldsDoubles(space.layout())) {
      doubles_ = file.ReadDoubles(space.layout());
      MatchChoices(config, space, file, doubles_);
      point_ = std::span<const double>(doubles_);
    } else {
      floats_ = file.Read(space.layout());
      point_ = std::span<const float>(floats_);
    }
  }
  RequireUsableStart(space.layout(), point_);
  if (KeepsDoubles(config, space)) {
    doubles_ = space.Admit(config, point_);
    point_ = std::span<const double>(doubles_);
    space.FreezeAt(doubles_);
  }
  if (SamplingOf(config).relative) space.SetUnit(space.UnitOf(point_));
  if (KeepsDoubles(config, space) || space.transforms()) coordinates_ = space.Encode(point_);
  if (KindOf(config).in_double && InDouble(given)) {
    RequireEffective<double>(settings, space, coordinates());
  } else {
    RequireEffective<float>(settings, space, coordinates());
  }
}

}  // namespace saltus::internal
