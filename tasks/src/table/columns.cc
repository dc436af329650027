#include "tasks/src/table/columns.h"

#include <algorithm>
#include <map>

#include "base/src/errors.h"
#include "proto/src/spelling.h"
#include "tasks/src/table/labels.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kMostColumns = 100'000;

class Header {
 public:
  Header(const TableRequest& request, const Dialect& dialect)
      : names_(dialect.header),
        place_(fmt::format("{}:{}", request.path.string(), dialect.header_line)) {
    for (std::size_t column = 0; column < names_.size(); ++column) {
      if (names_[column].empty()) continue;
      named_.push_back(column);
      by_lower_[LowerCase(names_[column])].push_back(column);
    }
    if (named_.size() > kMostColumns)
      Reject(fmt::format("the table has {} columns, and may have {}", named_.size(), kMostColumns));
  }

  [[noreturn]] void Reject(std::string_view problem) const { Refuse("{}: {}", place_, problem); }

  std::optional<std::size_t> Find(const std::string& name) const {
    const auto found = by_lower_.find(LowerCase(name));
    if (found == by_lower_.end()) return std::nullopt;
    const std::vector<std::size_t>& alike = found->second;
    const auto exact = [&](std::size_t column) { return names_[column] == name; };
    if (alike.size() == 1) return alike[0];
    if (std::count_if(alike.begin(), alike.end(), exact) != 1)
      Reject(fmt::format("columns {} and {} are both named {}", alike[0] + 1, alike[1] + 1,
                         Quoted(name)));
    return *std::find_if(alike.begin(), alike.end(), exact);
  }

  std::size_t Require(const std::string& name, std::string_view role) const {
    if (const auto column = Find(name)) return *column;
    constexpr std::size_t kListed = 12;
    std::vector<std::string> listed;
    for (std::size_t i = 0; i < std::min(named_.size(), kListed); ++i)
      listed.push_back(Quoted(names_[named_[i]]));
    Reject(fmt::format("no column is named {}, {}; the header has {}{}", Quoted(name), role,
                       fmt::join(listed, ", "), named_.size() > kListed ? ", ..." : ""));
  }

  std::string StoredName(std::size_t column) const {
    const std::string lower = LowerCase(names_[column]);
    return lower.empty() || by_lower_.at(lower).size() == 1 ? lower : names_[column];
  }

  const std::vector<std::size_t>& named() const { return named_; }

 private:
  const std::vector<std::string>& names_;
  std::string place_;
  std::vector<std::size_t> named_;
  std::map<std::string, std::vector<std::size_t>> by_lower_;
};

}  // namespace

Columns::Columns(const TableRequest& request, const Dialect& dialect) {
  const Header header(request, dialect);
  const std::vector<std::string>& names = dialect.header;
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (!IsUtf8(names[column]))
      header.Reject(fmt::format("the name of column {} is not UTF-8; save the table as CSV UTF-8",
                                column + 1));
    stored_names.push_back(header.StoredName(column));
  }
  if (names[0].empty()) index = 0;
  if (request.kind == TableRequest::Target::kNone) {
    for (const std::string& name : request.features)
      features.push_back(header.Require(name, "which the model needs"));
    if (!request.client.empty()) client = header.Find(request.client);
    return;
  }

  if (!request.target.empty()) target = header.Require(request.target, "the target");
  std::vector<bool> taken(names.size());
  if (!request.client.empty()) {
    client = header.Require(request.client, "the client_column");
    taken[*client] = true;
  }
  for (const std::string& name : request.ignore)
    taken[header.Require(name, "which is to be ignored")] = true;
  if (target && taken[*target])
    header.Reject(
        fmt::format("the target {} is also ignored, or the client_column", Quoted(request.target)));
  for (const std::size_t column : header.named()) {
    if (!target && ParseNumber(names[column], DecimalMark::kPoint))
      header.Reject(
          "the first row holds numbers; add a header, or if it is one, set task.dataset.target");
    if (!taken[column] && column != target) features.push_back(*header.Find(names[column]));
  }
  if (!target && !features.empty()) {
    target = features.back();
    features.pop_back();
  }
  if (features.empty())
    header.Reject(
        "no column is left as a feature; columns are separated by commas, semicolons, tabs or "
        "bars");
}

}  // namespace saltus::internal
