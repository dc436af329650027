#include "tasks/src/table/feature_reader.h"

#include <algorithm>
#include <cmath>

#include "base/src/errors.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kRowsForOrigins = 100;
constexpr std::string_view kIgnoreAdvice =
    "; to leave the column out, list it in task.dataset.ignore";

}  // namespace

FeatureReader::FeatureReader(const TableRequest& request, std::span<const std::size_t> columns,
                             std::span<const ColumnSurvey> surveys, CellReader& cells, Table& table)
    : request_(request),
      cells_(cells),
      table_(table),
      advice_(request.trains() ? kIgnoreAdvice : "") {
  table.origins = request.origins;
  table.origins.resize(columns.size());
  table.categories.resize(columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const bool is_text = i < request.is_text.size() && request.is_text[i];
    features_.push_back({columns[i], is_text ? Kind::kText : KindOf(surveys[i])});
    if (i >= request.origins.size()) without_origin_.push_back(i);
  }
}

FeatureReader::Kind FeatureReader::KindOf(const ColumnSurvey& survey) const {
  if (survey.kind() != Kind::kText || request_.trains()) return survey.kind();
  return survey.truths > survey.numbers ? Kind::kTruths : Kind::kNumbers;
}

void FeatureReader::Add(const CsvRow& row) {
  for (Feature& feature : features_) {
    const double value = feature.kind == Kind::kNumbers
                             ? cells_.Number(row, feature.column, advice_)
                             : ReadOther(row, feature);
    if (std::isnan(value)) CountGap(row, feature.column);
    waiting_.push_back(value);
  }
  if (table_.size >= kRowsForOrigins) Store();
}

double FeatureReader::ReadOther(const CsvRow& row, Feature& feature) {
  const std::string_view text = cells_.Text(row, feature.column);
  if (MarksMissing(text)) return NAN;
  if (feature.kind == Kind::kUnknown) {
    ColumnSurvey survey;
    survey.Add(text);
    feature.kind = KindOf(survey);
  }
  if (feature.kind == Kind::kNumbers) return cells_.Number(row, feature.column, advice_);
  if (feature.kind == Kind::kText) return ReadCategory(row, feature);
  if (const std::optional<bool> truth = ParseTruth(text)) return *truth ? 1 : 0;
  cells_.Reject(
      row.line, feature.column,
      fmt::format("{} is not TRUE or FALSE, as the column's other cells are", Quoted(text)));
}

double FeatureReader::ReadCategory(const CsvRow& row, Feature& feature) {
  constexpr std::size_t kMostExactIndices = std::size_t{1} << 24;  // In a float.
  const std::string_view text = row.cells[feature.column];
  auto found = feature.categories.find(text);
  if (found == feature.categories.end()) {
    cells_.RequireUtf8(row, feature.column);
    const std::size_t most = request_.trains() ? kMostCategories : kMostExactIndices;
    if (feature.categories.size() == most) {
      cells_.Reject(row.line, feature.column,
                    fmt::format("a column of text may have {} categories, and {} is one more{}",
                                most, Quoted(text), advice_));
    }
    found = feature.categories.emplace(text, Category{feature.categories.size(), row.line}).first;
  }
  ++found->second.rows;
  return static_cast<double>(found->second.index);
}

void FeatureReader::CountGap(const CsvRow& row, std::size_t column) {
  if (table_.gaps++ > 0) return;
  if (!request_.allows_gaps) {
    cells_.Reject(row.line, column,
                  "the value is missing, and the model has no mean to put in its place, because it "
                  "was trained with normalize: false on a table without missing values");
  }
  first_gap_ = cells_.Place(row.line, column);
}

