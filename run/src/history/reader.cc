#include "run/src/history/reader.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "base/src/cells.h"
#include "base/src/errors.h"
#include "proto/src/spelling.h"
#include "run/src/csv/csv_file.h"
#include "run/src/history/evaluations_file.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kNoColumn = -1;
constexpr double kMostValuesRead = 1e8;

// Without the mark that keeps a spreadsheet from taking it for a formula.
std::string_view Unmarked(std::string_view cell) {
  const bool marked = cell.starts_with('\'') && cell.find_first_of("=+-@\t\r", 1) == 1;
  return cell.substr(marked ? 1 : 0);
}

std::string Loosely(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return LowerCase(text.substr(0, text.find_last_not_of(" \t") + 1));
}

// A file's columns, each of which can be claimed once.
class HeaderColumns {
 public:
  HeaderColumns(const std::filesystem::path& path, const std::vector<std::string>& header)
      : path_(path), claimed_(header.size()) {
    for (const std::string& cell : header) {
      names_.emplace_back(Unmarked(cell));
      exact_.emplace(names_.back(), names_.size() - 1);
      loose_.emplace(Loosely(names_.back()), names_.size() - 1);
    }
  }

  // Letter case counts only if `exactly`.
  std::size_t Claim(std::string_view prefix, const std::string& name, bool exactly) {
    for (const std::string& spelling : {std::string(prefix) + name, name}) {
      std::size_t found = kNoColumn;
      auto [match, end] =
          exactly ? exact_.equal_range(spelling) : loose_.equal_range(Loosely(spelling));
      for (; match != end; ++match) {
        if (claimed_[match->second]) continue;
        if (found != kNoColumn)
          Refuse("{}: two columns are named {}", path_.string(), Quoted(spelling));
        found = match->second;
      }
      if (found == kNoColumn) continue;
      claimed_[found] = true;
      return found;
    }
    return kNoColumn;
  }

  std::vector<std::pair<std::string, std::size_t>> Unclaimed() const {
    std::vector<std::pair<std::string, std::size_t>> rest;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const std::size_t skip = names_[i].starts_with(kOutputPrefix) ? kOutputPrefix.size() : 0;
      if (!claimed_[i] && !names_[i].empty()) rest.emplace_back(names_[i].substr(skip), i);
    }
    return rest;
  }

 private:
  const std::filesystem::path& path_;
  std::vector<std::string> names_;
  std::multimap<std::string, std::size_t> exact_;
  std::multimap<std::string, std::size_t> loose_;
  std::vector<bool> claimed_;
};

// By its text, or else by the only choice that is equal in any letter case or as a number.
double IndexOfCell(std::string_view cell, const std::vector<std::string>& choices,
                   DecimalMark mark) {
  for (const std::string_view text : {Unmarked(cell), cell}) {
    if (const auto found = std::ranges::find(choices, text); found != choices.end())
      return static_cast<double>(found - choices.begin());
  }
  // pandas saves None as an empty cell.
  const std::string loose = cell.empty() ? "none" : Loosely(Unmarked(cell));
  const std::optional<double> number = ParseNumber(cell, mark);
  const auto resembles = [&](const std::string& choice) {
    const std::optional<bool> truth = ParseTruth(choice);
    return Loosely(choice) == loose ||
           (number && (truth ? *number == (*truth ? 1 : 0) : ParseBareNumber(choice) == number));
  };
  if (std::ranges::count_if(choices, resembles) != 1)
    return MarksMissing(cell) ? kNoValue : kUnknownChoice;
  return static_cast<double>(std::ranges::find_if(choices, resembles) - choices.begin());
}

