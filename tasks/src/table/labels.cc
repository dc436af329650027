#include "tasks/src/table/labels.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "proto/src/spelling.h"

namespace saltus::internal {

bool Labels::Add(std::string_view text, DecimalMark mark) {
  if (const auto known = spellings_.find(text); known != spellings_.end()) {
    rows_.push_back(known->second);
    return false;
  }
  constexpr std::size_t kExactDigits = 15;  // Longer identifiers could be one double.
  auto index = static_cast<std::uint32_t>(names_.size());
  const auto number = text.size() <= kExactDigits ? ParseNumber(text, mark) : std::nullopt;
  if (number) index = numbers_.try_emplace(*number, index).first->second;
  if (index < names_.size()) respelled_ = text;
  if (index == names_.size())
    names_.push_back(number ? fmt::to_string(*number + 0.0) : std::string(text));
  spellings_.emplace(text, index);
  rows_.push_back(index);
  return true;
}

void Labels::Sort() {
  std::vector<std::uint32_t> places(names_.size(), UINT32_MAX);
  std::vector<std::string> sorted;
  const auto place = [&](std::uint32_t index) {
    if (places[index] != UINT32_MAX) return;
    places[index] = sorted.size();
    sorted.push_back(std::move(names_[index]));
  };
  for (const auto& entry : numbers_) place(entry.second);
  for (const auto& entry : spellings_) place(entry.second);
  for (std::uint32_t& row : rows_) row = places[row];
  names_ = std::move(sorted);
  spellings_.clear();
  numbers_.clear();
}

bool MarksMissing(std::string_view text) {
  constexpr std::array<std::string_view, 14> kMarks = {
      "",     "?",   "na",    "n/a",   "<na>",   "nan",     "null",
      "#n/a", "#nv", "#num!", "#ref!", "#name?", "#div/0!", "#value!"};
  return std::find(kMarks.begin(), kMarks.end(), LowerCase(text)) != kMarks.end();
}

bool IsUtf8(std::string_view text) {
  try {
    nlohmann::json(text).dump();
    return true;
  } catch (const nlohmann::json::type_error&) {
    return false;
  }
}

}  // namespace saltus::internal
