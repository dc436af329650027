#include "core/src/space/space.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/src/errors.h"
#include "proto/src/optimizer_values.h"
#include "proto/src/strategy_rules.h"

namespace saltus::internal {
namespace {

void RefuseWhatBoundsForbid(const Settings& settings) {
  const pb::Config& config = settings.message;
  if (const std::int64_t rank = SamplingOf(config).low_rank; rank > 0) {
    settings.Reject(StrategyName(config) + ".low_rank", std::to_string(rank),
                    "cannot be combined with bounds or integers, which bend its noise");
  }
  const auto refuse_decay = [&](const pb::OptimizerConfig& block, const std::string& path) {
    if (block.weight_decay() == 0) return;
    settings.Reject(
        path + ".weight_decay", fmt::format("{}", block.weight_decay()),
        "cannot be combined with bounds, log or integers, which rescale what it would act on");
  };
  refuse_decay(config.optimizer(), "optimizer");
  for (int i = 0; i < config.optimizer().parameter_size(); ++i)
    refuse_decay(config.optimizer().parameter(i), fmt::format("optimizer.parameter[{}]", i));
}

}  // namespace

void RequireUsableStart(const Layout& layout, ConstValues start) {
  std::visit(
      [&](auto values) {
        for (std::size_t i = 0; i < values.size(); ++i) {
          if (std::abs(values[i]) <= kLargestWeight) continue;
          Refuse("the start of {} is {}: it must be finite and at most 1e+37 in magnitude",
                 Locate(layout, i), values[i]);
        }
      },
      start);
}

Space::Space(const Settings& settings, Layout layout, Bounds bounds)
    : layout_(std::move(layout)),
      bounds_(std::move(bounds)),
      conditions_(settings.message),
      sigma_(SamplingOf(settings.message).sigma),
      plain_(bounds_.empty() && settings.message.variable().empty()) {
  bool any_fixed = false;
  for (const RangeRun& run : AssignRanges(settings, layout_, bounds_)) {
    runs_.push_back({Axis(run.range, sigma_), run.size, run.variable});
    has_ranges_ |= run.range != Range();
    any_fixed |= runs_.back().axis.fixed();
  }
  transforms_ = has_ranges_;
  if (has_ranges_) RefuseWhatBoundsForbid(settings);
  if (FreezesAny(settings.message.optimizer())) MarkFrozenRuns(settings);
  if (any_fixed || !frozen_values_.empty()) LeaveOutHeldValues();
  MarkUnorderedRuns(settings.message);
  if (has_integers_ && SamplingOf(settings.message).signs) {
    settings.Reject(StrategyName(settings.message) + ".noise", "SIGNS",
                    "cannot be combined with integers, steps or choices, because a step of a fixed "
                    "size may never reach the next value; use NORMAL");
  }
  if (static_cast<std::size_t>(settings.message.variable_size()) != layout_.size()) {
    settings.RejectIf(!conditions_.empty(), "variable",
                      "has a `when`, so each value of the start must be a variable of its own");
    return;
  }
  positions_.resize(layout_.size());
  ForEachValue([&](std::size_t position, const Run& run) { positions_[run.variable] = position; });
}

void Space::MarkUnorderedRuns(const pb::Config& config) {
  for (Run& run : runs_) {
    const Range& range = run.axis.range();
    const bool unordered = range.integer && IsUnordered(config, config.variable(run.variable));
    has_integers_ |= range.integer && !unordered;
    run.unordered = unordered && run.searched();
    if (run.unordered)
      unordered_.insert(unordered_.end(), run.size, static_cast<std::size_t>(range.upper) + 1);
  }
}

void Space::SetUnit(double unit) {
  if (std::exchange(unit_, unit) == unit) return;
  for (Run& run : runs_) run.axis = Axis(run.axis.range(), sigma_, unit);
  transforms_ = true;
}

Space::Sizes Space::SizesOf(ConstValues point) const {
  double least = INFINITY;
  double most = 0;
  double squares = 0;
  double count = 0;
  const auto add_up = [&](auto values) {
    ForEachValue([&](std::size_t position, const Run& run) {
      const double value = values[position];
      const Range& range = run.axis.range();
      if (run.frozen || !run.axis.takes_unit() || value == range.lower || value == range.upper)
        return;
      squares += value * value;
      ++count;
      if (value != 0) least = std::min(least, std::abs(value));
      most = std::max(most, std::abs(value));
    });
  };
  std::visit(add_up, point);
  if (!(squares > 0)) return {};
  return {std::max(std::sqrt(squares / count), kSmallestUnit), least, most};
}

// Cuts the runs where tensors end, since one pair of bounds may cover them all.
void Space::MarkFrozenRuns(const Settings& settings) {
  std::vector<Run> whole = std::exchange(runs_, {});
  std::vector<std::string_view> names;
  std::size_t count = 0;
  auto run = whole.begin();
  for (const Layout::Tensor& tensor : layout_.tensors()) {
    const bool frozen = IsFrozen(settings.message.optimizer(), names.emplace_back(tensor.name));
    for (std::size_t left = tensor.size; left > 0; left -= runs_.back().size) {
      runs_.push_back({run->axis, std::min(left, run->size), run->variable, frozen});
      run->size -= runs_.back().size;
      if (run->size == 0) ++run;
    }
    count += frozen ? tensor.size : 0;
  }
  RequireEveryPatternUsed(settings, names);
  frozen_values_.resize(count);
  plain_ = false;
  transforms_ = true;
}

void Space::FreezeAt(std::span<const double> point) {
  std::size_t next = 0;
  ForEachValue([&](std::size_t position, const Run& run) {
    if (run.frozen) frozen_values_[next++] = point[position];
  });
}

void Space::LeaveOutHeldValues() {
  std::vector<TensorShape> tensors;
  auto tensor = layout_.tensors().begin();
  std::size_t free = 0;
  ForEachValue([&](std::size_t position, const Run& run) {
    free += run.searched() ? 1 : 0;
    if (position + 1 < tensor->offset + tensor->size) return;
    if (free > 0) tensors.push_back({tensor->name, {static_cast<std::int64_t>(free)}});
    if (free == 0) held_tensors_.emplace_back(tensor->name);
    free = 0;
    ++tensor;
  });
  if (tensors.empty()) {
    Refuse("every {}, so there is nothing to search",
           frozen_values_.empty() ? "variable has equal bounds" : "tensor is frozen or fixed");
  }
  searched_.emplace(tensors);
}

std::vector<double> Space::Admit(const pb::Config& config, ConstValues start,
                                 std::string_view what) const {
  std::vector<double> point(layout_.size());
  CopyValues(start, std::span(point));
  ResetInactive(std::span(point));
  const bool in_floats = std::holds_alternative<std::span<const float>>(start);
  ForEachValue([&](std::size_t position, const Run& run) {
    const Range& range = run.axis.range();
    double& value = point[position];
    // The float that is nearest to a bound stands for it.
    const double inside = std::clamp(value, range.lower, range.upper);
    if (in_floats && Narrowed(inside) == value) value = inside;
    value = Snapped(range, value);
    const std::string rule = BrokenStartRule(range, value);
    if (rule.empty()) return;
    Refuse("{} of {} is {}: it {}{}", what,
           positions_.empty() ? Locate(layout_, position)
                              : Quoted(config.variable(run.variable).name()),
           value, rule, StartAdvice(config));
  });
  return point;
}

std::optional<std::size_t> Space::Fit(std::span<double> point) const {
  ResetInactive(point);
  std::optional<std::size_t> misfit;
  std::size_t frozen = 0;
  ForEachValue([&](std::size_t position, const Run& run) {
    double& value = point[position];
    value = Snapped(run.axis.range(), value);
    bool fits =
        std::abs(value) <= kLargestWeight && BrokenStartRule(run.axis.range(), value).empty();
    if (run.frozen) fits &= value == frozen_values_[frozen++];
    if (!fits) misfit = position;
  });
  return misfit;
}

std::vector<std::size_t> Space::Inactive(std::span<const double> point) const {
  std::vector<std::size_t> inactive;
  conditions_.ForEachInactive(
      [&](int variable) { return point[positions_[variable]]; },
      [&](int variable, double /*start*/) { inactive.push_back(positions_[variable]); });
  std::ranges::sort(inactive);
  return inactive;
}

std::vector<std::size_t> Space::InactiveCoordinates(std::span<const double> point) const {
  const std::vector<std::size_t> positions = Inactive(point);
  std::vector<std::size_t> inactive;
  std::size_t axis = 0;
  std::size_t choice = axes();
  ForEachValue([&](std::size_t position, const Run& run) {
    if (!run.searched()) return;
    const std::size_t coordinate = run.unordered ? choice++ : axis++;
    if (std::ranges::binary_search(positions, position)) inactive.push_back(coordinate);
  });
  return inactive;
}

bool Space::Holds(ConstValues point) const {
  bool holds = true;
  const auto check = [&](auto values) {
    ForEachValue([&](std::size_t position, const Run& run) {
      holds &=
          values[position] >= run.axis.range().lower && values[position] <= run.axis.range().upper;
    });
  };
  if (transforms_) std::visit(check, point);
  return holds;
}

std::vector<double> Space::Along(double (Axis::*convert)(double) const, ConstValues point) const {
  std::vector<double> coordinates;
  coordinates.reserve(searched().size());
  const auto encode = [&](auto values) {
    ForEachValue([&](std::size_t position, const Run& run) {
      if (run.on_axis()) coordinates.push_back((run.axis.*convert)(values[position]));
    });
    if (unordered_.empty()) return;
    ForEachValue([&](std::size_t position, const Run& run) {
      if (run.unordered) coordinates.push_back(values[position]);
    });
  };
  std::visit(encode, point);
  return coordinates;
}

std::vector<double> Space::PlacesAt(std::span<const double> coordinates) const {
  if (!transforms_) return {coordinates.begin(), coordinates.end()};
  std::vector<double> point(layout_.size());
  Decode([=](std::size_t i) { return coordinates[i]; }, std::span(point));
  return Places(std::span<const double>(point));
}

const Axis& Space::AxisOf(std::size_t coordinate) const {
  auto run = runs_.begin();
  for (; !run->on_axis() || coordinate >= run->size; ++run)
    coordinate -= run->on_axis() ? run->size : 0;
  return run->axis;
}

std::vector<double> Space::CoordinatesAt(std::span<const double> places) const {
  std::vector<double> coordinates(places.begin(), places.end());
  ForEachAxis(
      [&](std::size_t i, const Axis& axis) { coordinates[i] = axis.Unfold(places[i], places[i]); });
  return coordinates;
}

bool Space::HasChoices(std::span<const double> coordinates) const {
  const auto possible = [](double index, std::size_t count) {
    return index >= 0 && index < static_cast<double>(count);
  };
  return std::ranges::equal(coordinates.last(unordered_.size()), unordered_, possible);
}

void Space::Convert(ConstValues point, Values to) const {
  const auto* doubles = std::get_if<std::span<const double>>(&point);
  const auto* floats = std::get_if<std::span<float>>(&to);
  if (doubles == nullptr || floats == nullptr) return CopyValues(point, to);
  ForEachValue([&](std::size_t position, const Run& run) {
    (*floats)[position] = run.axis.As<float>((*doubles)[position]);
  });
}

}  // namespace saltus::internal
