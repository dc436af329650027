#ifndef SALTUS_TASKS_SRC_COMMAND_NAMED_LINES_H_
#define SALTUS_TASKS_SRC_COMMAND_NAMED_LINES_H_

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/src/ranking/trial.h"

namespace saltus::internal {

// Finds named outputs in a stream of any length, in bounded memory: in lines such as `peak = 81.5`,
// and in a last line that is a JSON object.
class NamedLines {
 public:
  // The declared outputs outlive it.
  explicit NamedLines(std::span<const std::string> declared) : declared_(declared) {}

  void Add(std::string_view chunk);
  // Ends the stream.
  Trial Finish();

 private:
  void EndLine();
  // Takes a name and its value from the start of `text`. Returns what follows, or nothing.
  std::optional<std::string_view> TakePair(std::string_view text, bool first);
  std::size_t DeclaredNameAt(std::string_view text) const;
  // Returns whether the line is valid.
  bool TakeJson();
  // As it is spelled, or else in the letter case in which it was printed.
  std::map<std::string, std::string>::iterator Find(const std::string& name);

  std::span<const std::string> declared_;
  std::string line_;
  std::string last_line_;                       // That is not blank.
  std::map<std::string, std::string> printed_;  // The last value of each name.
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_COMMAND_NAMED_LINES_H_
