#include "core/src/ranking/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace saltus::internal {

std::vector<std::string> ValueNames(const pb::Config& config, const Space& space) {
  std::vector<std::string> names;
  for (const Layout::Tensor& tensor : space.layout().tensors()) {
    for (std::size_t i = 0; i < tensor.size; ++i)
      names.push_back(tensor.shape.empty() ? tensor.name : fmt::format("{}[{}]", tensor.name, i));
  }
  for (std::size_t i = 0; i < space.positions().size(); ++i)
    names[space.positions()[i]] = config.variable(static_cast<int>(i)).name();
  return names;
}

EvaluationTable::EvaluationTable(const pb::Config& config, const Space& space, bool with_points)
    : space_(space), declared_(OutputNames(config)), requirements_(config) {
  for (const Layout::Tensor& tensor : space.layout().tensors())
    rows_.shapes.push_back({tensor.name, tensor.shape});
  if (with_points) rows_.names = ValueNames(config, space);
  const VariablesByName variables(config);
  for (const std::string& name : rows_.names) {
    const auto& choices = variables[name].choice();
    if (!choices.empty()) rows_.choices[name] = {choices.begin(), choices.end()};
  }
  for (const std::string& name : declared_) {
    if (rows_.outputs.try_emplace(name).second) rows_.output_names.push_back(name);
  }
  declared_columns_ = rows_.output_names.size();
}

void EvaluationTable::AddColumnsFor(const Outputs& extras) {
  std::vector<std::string>& names = rows_.output_names;
  for (const auto& [name, value] : extras) {
    if (names.size() == declared_columns_ + kMostExtras || rows_.outputs.contains(name)) continue;
    rows_.outputs[name].resize(rows_.size(), kNoValue);
    const auto first_extra = names.begin() + static_cast<std::ptrdiff_t>(declared_columns_);
    names.insert(std::lower_bound(first_extra, names.end(), name), name);
  }
}

void EvaluationTable::Add(Origin origin, std::span<const double> point, const Trial& trial) {
  AddColumnsFor(trial.extras);
  const std::size_t first = rows_.points.size();
  rows_.points.insert(rows_.points.end(), point.begin(), point.end());
  if (!point.empty()) {
    for (const std::size_t position : space_.Inactive(point))
      rows_.points[first + position] = kNoValue;
  }

  for (auto& [name, column] : rows_.outputs) {
    const auto extra = trial.extras.find(name);
    column.push_back(extra == trial.extras.end() ? kNoValue : extra->second);
  }
  outputs_.resize(declared_.size());
  for (std::size_t i = declared_.size(); i-- > 0;) {
    outputs_[i] = std::isfinite(trial.output(i)) ? trial.output(i) : kNoValue;
    rows_.outputs[declared_[i]].back() = outputs_[i];
  }
  rows_.feasible.push_back(trial.cause.empty() && !std::isnan(outputs_[0]) &&
                           requirements_.Violation(outputs_) == 0);
  rows_.generations.push_back(origin.generation);
  rows_.members.push_back(origin.member);
  rows_.seconds.push_back(origin.seconds);
  rows_.causes.push_back(trial.cause);
}

Trial EvaluationTable::TrialAt(std::size_t row) const {
  Outputs named;
  for (const auto& [name, column] : rows_.outputs) {
    if (!std::isnan(column[row])) named[name] = column[row];
  }
  Trial trial = TrialOf(declared_, std::move(named));
  trial.cause = rows_.causes[row];
  return trial;
}

template <class Visit>
void EvaluationTable::ForEachColumn(Visit visit) {
  visit(rows_.points, rows_.names.size());
  for (auto& output : rows_.outputs) visit(output.second, 1);
  visit(rows_.feasible, 1);
  visit(rows_.generations, 1);
  visit(rows_.members, 1);
  visit(rows_.seconds, 1);
  visit(rows_.causes, 1);
}

void EvaluationTable::SortFrom(std::size_t first, FunctionRef<Place(std::size_t)> key) {
  std::vector<std::size_t> order(rows_.size() - first);
  std::iota(order.begin(), order.end(), first);
  std::ranges::sort(order, {}, [&](std::size_t row) { return std::pair(key(row), row); });
  ForEachColumn([&]<class Column>(Column& column, std::size_t width) {
    Column sorted;
    for (const std::size_t row : order) {
      for (std::size_t i = 0; i < width; ++i) sorted.push_back(column[row * width + i]);
    }
    column.resize(first * width);
    column.insert(column.end(), sorted.begin(), sorted.end());
  });
}

void EvaluationTable::Reserve(std::size_t rows) {
  ForEachColumn([&](auto& column, std::size_t width) { column.reserve(rows * width); });
}

}  // namespace saltus::internal
