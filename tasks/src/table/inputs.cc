#include "tasks/src/table/inputs.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/src/errors.h"

namespace saltus::internal {

std::vector<std::size_t> InputOffsets(const Categories& categories) {
  std::vector<std::size_t> offsets = {0};
  for (const std::vector<std::string>& names : categories)
    offsets.push_back(offsets.back() + std::max<std::size_t>(names.size(), 1));
  return offsets;
}

Categories CategoriesIn(const Table& table, std::span<const std::uint32_t> rows) {
  Categories found(table.features.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    std::vector<bool> seen(table.categories[i].size());
    if (seen.empty()) continue;
    for (const std::uint32_t row : rows) {
      const float cell = table.at(row, i);
      if (!std::isnan(cell)) seen[static_cast<std::size_t>(cell)] = true;
    }
    for (std::size_t index = 0; index < seen.size(); ++index) {
      if (seen[index]) found[i].push_back(table.categories[i][index]);
    }
    std::sort(found[i].begin(), found[i].end());
  }
  return found;
}

void AdoptCategories(Table& table, const Categories& categories) {
  std::vector<std::string> unknown;
  std::size_t cells = 0;
  for (std::size_t i = 0; i < categories.size(); ++i) {
    if (table.categories[i].empty()) continue;
    std::map<std::string_view, float> known;
    for (std::size_t index = 0; index < categories[i].size(); ++index)
      known.emplace(categories[i][index], static_cast<float>(index));
    std::vector<float> places;
    for (const std::string& name : table.categories[i]) {
      const auto found = known.find(name);
      places.push_back(found == known.end() ? NAN : found->second);
      if (found == known.end())
        unknown.push_back(fmt::format("{} in {}", Quoted(name), Quoted(table.features[i])));
    }
    for (std::size_t row = 0; row < table.size; ++row) {
      float& cell = table.at(row, i);
      if (std::isnan(cell)) continue;
      cell = places[static_cast<std::size_t>(cell)];
      cells += static_cast<std::size_t>(std::isnan(cell));
    }
  }
  table.categories = categories;
  table.gaps += cells;
  if (cells == 0) return;
  table.notices.push_back(fmt::format(
      "a category that no training row has counts as missing, and gets the training rows' mean: "
      "{} in all, with {}",
      cells, ListSome(unknown)));
}

InputReader::InputReader(const Table& table)
    : table_(table), offsets_(InputOffsets(table.categories)), features_(table.features.size()) {
  if (HasText(table.categories)) inputs_.resize(size());
}

std::span<double> InputReader::Read(std::size_t row) {
  table_.Row(row, features_);
  if (inputs_.empty()) return features_;
  for (std::size_t i = 0; i < features_.size(); ++i) {
    const double value = features_[i];
    const bool is_category = !table_.categories[i].empty() && !std::isnan(value);
    double* const first = &inputs_[offsets_[i]];
    std::fill_n(first, offsets_[i + 1] - offsets_[i], is_category ? 0 : value);
    if (is_category) first[static_cast<std::size_t>(value)] = 1;
  }
  return inputs_;
}

}  // namespace saltus::internal
