#include "run/src/weightless/merits.h"

#include <algorithm>
#include <cmath>

#include "core/src/ranking/statistics.h"

namespace saltus::internal {
namespace {

// Unlike a mean, a median keeps whole numbers exact, so members that tie still tie after it.
std::vector<double> RowBaselines(std::span<const double> table, std::size_t rows,
                                 std::span<const std::size_t> members) {
  std::vector<double> baselines(rows);
  std::vector<double> column(members.size());
  for (std::size_t row = 0; rows > 1 && row < rows; ++row) {
    for (std::size_t i = 0; i < members.size(); ++i) column[i] = table[members[i] * rows + row];
    const auto middle = column.begin() + std::ssize(column) / 2;
    std::ranges::nth_element(column, middle);
    baselines[row] = *middle;
  }
  return baselines;
}

}  // namespace

Merits::Merits(std::span<const double> table, std::size_t rows, double sign)
    : values(table.size() / rows, kNoValue) {
  std::vector<std::size_t> sound;
  std::vector<double> averages;
  for (std::size_t member = 0; member < values.size(); ++member) {
    const double average = Mean(table.subspan(member * rows, rows));
    if (std::isnan(average)) continue;
    sound.push_back(member);
    averages.push_back(average);
  }
  failures = std::ssize(values) - std::ssize(sound);
  if (sound.empty()) return;
  mean = Mean(averages);
  best = sign > 0 ? std::ranges::max(averages) : std::ranges::min(averages);

  const std::vector<double> baselines = RowBaselines(table, rows, sound);
  std::vector<double> gains(rows);
  for (const std::size_t member : sound) {
    for (std::size_t row = 0; row < rows; ++row)
      gains[row] = table[member * rows + row] - baselines[row];
    values[member] = sign * Mean(gains);
  }
  flat = std::ranges::all_of(values, [&](double value) { return value == values[0]; });
}

}  // namespace saltus::internal
