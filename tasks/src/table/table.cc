#include "tasks/src/table/table.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/src/errors.h"
#include "base/src/memory.h"
#include "base/src/records.h"
#include "proto/src/spelling.h"
#include "tasks/src/table/csv_file.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kChunkBytes = 1 << 20;
constexpr std::size_t kMostRows = (std::size_t{1} << 31) - 1;
constexpr double kLargestNumber = 1e30;
constexpr std::size_t kRowsForOrigins = 100;

class TableBuilder {
 public:
  TableBuilder(const TableRequest& request, const CsvFile& file)
      : request_(request), dialect_(file.dialect()), columns_(request, dialect_) {
    std::vector<std::size_t> numeric = columns_.features;
    if (request.kind == TableRequest::Target::kNumbers) numeric.push_back(*columns_.target);
    mark_ = file.MarkOf(numeric);
    if (mark_ == DecimalMark::kOpen) {
      mark_ = request.mark;
      doubt_mark_ = request.mark_is_borrowed && mark_ != DecimalMark::kOpen;
    }
    for (const std::size_t column : columns_.features)
      table_.features.push_back(columns_.stored_names[column]);
    table_.origins = request.origins;
    if (columns_.target) table_.target = columns_.stored_names[*columns_.target];
    table_.chunk_rows = std::max<std::size_t>(kChunkBytes / sizeof(float) / numeric.size(), 1);
  }

