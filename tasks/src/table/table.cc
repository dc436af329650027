#include "tasks/src/table/table.h"

#include <algorithm>
#include <cmath>

#include "base/src/errors.h"
#include "base/src/memory.h"
#include "base/src/records.h"
#include "proto/src/spelling.h"
#include "run/src/csv/csv_file.h"
#include "tasks/src/table/feature_reader.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kChunkBytes = 1 << 20;
constexpr std::size_t kMostRows = (std::size_t{1} << 31) - 1;

// Those that may hold numbers: the features, and then perhaps the target.
std::vector<std::size_t> NumericColumns(const TableRequest& request, const Columns& columns) {
  std::vector<std::size_t> numeric = columns.features;
  if (request.kind == TableRequest::Target::kNumbers) numeric.push_back(*columns.target);
  return numeric;
}

// Whether a feature has the name that pandas or R gives an index, or just counts the rows.
bool ResemblesIndex(const Table& table, std::size_t feature) {
  constexpr std::size_t kLongerThanChance = 10;
  const std::string name = LowerCase(table.features[feature]);
  if (name.starts_with("unnamed: ") || name == "...1" || name == "index" || name == "level_0")
    return true;
  if (table.size < kLongerThanChance || table.features.size() == 1 ||
      !table.categories[feature].empty())
    return false;
  const double first = table.origins[feature] + table.at(0, feature);
  if (first != 0 && first != 1) return false;
  for (std::size_t row = 1; row < table.size; ++row) {
    if (table.at(row, feature) != table.at(0, feature) + static_cast<float>(row)) return false;
  }
  return true;
}

class TableBuilder {
 public:
  TableBuilder(const TableRequest& request, const CsvFile& file)
      : request_(request),
        dialect_(file.dialect()),
        columns_(request, dialect_),
        surveys_(file.Survey(NumericColumns(request, columns_))),
        cells_(request, dialect_, FindDecimalMark(surveys_), table_.notices),
        features_(request, columns_.features, surveys_, cells_, table_) {
    for (const std::size_t column : columns_.features)
      table_.features.push_back(columns_.stored_names[column]);
    if (columns_.target) table_.target = columns_.stored_names[*columns_.target];
    table_.chunk_rows = std::max<std::size_t>(kChunkBytes / sizeof(float) / surveys_.size(), 1);
  }

  void Add(const CsvRow& row) {
    RequireNamed(row);
    if (columns_.target && MarksMissing(cells_.Text(row, *columns_.target))) return LeaveOut(row);
    if (table_.size % table_.chunk_rows == 0) RequireRoom(static_cast<double>(table_.size));
    if (row.after_blank && table_.size > 0 && first_gap_ == 0) first_gap_ = row.line;
    features_.Add(row);
    if (request_.kind == TableRequest::Target::kNumbers) {
      table_.numbers.push_back(cells_.Number(
          row, *columns_.target, "; to predict classes, set metric: ACCURACY or LOG_LOSS"));
    }
    if (request_.kind == TableRequest::Target::kClasses) {
      AddLabel(row, *columns_.target, table_.classes);
      if (table_.classes.names().size() > kMostClasses) {
        cells_.Reject(row.line, *columns_.target,
                      fmt::format("there are over {} classes; to predict a number, set metric: MSE",
                                  kMostClasses));
      }
    }
    if (columns_.client) AddLabel(row, *columns_.client, table_.clients);
    ++table_.size;
  }

  // The rows are held twice for a moment, as they are read and as they are shuffled.
  void RequireRoom(double rows) const {
    if (rows > kMostRows) Refuse("{}: a table may have {} rows", request_.path.string(), kMostRows);
    const auto row_bytes = static_cast<double>(sizeof(float) * (columns_.features.size() + 2));
    RequireMemory(2 * rows * row_bytes, "the table " + request_.path.string(),
                  "use fewer rows or columns", static_cast<double>(table_.size) * row_bytes);
  }

  Table Finish() && {
    if (table_.size == 0 && left_out_ > 0)
      Refuse("{}: no row has a target, as on {}", request_.path.string(), first_left_out_);
    if (table_.size == 0)
      Refuse("{}: no row follows the header on line {}", request_.path.string(),
             dialect_.header_line);
    features_.Finish();
    table_.classes.Sort();
    table_.clients.Sort();
    if (left_out_ > 0) {
      table_.notices.push_back(
          fmt::format("rows whose target is missing are left out: {} in all, the first on {}",
                      left_out_, first_left_out_));
    }
    NoticeIndex();
    if (dialect_.rival_line > 0) {
      table_.notices.push_back(
          fmt::format("line {} is taken for the header, and line {} for a title; if that is wrong, "
                      "set task.dataset.target",
                      dialect_.header_line, dialect_.rival_line));
    }
    if (first_gap_ > 0 && !columns_.target)
      table_.notices.push_back(
          fmt::format("blank rows, as above line {}, get no line of output", first_gap_));
    NoticeStrayClasses();
    NoticeSpellings(table_.classes, "classes");
    NoticeSpellings(table_.clients, "clients");
    return std::move(table_);
  }