class EvaluationsReader {
 public:
  EvaluationsReader(const std::filesystem::path& path, EvaluationTable& table,
                    const std::string& other_objective)
      : path_(path), table_(table), names_(table.rows().names), file_(path, names_) {
    ClaimColumns(other_objective);
    std::vector<std::size_t> numeric = outputs_;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const auto choices = table.rows().choices.find(names_[i]);
      choices_.push_back(choices == table.rows().choices.end() ? nullptr : &choices->second);
      numeric.push_back(values_[i]);
    }
    for (const auto& extra : extras_) numeric.push_back(extra.second);
    std::erase(numeric, kNoColumn);
    mark_ = file_.MarkOf(numeric);
  }

  ReadingNotes Read() {
    file_.ReadRows([&](const CsvRow& row) { Take(row); });
    ReadingNotes notes{.from_run = from_run()};
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (outputs_[i] == kNoColumn) notes.absent.push_back(table_.declared()[i]);
    }
    return notes;
  }

 private:
  bool from_run() const { return generation_ != kNoColumn && cause_ != kNoColumn; }

  void ClaimColumns(const std::string& other_objective) {
    HeaderColumns columns(path_, file_.dialect().header);
    const std::vector<std::string>& declared = table_.declared();
    values_.assign(names_.size(), kNoColumn);
    outputs_.assign(declared.size(), kNoColumn);
    for (const bool exactly : {true, false}) {
      for (std::size_t i = 0; i < names_.size(); ++i) {
        if (values_[i] == kNoColumn)
          values_[i] = columns.Claim(kVariablePrefix, names_[i], exactly);
      }
      for (std::size_t i = 0; i < declared.size(); ++i) {
        const auto twin = std::ranges::find(declared, declared[i]) - declared.begin();
        if (outputs_[i] == kNoColumn) outputs_[i] = outputs_[twin];
        if (outputs_[i] == kNoColumn)
          outputs_[i] = columns.Claim(kOutputPrefix, declared[i], exactly);
      }
    }
    if (outputs_[0] == kNoColumn && !other_objective.empty())
      outputs_[0] = columns.Claim(kOutputPrefix, other_objective, false);
    const auto claim = [&](const std::string& name) {
      const std::size_t exact = columns.Claim("", name, true);
      return exact != kNoColumn ? exact : columns.Claim("", name, false);
    };
    generation_ = claim("generation");
    member_ = claim("member");
    seconds_ = claim("seconds");
    cause_ = claim("cause");
    if (from_run()) columns.Claim("", "feasible", true);  // A history's data frame adds it.
    if (member_ == 0 && generation_ == 1) columns.Claim("", "cell", true);  // An archive has it.
    extras_ = columns.Unclaimed();
  }

  static std::string_view Cell(const CsvRow& row, std::size_t column) {
    return column < row.cells.size() ? row.cells[column] : "";
  }

  [[noreturn]] void Reject(const CsvRow& row, const std::string& problem) const {
    Refuse("{}: line {}: {}", path_.string(), row.line, problem);
  }

  std::optional<double> NumberIn(std::string_view cell) const {
    if (const std::optional<double> number = ParseNumber(cell, mark_)) return number;
    if (MarksMissing(cell)) return kNoValue;
    if (const std::optional<bool> truth = ParseTruth(cell)) return *truth ? 1 : 0;
    const std::optional<double> bare = ParseBareNumber(cell);
    return bare && std::isinf(*bare) ? bare : std::nullopt;
  }

  double Number(const CsvRow& row, std::size_t column, const std::string& name) const {
    const std::optional<double> number = NumberIn(Cell(row, column));
    if (!number)
      Reject(row, fmt::format("{} is {}, not a number", Quoted(name), Quoted(Cell(row, column))));
    return *number;
  }

  std::int64_t Count(const CsvRow& row, std::size_t column) const {
    constexpr double kLargest = 1e11;
    const double number = NumberIn(Cell(row, column)).value_or(0);
    return number >= 0 && number < kLargest ? static_cast<std::int64_t>(number) : 0;
  }

  void ReadPoint(const CsvRow& row) {
    point_.resize(names_.size());
    for (std::size_t i = 0; i < names_.size(); ++i) {
      point_[i] = values_[i] == kNoColumn ? kNoValue
                  : choices_[i] == nullptr
                      ? Number(row, values_[i], names_[i])
                      : IndexOfCell(Cell(row, values_[i]), *choices_[i], mark_);
    }
    const std::vector<std::size_t> inactive = table_.space().Inactive(point_);
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (!std::isnan(point_[i]) || std::ranges::binary_search(inactive, i)) continue;
      if (values_[i] != kNoColumn)
        Reject(row, fmt::format("{} has no value: its cell is {}", Quoted(names_[i]),
                                Quoted(Cell(row, values_[i]))));
      Refuse("{}: it has no column named {}; add one with the value that each evaluation had",
             path_.string(), Quoted(names_[i]));
    }
  }

  void Take(const CsvRow& row) {
    const std::size_t width = file_.dialect().header.size();
    // A run that is under way, or was killed, may have written only part of its last row.
    if (from_run() && row.cells.size() + 1 < width && !Cell(row, generation_).empty()) return;
    if (std::ranges::any_of(row.cells.subspan(std::min(width, row.cells.size())),
                            [](std::string_view cell) { return !cell.empty(); })) {
      Reject(row,
             fmt::format("it has {} cells, but the header has {}; is a decimal comma the cause?",
                         row.cells.size(), width));
    }
    if (static_cast<double>(table_.rows().points.size()) > kMostValuesRead)
      Reject(row, "the points of a history may have at most 100,000,000 values together");
    ReadPoint(row);
    std::vector<double> outputs;
    outputs.reserve(outputs_.size());
    for (std::size_t i = 0; i < outputs_.size(); ++i)
      outputs.push_back(Number(row, outputs_[i], table_.declared()[i]));
    Trial trial = Trial::Of(outputs);
    trial.cause = Unmarked(Cell(row, cause_));
    if (MarksMissing(trial.cause)) trial.cause.clear();
    if (std::ranges::any_of(outputs, [](double value) { return std::isinf(value); }))
      trial.cause = CauseOfFailure(table_.declared(), trial);
    for (const auto& [name, column] : extras_) {
      const double value = NumberIn(Cell(row, column)).value_or(kNoValue);
      if (std::isfinite(value)) trial.extras.try_emplace(name, value);
    }
    table_.Add({Count(row, generation_), Count(row, member_),
                NumberIn(Cell(row, seconds_)).value_or(kNoValue)},
               point_, trial);
  }

  const std::filesystem::path& path_;
  EvaluationTable& table_;
  const std::vector<std::string>& names_;
  CsvFile file_;
  DecimalMark mark_;
  // The columns of each value, each declared output, and so on.
  std::vector<std::size_t> values_;
  std::vector<std::size_t> outputs_;
  std::vector<std::pair<std::string, std::size_t>> extras_;
  std::size_t generation_ = kNoColumn;
  std::size_t member_ = kNoColumn;
  std::size_t seconds_ = kNoColumn;
  std::size_t cause_ = kNoColumn;
  std::vector<const std::vector<std::string>*> choices_;
  std::vector<double> point_;  // Scratch.
};

}  // namespace

ReadingNotes ReadEvaluations(const std::filesystem::path& path, EvaluationTable& table,
                             const std::string& other_objective) {
  return EvaluationsReader(path, table, other_objective).Read();
}

void RequireKnownChoices(const EvaluationTable& table, const std::filesystem::path& path) {
  const Evaluations& rows = table.rows();
  for (std::size_t i = 0; i < rows.names.size(); ++i) {
    for (std::size_t row = 0; rows.choices.contains(rows.names[i]) && row < rows.size(); ++row) {
      if (rows.point(row)[i] == kUnknownChoice)
        Refuse("{}: evaluation {} has a value of {} that is not among its choices", path.string(),
               row + 1, Quoted(rows.names[i]));
    }
  }
}

std::filesystem::path HistoryIn(const std::filesystem::path& folder) {
  if (std::filesystem::exists(folder / kEvaluationsFile)) return folder / kEvaluationsFile;
  Refuse(
      "{} has no {}: a run keeps its history with `history: true`, with a journal, or if "
      "stop.evaluations is at most 100,000 and so many points have at most 5,000,000 values",
      folder.string(), kEvaluationsFile);
}

}  // namespace saltus::internal
