#include "core/src/space/space.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/src/errors.h"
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

Space::Space(const Settings& settings, Layout layout, Bounds bounds, double unit)
    : layout_(std::move(layout)),
      bounds_(std::move(bounds)),
      sigma_(SamplingOf(settings.message).sigma),
      plain_(bounds_.empty() && settings.message.variable().empty()) {
  bool any_fixed = false;
  for (const RangeRun& run : AssignRanges(settings, layout_, bounds_)) {
    runs_.push_back({Axis(run.range, sigma_), run.size, run.variable});
    has_ranges_ |= run.range != Range();
    has_integers_ |= run.range.integer;
    any_fixed |= runs_.back().axis.fixed();
  }
  transforms_ = has_ranges_;
  if (has_ranges_) RefuseWhatBoundsForbid(settings);
  SetUnit(unit);
  if (any_fixed) LeaveOutFixedValues();
  if (static_cast<std::size_t>(settings.message.variable_size()) != layout_.size()) return;
  positions_.resize(layout_.size());
  ForEachValue([&](std::size_t position, const Run& run) { positions_[run.variable] = position; });
}

void Space::SetUnit(double unit) {
  if (std::exchange(unit_, unit) == unit) return;
  for (Run& run : runs_) run.axis = Axis(run.axis.range(), sigma_, unit);
  transforms_ = true;
}

double Space::UnitOf(std::span<const double> point) const {
  double squares = 0;
  double count = 0;
  ForEachValue([&](std::size_t position, const Run& run) {
    const double value = point[position];
    const Range& range = run.axis.range();
    if (!run.axis.takes_unit() || value == range.lower || value == range.upper) return;
    squares += value * value;
    ++count;
  });
  return squares > 0 ? std::max(std::sqrt(squares / count), kSmallestUnit) : 1;
}

void Space::LeaveOutFixedValues() {
  std::vector<TensorShape> tensors;
  auto tensor = layout_.tensors().begin();
  std::int64_t free = 0;
  ForEachValue([&](std::size_t position, const Run& run) {
    free += run.axis.fixed() ? 0 : 1;
    if (position + 1 < tensor->offset + tensor->size) return;
    if (free > 0) tensors.push_back({tensor->name, {std::exchange(free, 0)}});
    ++tensor;
  });
  if (tensors.empty()) Refuse("every variable has equal bounds, so there is nothing to search");
  searched_.emplace(tensors);
}

std::vector<double> Space::Admit(const pb::Config& config, ConstValues start) const {
  std::vector<double> point(layout_.size());
  CopyValues(start, std::span(point));
  const bool in_floats = std::holds_alternative<std::span<const float>>(start);
  ForEachValue([&](std::size_t position, const Run& run) {
    const Range& range = run.axis.range();
    double& value = point[position];
    // The float that is nearest to a bound stands for it.
    const double inside = std::clamp(value, range.lower, range.upper);
    if (in_floats && Narrowed(inside) == value) value = inside;
    const std::string rule = BrokenStartRule(range, value);
    if (rule.empty()) return;
    Refuse("the start of {} is {}: it {}{}",
           positions_.empty() ? Locate(layout_, position)
                              : Quoted(config.variable(run.variable).name()),
           value, rule, StartAdvice(config));
  });
  return point;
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

std::vector<double> Space::Encode(std::span<const double> point) const {
  std::vector<double> coordinates;
  coordinates.reserve(searched().size());
  ForEachValue([&](std::size_t position, const Run& run) {
    if (!run.axis.fixed()) coordinates.push_back(run.axis.Encode(point[position]));
  });
  return coordinates;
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