 private:
  void LeaveOut(const CsvRow& row) {
    if (left_out_++ > 0) return;
    const std::string_view text = row.cells[*columns_.target];
    first_left_out_ = cells_.Place(row.line, *columns_.target);
    if (!text.empty() && request_.kind == TableRequest::Target::kClasses)
      first_left_out_ += fmt::format("; if {} is a class, spell it another way", Quoted(text));
  }

  // A cell with no name above it means that the row is split wrongly.
  void RequireNamed(const CsvRow& row) {
    // R writes every cell, and without its name a row would be read one column off.
    if (dialect_.row_names || dialect_.separator == ' ')
      cells_.Text(row, dialect_.header.size() - 1);
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      if (row.cells[column].empty()) continue;
      if (column < dialect_.header.size() && !dialect_.header[column].empty()) continue;
      if (column != columns_.index) {
        cells_.Reject(
            row.line, column,
            fmt::format("{} has no name above it in the header on line {}; a cell that holds "
                        "the separator {} needs quotes",
                        Quoted(row.cells[column]), dialect_.header_line,
                        Quoted({&dialect_.separator, 1})));
      }
      index_seen_ = true;
    }
  }

  void AddLabel(const CsvRow& row, std::size_t column, Labels& labels) const {
    const std::string_view text = cells_.Text(row, column);
    if (!labels.Add(text, cells_.mark())) return;
    if (text.empty()) cells_.Reject(row.line, column, "the cell is missing or empty");
    if (MarksMissing(text)) {
      cells_.Reject(row.line, column,
                    fmt::format("{} marks a missing value; if it is a name, spell it another way",
                                Quoted(text)));
    }
    cells_.RequireUtf8(row, column);
  }

  void NoticeIndex() {
    if (dialect_.row_names) {
      table_.notices.emplace_back(
          "the header is one cell short, as R writes it, so the first column is taken for the "
          "rows' names and left out; if that is wrong, name every column");
    } else if (index_seen_ && request_.trains()) {
      table_.notices.emplace_back(
          "the first column has no name, so it is taken for an index and left out");
    }
    for (std::size_t i = 0; request_.trains() && i < table_.features.size(); ++i) {
      if (!ResemblesIndex(table_, i)) continue;
      table_.notices.push_back(
          fmt::format("the column {} looks like an index, but is used as a feature; to leave it "
                      "out, list it in task.dataset.ignore",
                      Quoted(dialect_.header[columns_.features[i]])));
    }
  }

  // A slip in one cell makes a class of its own.
  void NoticeStrayClasses() {
    const std::vector<std::string>& names = table_.classes.names();
    std::vector<std::size_t> rows(names.size());
    for (const std::uint32_t index : table_.classes.rows()) ++rows[index];
    const auto stray = std::find(rows.begin(), rows.end(), 1);
    if (stray == rows.end()) return;
    table_.notices.push_back(fmt::format(
        "{} of the {} classes are in only one row, such as {}; check for a misspelling",
        std::count(stray, rows.end(), 1), names.size(), Quoted(names[stray - rows.begin()])));
  }

  void NoticeSpellings(const Labels& labels, std::string_view kind) {
    if (!labels.respelled().empty())
      table_.notices.push_back(fmt::format("{} that are one number count as one, as with {}", kind,
                                           Quoted(labels.respelled())));
    if (const std::string twins = FindCaseTwins(labels.names()); !twins.empty())
      table_.notices.push_back(
          fmt::format("{} differ only in letter case, and count as two {}", twins, kind));
  }

  const TableRequest& request_;
  const Dialect& dialect_;
  Columns columns_;
  std::vector<ColumnSurvey> surveys_;
  Table table_;
  CellReader cells_;
  FeatureReader features_;
  bool index_seen_ = false;
  std::int64_t first_gap_ = 0;
  std::size_t left_out_ = 0;
  std::string first_left_out_;
};

}  // namespace

Table ReadTable(const TableRequest& request) {
  std::vector<std::string> names = request.features;
  names.insert(names.end(), request.ignore.begin(), request.ignore.end());
  if (!request.target.empty()) names.push_back(request.target);
  if (!request.client.empty()) names.push_back(request.client);
  CsvFile file(request.path, names);
  TableBuilder builder(request, file);
  builder.RequireRoom(file.GuessRows());
  file.ReadRows([&](const CsvRow& row) { builder.Add(row); });
  return std::move(builder).Finish();
}

void Table::Row(std::size_t row, std::span<double> values) const {
  const float* const offsets = &chunks[row / chunk_rows][row % chunk_rows * values.size()];
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = origins[i] + offsets[i];
}

std::uint32_t Table::Checksum() const {
  std::uint32_t checksum = 0;
  const auto add = [&](const auto& values) {
    if (!values.empty()) checksum = Crc32(checksum, std::as_bytes(std::span(values)));
  };
  add(origins);
  for (const std::vector<float>& chunk : chunks) add(chunk);
  add(numbers);
  add(classes.rows());
  add(clients.rows());
  // A feature of text differs from one of numbers that equal its indices.
  for (std::size_t i = 0; i < categories.size(); ++i) {
    if (!categories[i].empty()) add(std::vector<std::uint64_t>{i, categories[i].size()});
  }
  return checksum;
}

}  // namespace saltus::internal
