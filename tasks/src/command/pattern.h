#ifndef SALTUS_TASKS_SRC_COMMAND_PATTERN_H_
#define SALTUS_TASKS_SRC_COMMAND_PATTERN_H_

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace saltus::internal {

// Text in which {name} stands for a value, and a doubled brace for one brace.
class Pattern {
 public:
  // The place of each name's value.
  using Names = std::map<std::string, std::size_t, std::less<>>;
  struct Fault {
    std::size_t line = 0;  // From 1.
    std::string rule;
  };

  // Sets `fault` if it meets a name that is not among `names`.
  Pattern(std::string_view text, const Names& names, Fault& fault);

  // With a value for each name. What is filled in is not looked at again.
  std::string Fill(std::span<const std::string> values) const;
  void MarkUsed(std::vector<bool>& names) const;

 private:
  struct Slot {
    std::size_t position;  // In text_.
    std::size_t name;
  };

  std::string text_;
  std::vector<Slot> slots_;
};

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_COMMAND_PATTERN_H_