// Moves the waiting rows into the table. The first rows' medians become the origins, because the
// very first may hold a stand-in such as 999999999.
void FeatureReader::Store() {
  const std::size_t width = features_.size();
  std::erase_if(without_origin_, [&](std::size_t i) {
    if (features_[i].kind == Kind::kText) return true;
    std::vector<double> column;
    for (std::size_t at = i; at < waiting_.size(); at += width) {
      if (!std::isnan(waiting_[at])) column.push_back(waiting_[at]);
    }
    if (column.empty()) return false;
    std::sort(column.begin(), column.end());
    table_.origins[i] = column[(column.size() - 1) / 2];
    return true;
  });
  for (std::size_t at = 0; at < waiting_.size(); at += width) {
    if (table_.chunks.empty() || table_.chunks.back().size() == table_.chunk_rows * width)
      table_.chunks.emplace_back().reserve(table_.chunk_rows * width);
    for (std::size_t i = 0; i < width; ++i)
      table_.chunks.back().push_back(static_cast<float>(waiting_[at + i] - table_.origins[i]));
  }
  waiting_.clear();
}

void FeatureReader::Finish() {
  Store();
  for (std::size_t i = 0; i < features_.size(); ++i) {
    const Feature& feature = features_[i];
    if (feature.categories.empty()) continue;
    if (request_.trains()) RequireCategories(feature);
    table_.categories[i].resize(feature.categories.size());
    for (const auto& [name, category] : feature.categories)
      table_.categories[i][category.index] = name;
  }
  Notice();
}

// Neither measurements with a word for "none" nor identifiers are categories.
void FeatureReader::RequireCategories(const Feature& feature) const {
  std::size_t rows = 0;
  std::size_t rows_with_words = 0;
  std::size_t words = 0;
  std::pair<std::int64_t, std::string_view> first_word(INT64_MAX, "");
  for (const auto& [name, category] : feature.categories) {
    ColumnSurvey survey;
    survey.Add(name);
    rows += category.rows;
    if (survey.numbers > 0) continue;
    ++words;
    rows_with_words += category.rows;
    if (category.first_line < first_word.first) first_word = {category.first_line, name};
  }
  const std::size_t size = feature.categories.size();
  const auto [line, word] = first_word;
  if (2 * words <= size || 2 * rows_with_words <= rows) {
    cells_.Reject(line, feature.column,
                  fmt::format("{} is not a number, as the column's other values are{}",
                              Quoted(word), advice_));
  }
  if (size > kFewLabels && size > rows / 2) {
    cells_.Reject(line, feature.column,
                  fmt::format("{} is not a number, and with {} values in {} rows the column is not "
                              "one of categories{}",
                              Quoted(word), size, rows, advice_));
  }
}

void FeatureReader::Notice() {
  std::vector<std::string> truths;
  std::vector<std::string> texts;
  std::vector<std::string> singles;
  std::vector<std::string> twins;
  for (std::size_t i = 0; i < features_.size(); ++i) {
    const Feature& feature = features_[i];
    if (feature.kind == Kind::kTruths) truths.push_back(Quoted(table_.features[i]));
    if (feature.categories.empty() || !request_.trains()) continue;
    const std::string name = Quoted(table_.features[i]);
    texts.push_back(fmt::format("{} ({}, such as {})", name, feature.categories.size(),
                                Quoted(feature.categories.begin()->first)));
    for (const auto& [text, category] : feature.categories) {
      if (category.rows == 1) singles.push_back(fmt::format("{} in {}", Quoted(text), name));
    }
    if (const std::string pair = FindCaseTwins(table_.categories[i]); !pair.empty())
      twins.push_back(fmt::format("{} in {}", pair, name));
  }
  const auto notice = [&](std::string_view text, const std::vector<std::string>& items) {
    if (!items.empty()) table_.notices.push_back(fmt::format("{} {}", text, ListSome(items)));
  };
  notice("TRUE is read as 1 and FALSE as 0 in", truths);
  notice("columns of text get one input for each category, unless task.dataset.ignore lists them:",
         texts);
  notice("some categories are in only one row; check for a misspelling:", singles);
  notice("some categories differ only in letter case, and count as two:", twins);
  if (table_.gaps > 0) {
    table_.notices.push_back(
        fmt::format("missing features get their column's mean over the training rows: {} in all, "
                    "the first on {}",
                    table_.gaps, first_gap_));
  }
}

}  // namespace saltus::internal
