#include "tasks/src/table/labels.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>

#include "base/src/errors.h"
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
  if (index == names_.size()) {
    names_.emplace_back(text);
    keys_.push_back(number ? fmt::to_string(*number + 0.0) : std::string(text));
  } else {
    respelled_ = text;
    std::string& name = names_[index];
    if (text.size() < name.size() || (text.size() == name.size() && text < name)) name = text;
  }
  spellings_.emplace(text, index);
  rows_.push_back(index);
  return true;
}

void Labels::Sort() {
  std::vector<std::uint32_t> places(names_.size(), UINT32_MAX);
  std::vector<std::string> sorted;
  std::vector<std::string> sorted_keys;
  const auto place = [&](std::uint32_t index) {
    if (places[index] != UINT32_MAX) return;
    places[index] = sorted.size();
    sorted.push_back(std::move(names_[index]));
    sorted_keys.push_back(std::move(keys_[index]));
  };
  for (const auto& entry : numbers_) place(entry.second);
  for (const auto& entry : spellings_) place(entry.second);
  for (std::uint32_t& row : rows_) row = places[row];
  names_ = std::move(sorted);
  keys_ = std::move(sorted_keys);
  spellings_.clear();
  numbers_.clear();
}

bool IsUtf8(std::string_view text) {
  try {
    nlohmann::json(text).dump();
    return true;
  } catch (const nlohmann::json::type_error&) {
    return false;
  }
}

std::string FindCaseTwins(const std::vector<std::string>& names) {
  std::map<std::string, std::string_view> seen;
  for (const std::string& name : names) {
    const auto [other, added] = seen.emplace(LowerCase(name), name);
    if (!added) return fmt::format("{} and {}", Quoted(other->second), Quoted(name));
  }
  return "";
}

std::string ListSome(const std::vector<std::string>& items) {
  const std::size_t listed = std::min<std::size_t>(items.size(), 12);
  std::string list = fmt::format("{}", fmt::join(std::span(items).first(listed), ", "));
  if (listed < items.size()) list += fmt::format(" and {} more", items.size() - listed);
  return list;
}

}  // namespace saltus::internal
