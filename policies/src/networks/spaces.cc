#include "policies/src/networks/spaces.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/src/errors.h"

namespace saltus {
namespace internal {
namespace {

void RequireWidth(std::string_view what, std::int64_t width) {
  if (width < 1 || width > kWidestSpace) {
    Refuse("an environment's {} = {}: must be at least 1 and at most {}", what, width,
           kWidestSpace);
  }
}

}  // namespace

void RequireValid(const ActionSpace& actions) {
  if (actions.choices != 0) return RequireWidth("action choices", actions.choices);
  RequireWidth("number of actions", std::ssize(actions.low));
  if (actions.high.size() != actions.low.size()) {
    Refuse("an environment's actions have {} lower bounds but {} upper bounds", actions.low.size(),
           actions.high.size());
  }
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  for (std::size_t i = 0; i < actions.low.size(); ++i) {
    if (!(actions.low[i] <= actions.high[i]) || actions.low[i] == kInfinity ||
        actions.high[i] == -kInfinity) {
      Refuse("an environment's action {} has the bounds [{}, {}], which hold no number", i,
             actions.low[i], actions.high[i]);
    }
  }
  if (actions.choices_of.empty()) return;
  if (actions.choices_of.size() != actions.low.size())
    Refuse("an environment's actions need a number of choices for each of their values");
  for (const std::int64_t choices : actions.choices_of) {
    if (choices != 0) RequireWidth("action choices", choices);
  }
  RequireWidth("action choices in all", static_cast<std::int64_t>(OutputsFor(actions)));
}

std::size_t OutputsFor(const ActionSpace& actions) {
  std::size_t outputs = 0;
  for (std::size_t i = 0; i < actions.size(); ++i) outputs += OutputsFor(actions, i);
  return outputs;
}

void RequireValid(const std::vector<Image>& images, std::int64_t observations) {
  std::int64_t end = 0;
  for (const Image& image : images) {
    for (const std::int64_t extent : {image.channels, image.height, image.width})
      RequireWidth("image's extent", extent);
    RequireWidth("image's pixels", image.height * image.width);
    if (image.first < end || image.first > observations - image.size()) {
      Refuse(
          "an environment's image of {} values from index {} must lie after any other image, and "
          "within its {} observations",
          image.size(), image.first, observations);
    }
    end = image.first + image.size();
  }
}

void RequireValid(const EnvironmentSpec& spec) {
  RequireWidth("observations", spec.observations);
  RequireValid(spec.actions);
  RequireValid(spec.images, spec.observations);
  if (spec.max_steps < 1)
    Refuse("an environment's max_steps = {}: must be at least 1", spec.max_steps);
}

}  // namespace internal

ActionSpace Discrete(std::int64_t choices) {
  internal::RequireWidth("action choices", choices);
  return {.choices = choices};
}

ActionSpace Continuous(std::int64_t count, float low, float high) {
  internal::RequireWidth("number of actions", count);
  return Continuous(std::vector<float>(count, low), std::vector<float>(count, high));
}

ActionSpace Continuous(std::vector<float> low, std::vector<float> high) {
  ActionSpace actions{.low = std::move(low), .high = std::move(high)};
  internal::RequireValid(actions);
  return actions;
}

ActionSpace MultiDiscrete(const std::vector<std::int64_t>& choices) {
  ActionSpace actions{.low = std::vector<float>(choices.size()), .choices_of = choices};
  for (const std::int64_t count : choices)
    actions.high.push_back(static_cast<float>(Discrete(count).choices - 1));
  internal::RequireValid(actions);
  return actions;
}

ActionSpace MultiBinary(std::int64_t count) {
  internal::RequireWidth("number of actions", count);
  return MultiDiscrete(std::vector<std::int64_t>(count, 2));
}

ActionSpace Joined(const std::vector<ActionSpace>& parts) {
  ActionSpace all;
  for (const ActionSpace& given : parts) {
    internal::RequireValid(given);
    const ActionSpace part = given.discrete() ? MultiDiscrete({given.choices}) : given;
    all.low.insert(all.low.end(), part.low.begin(), part.low.end());
    all.high.insert(all.high.end(), part.high.begin(), part.high.end());
    all.choices_of.insert(all.choices_of.end(), part.choices_of.begin(), part.choices_of.end());
    all.choices_of.resize(all.low.size());
  }
  if (std::ranges::count(all.choices_of, 0) == std::ssize(all.choices_of)) all.choices_of.clear();
  internal::RequireValid(all);
  return all;
}

}  // namespace saltus
