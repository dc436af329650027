#ifndef SALTUS_RUN_SRC_CSV_CSV_H_
#define SALTUS_RUN_SRC_CSV_CSV_H_

#include <csv.h>

#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace saltus::internal {

// A row that is not blank. Its cells have no spaces around them.
struct CsvRow {
  std::int64_t line = 0;  // Where it starts.
  std::span<const std::string_view> cells;
  bool after_blank = false;
};

// Splits text into rows with libcsv, and counts lines as an editor does.
class CsvParser {
 public:
  // With `strict`, a cell that starts with a quote must end with one. A quote inside any other
  // cell is text.
  CsvParser(char separator, bool strict, std::int64_t first_line,
            std::function<void(const CsvRow&)> take);
  CsvParser(const CsvParser&) = delete;
  CsvParser& operator=(const CsvParser&) = delete;
  ~CsvParser();

  // Both return what is wrong with the row at line(), or nothing. Exceptions from `take` pass.
  std::string_view Feed(std::string_view text);
  std::string_view Finish();
  std::int64_t line() const { return line_; }

 private:
  static void OnCell(void* text, std::size_t size, void* self) noexcept;
  static void OnRowEnd(int terminator, void* self) noexcept;
  void EndRow(int terminator);
  std::string_view Problem(bool failed);

  csv_parser parser_{};
  std::function<void(const CsvRow&)> take_;
  std::int64_t line_;
  bool after_return_ = false;
  bool after_blank_ = false;
  std::string text_;               // Of the row's cells so far.
  std::vector<std::size_t> ends_;  // Of each in text_.
  std::vector<std::string_view> cells_;
  std::exception_ptr error_;  // None may pass through libcsv.
};

// `text` without its first `count` lines.
std::string_view SkipLines(std::string_view text, std::int64_t count);

}  // namespace saltus::internal

#endif  // SALTUS_RUN_SRC_CSV_CSV_H_
