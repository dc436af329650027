#include "core/src/strategies/custom/registry.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "base/src/errors.h"
#include "core/src/noise/noise.h"
#include "optimizers/src/declared_settings.h"

namespace saltus {
namespace internal {
namespace {

struct Strategies {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<const CustomStrategy>> by_name;
};

// It is never destroyed, because Python may have ended before it.
Strategies& TheStrategies() {
  static auto* const kStrategies = new Strategies;
  return *kStrategies;
}

Stream NextStream(StrategyStep& step) {
  return {step.next_draw.seed, Purpose::kCustom, static_cast<std::uint64_t>(step.generation),
          step.next_draw.number++};
}

}  // namespace

void AddStrategy(const std::string& name, CustomStrategy strategy, bool replaces) {
  if (name.empty() || !strategy.propose || !strategy.learn)
    Refuse("strategy {} needs a name, and the functions `propose` and `learn`", Quoted(name));
  RequireSoundDeclarations("strategy", name, strategy.settings);
  auto held = std::make_shared<const CustomStrategy>(std::move(strategy));
  const std::lock_guard lock(TheStrategies().mutex);
  if (!replaces && TheStrategies().by_name.contains(name))
    Refuse("strategy {} is registered already", Quoted(name));
  std::swap(TheStrategies().by_name[name], held);
}

std::shared_ptr<const CustomStrategy> RegisteredStrategy(const Settings& settings) {
  const std::string& name = settings.message.custom_strategy().name();
  const std::lock_guard lock(TheStrategies().mutex);
  const auto found = TheStrategies().by_name.find(name);
  if (found != TheStrategies().by_name.end()) return found->second;
  std::string names;
  for (const auto& known : TheStrategies().by_name) names += " " + known.first;
  settings.Reject("custom_strategy.name", Quoted(name),
                  "is not among the strategies that this program gave to saltus::RegisterStrategy "
                  "or saltus.register_strategy:" +
                      (names.empty() ? " there are none" : names));
}

}  // namespace internal

void RegisterStrategy(const std::string& name, CustomStrategy strategy) {
  internal::AddStrategy(name, std::move(strategy), false);
}

double StrategyStep::Setting(std::string_view setting) const {
  return internal::ValueOfSetting("strategy", settings, setting);
}

void StrategyStep::DrawNormal(std::span<double> values) {
  std::vector<float> normals(values.size());
  internal::DrawNoise(internal::NextStream(*this), 0, normals);
  std::ranges::copy(normals, values.begin());
}

void StrategyStep::DrawUniform(std::span<double> values) {
  const internal::Stream stream = internal::NextStream(*this);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = stream.Uniform(internal::Low(i));
}

}  // namespace saltus