  void Add(const CsvRow& row) {
    RequireNamed(row);
    if (table_.size % table_.chunk_rows == 0) RequireRoom(static_cast<double>(table_.size));
    if (row.after_blank && table_.size > 0 && first_gap_ == 0) first_gap_ = row.line;
    for (const std::size_t column : columns_.features) waiting_.push_back(Number(row, column));
    if (table_.size >= kRowsForOrigins) Store();
    if (request_.kind == TableRequest::Target::kNumbers)
      table_.numbers.push_back(Number(row, *columns_.target));
    if (request_.kind == TableRequest::Target::kClasses) {
      AddLabel(row, *columns_.target, table_.classes);
      if (table_.classes.names().size() > kMostClasses) {
        Reject(row, *columns_.target,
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
    if (table_.size == 0)
      Refuse("{}: no row follows the header on line {}", request_.path.string(),
             dialect_.header_line);
    Store();
    table_.classes.Sort();
    table_.clients.Sort();
    if (index_seen_ && columns_.target)
      table_.notices.emplace_back(
          "the first column has no name, so it is taken for an index and left out");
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
  [[noreturn]] void Reject(const CsvRow& row, std::size_t column, std::string_view problem) const {
    const bool named = column < dialect_.header.size() && !dialect_.header[column].empty();
    Refuse("{}: line {}, column {}{}: {}", request_.path.string(), row.line, column + 1,
           named ? " (" + Quoted(dialect_.header[column]) + ")" : "", problem);
  }

  // Moves the waiting rows into the table. The first rows' medians become the origins, because
  // the very first may hold a stand-in such as 999999999.
  void Store() {
    const std::size_t width = columns_.features.size();
    for (std::size_t i = table_.origins.size(); i < width; ++i) {
      std::vector<double> column;
      for (std::size_t at = i; at < waiting_.size(); at += width) column.push_back(waiting_[at]);
      std::sort(column.begin(), column.end());
      table_.origins.push_back(column[(column.size() - 1) / 2]);
    }
    for (std::size_t at = 0; at < waiting_.size(); at += width) {
      if (table_.chunks.empty() || table_.chunks.back().size() == table_.chunk_rows * width)
        table_.chunks.emplace_back().reserve(table_.chunk_rows * width);
      for (std::size_t i = 0; i < width; ++i)
        table_.chunks.back().push_back(static_cast<float>(waiting_[at + i] - table_.origins[i]));
    }
    waiting_.clear();
  }

  // A cell with no name above it means that the row is split wrongly.
  void RequireNamed(const CsvRow& row) {
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      if (row.cells[column].empty()) continue;
      if (column < dialect_.header.size() && !dialect_.header[column].empty()) continue;
      if (column != columns_.index) {
        Reject(row, column,
               fmt::format("{} has no name above it in the header on line {}; a cell that holds "
                           "the separator {} needs quotes",
                           Quoted(row.cells[column]), dialect_.header_line,
                           Quoted({&dialect_.separator, 1})));
      }
      index_seen_ = true;
    }
  }

  static std::string_view Cell(const CsvRow& row, std::size_t column) {
    return column < row.cells.size() ? row.cells[column] : "";
  }

  void NoticeBorrowedMark(std::string_view text, double value) {
    const DecimalMark other =
        mark_ == DecimalMark::kComma ? DecimalMark::kPoint : DecimalMark::kComma;
    if (ParseNumber(text, other).value_or(value) == value) return;
    doubt_mark_ = false;
    table_.notices.push_back(
        fmt::format("{} is read as {}, as in the run's table; if that is wrong, give --decimal",
                    Quoted(text), value));
  }

  double Number(const CsvRow& row, std::size_t column) {
    const std::string_view text = Cell(row, column);
    std::optional<double> value = ParseNumber(text, mark_);
    // Semicolons mostly come from places where 1.900 is nineteen hundred.
    if (mark_ == DecimalMark::kOpen && dialect_.separator == ';' && value &&
        ParseNumber(text, DecimalMark::kComma).value_or(*value) != *value)
      value.reset();
    if (value && doubt_mark_) NoticeBorrowedMark(text, *value);
    if (value && std::abs(*value) <= kLargestNumber) return *value;
    if (value) Reject(row, column, fmt::format("{} is beyond {}", Quoted(text), kLargestNumber));
    if (MarksMissing(text)) RejectMissing(row, column, "");
    Reject(row, column, fmt::format("{} is not a number{}", Quoted(text), Advice(text, column)));
  }

  std::string Advice(std::string_view text, std::size_t column) const {
    if (ParseNumber(text, DecimalMark::kPoint) || ParseNumber(text, DecimalMark::kComma)) {
      if (mark_ == DecimalMark::kOpen)
        return fmt::format(
            " for certain: its mark may be for decimals or thousands; set {} to COMMA or POINT",
            columns_.target ? "task.dataset.decimal" : "--decimal");
      return mark_ == DecimalMark::kPoint ? " with the table's decimal mark, the point"
                                          : " with the table's decimal mark, the comma";
    }
    if (column == columns_.target) return "; to predict classes, set metric: ACCURACY or LOG_LOSS";
    return columns_.target && table_.size == 0
               ? "; to leave the column out, list it in task.dataset.ignore"
               : "";
  }

  [[noreturn]] void RejectMissing(const CsvRow& row, std::size_t column,
                                  std::string_view advice) const {
    const std::string_view text = Cell(row, column);
    if (text.empty()) Reject(row, column, "the cell is missing or empty");
    Reject(row, column, fmt::format("{} marks a missing value{}", Quoted(text), advice));
  }

  void AddLabel(const CsvRow& row, std::size_t column, Labels& labels) const {
    const std::string_view text = Cell(row, column);
    if (!labels.Add(text, mark_)) return;
    if (MarksMissing(text)) RejectMissing(row, column, "; if it is a name, spell it another way");
    if (!IsUtf8(text)) Reject(row, column, "the cell is not UTF-8; save the table as CSV UTF-8");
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
    std::map<std::string, std::string_view> seen;
    for (const std::string& name : labels.names()) {
      const auto [other, added] = seen.emplace(LowerCase(name), name);
      if (added) continue;
      table_.notices.push_back(
          fmt::format("{} and {} differ only in letter case, and count as two {}",
                      Quoted(other->second), Quoted(name), kind));
      return;
    }
  }

  const TableRequest& request_;
  const Dialect& dialect_;
  Columns columns_;
  DecimalMark mark_;
  bool doubt_mark_ = false;
  bool index_seen_ = false;
  std::int64_t first_gap_ = 0;
  std::vector<double> waiting_;
  Table table_;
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
  return checksum;
}

}  // namespace saltus::internal
