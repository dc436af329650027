#ifndef SALTUS_TASKS_SRC_COMMAND_OUTPUT_H_
#define SALTUS_TASKS_SRC_COMMAND_OUTPUT_H_

#include <optional>
#include <string>
#include <string_view>

namespace saltus::internal {

// The end of a stream of any length, in constant memory.
class Output {
 public:
  void Add(std::string_view chunk);

  // The last 64 KiB.
  std::string_view tail() const;
  // The last line that is not blank, without spaces around it. A long one is cut, and ends in
  // "...".
  std::string_view last_line() const;

 private:
  void Extend(std::string_view text);

  std::string tail_;
  std::string line_;
  bool line_ended_ = false;
};

// Takes out the codes that colour a terminal's text.
void EraseColours(std::string& line);

// One real number, as C, Fortran, Python, R or MATLAB prints it.
std::optional<double> ParsePrintedNumber(std::string_view line);

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_COMMAND_OUTPUT_H_
