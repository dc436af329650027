#include "core/src/space/ranges.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/src/errors.h"
#include "core/src/weights/safetensors.h"

namespace saltus::internal {
namespace {

constexpr double kLargestBound = 1e37;

std::vector<RangeRun> RunsOfBounds(const Layout& layout, const Bounds& bounds) {
  for (const auto* side : {&bounds.lower, &bounds.upper}) {
    if (side->size() <= 1 || side->size() == layout.size()) continue;
    Refuse("{} has {} values: it needs one for each of the {} in the start, or one for all",
           side == &bounds.lower ? "lower" : "upper", side->size(), layout.size());
  }
  const std::size_t count = std::max({bounds.lower.size(), bounds.upper.size(), std::size_t{1}});
  std::vector<RangeRun> runs;
  for (std::size_t i = 0; i < count; ++i) {
    Range range;
    if (!bounds.lower.empty()) range.lower = bounds.lower[i % bounds.lower.size()];
    if (!bounds.upper.empty()) range.upper = bounds.upper[i % bounds.upper.size()];
    const auto refuse = [&](std::string_view rule) {
      Refuse("the bounds of {} are {} to {}: {}", Locate(layout, i), range.lower, range.upper,
             rule);
    };
    if (!(std::abs(range.lower) <= kLargestBound || range.lower == Range().lower) ||
        !(std::abs(range.upper) <= kLargestBound || range.upper == Range().upper))
      refuse("each must be a number of magnitude at most 1e37, or for no bound infinite");
    if (range.lower > range.upper) refuse("lower is above upper");
    if (runs.empty() || runs.back().range != range) runs.push_back({range, 0});
    runs.back().size += layout.size() / count;
  }
  return runs;
}

}  // namespace

std::vector<RangeRun> AssignRanges(const Settings& settings, const Layout& layout,
                                   const Bounds& bounds) {
  const auto& variables = settings.message.variable();
  if (variables.empty()) return RunsOfBounds(layout, bounds);
  if (!bounds.empty())
    settings.Reject("variable", "",
                    "cannot be combined with lower and upper; give the bounds once");

  std::map<std::string_view, int> unmatched;
  for (int i = 0; i < variables.size(); ++i) unmatched[variables[i].name()] = i;
  std::vector<RangeRun> runs;
  for (const Layout::Tensor& tensor : layout.tensors()) {
    const auto match = unmatched.extract(tensor.name);
    runs.push_back(match ? RangeRun{RangeOf(variables[match.mapped()]), tensor.size, match.mapped()}
                         : RangeRun{{}, tensor.size});
  }
  if (unmatched.empty()) return runs;

  if (layout.tensors().size() > 1 || layout.tensors()[0].shape.empty()) {
    settings.Reject(
        fmt::format("variable[{}].name", unmatched.begin()->second),
        Quoted(unmatched.begin()->first),
        fmt::format("must name a tensor, such as {}", Quoted(layout.tensors()[0].name)));
  }
  if (layout.size() != static_cast<std::size_t>(variables.size())) {
    settings.Reject("variable", "",
                    fmt::format("has {} entries, but the start has {} values; each needs one",
                                variables.size(), layout.size()));
  }
  runs.clear();
  for (int i = 0; i < variables.size(); ++i) runs.push_back({RangeOf(variables[i]), 1, i});
  return runs;
}

Layout LayoutOfVariables(const pb::Config& config) {
  std::vector<TensorShape> tensors;
  for (const pb::VariableConfig& variable : config.variable()) {
    RequireStorableName(variable.name());
    tensors.push_back({variable.name(), {}});
  }
  return Layout(tensors);
}

Layout PointLayout(const pb::Config& config, std::size_t size) {
  if (size > 0) return {{"x", {static_cast<std::int64_t>(size)}}};
  if (config.variable().empty())
    Refuse("the start has dimension 0: it must be at least 1, unless the config has variables");
  return LayoutOfVariables(config);
}

std::string Locate(const Layout& layout, std::size_t position) {
  const auto tensor =
      std::find_if(layout.tensors().begin(), layout.tensors().end(),
                   [&](const Layout::Tensor& t) { return position < t.offset + t.size; });
  if (tensor->shape.empty()) return Quoted(tensor->name);
  return fmt::format("{}[{}]", Quoted(tensor->name), position - tensor->offset);
}

}  // namespace saltus::internal
