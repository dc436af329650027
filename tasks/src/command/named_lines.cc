#include "tasks/src/command/named_lines.h"

#include <strings.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

#include "base/src/cells.h"
#include "base/src/errors.h"
#include "proto/src/output_values.h"
#include "proto/src/spelling.h"
#include "tasks/src/command/output.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kLongestNamedLine = 1 << 20;
constexpr std::size_t kLongestWord = 100;
constexpr std::string_view kBlanks = " \t\v\f";

std::string_view AfterAny(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

bool StartsWithSign(std::string_view text) {
  return AfterAny(text, kBlanks).find_first_of("=:") == 0;
}

// The length of a name such as `gain`, `v(out)` or `loss/test`.
std::size_t PlainNameAt(std::string_view text) {
  if (text.empty() || (std::isalpha(static_cast<unsigned char>(text[0])) == 0 && text[0] != '_'))
    return 0;
  const std::size_t end = text.substr(0, kLongestWord).find_first_of(" \t\v\f=:");
  return end == std::string_view::npos ? 0 : end;
}

// The length of a power of ten that stands apart from its number, as in "2 e-3" and "2 x 10^3", or
// 0.
std::size_t LoosePowerAt(std::string_view text) {
  const std::string_view word = AfterAny(text, kBlanks);
  std::string_view exponent;
  if (word.starts_with('e') || word.starts_with('E')) exponent = word.substr(1);
  for (const std::string_view times : {"x", "*", "×", "·"}) {
    if (!word.starts_with(times)) continue;
    const std::string_view base = AfterAny(word.substr(times.size()), kBlanks);
    if (base.starts_with("10^") || base.starts_with("10**")) exponent = base.substr(2);
  }
  exponent = AfterAny(exponent, "^*+-");
  const std::string_view rest = AfterAny(exponent, "0123456789");
  return rest.size() < exponent.size() ? text.size() - rest.size() : 0;
}

// A unit may follow a number, after a space. In "81,5" and "1 234" the number itself goes on.
std::size_t EndOfValue(std::string_view text) {
  text = text.substr(0, kLongestWord);
  const std::size_t end = std::min(text.find_first_of(kBlanks), text.size());
  for (std::size_t i = 0; i < end; ++i) {
    const bool digit_follows = text.find_first_of("0123456789", i) == i + 1;
    if (text[i] == ';' || (text[i] == ',' && !digit_follows)) return i;
  }
  const bool grouped =
      text.find_first_not_of("+-0123456789") == end && end <= 4 &&
      text.find_first_of("0123456789", end) == end + 1 &&
      std::min(text.find_first_not_of("0123456789", end + 1), text.size()) == end + 4;
  return end + (grouped ? 4 : LoosePowerAt(text.substr(end)));
}

}  // namespace

void NamedLines::Add(std::string_view chunk) {
  for (;;) {
    const std::size_t end = chunk.find_first_of("\r\n");
    line_ += chunk.substr(0, std::min(end, kLongestNamedLine - line_.size()));
    if (end == std::string_view::npos) return;
    EndLine();
    chunk.remove_prefix(end + 1);
  }
}

void NamedLines::EndLine() {
  EraseColours(line_);
  std::string_view line = line_;
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  line = AfterAny(line, kBlanks);
  if (!line.empty()) last_line_ = line.substr(0, line.find_last_not_of(kBlanks) + 1);
  for (bool first = true; !line.empty() && line[0] != '#'; first = false) {
    const std::optional<std::string_view> rest = TakePair(line, first);
    // A label, as in "Final:" or "[INFO]", or a unit and a comma may come before a name.
    const std::size_t mark = std::min(line.find_first_of(",;:]|"), line.size() - 1);
    if (!rest && LowerCase(line.substr(0, mark)).ends_with("warning")) break;
    line = AfterAny(rest.value_or(line.substr(mark + 1)), " \t\v\f,;");
  }
  line_.clear();
}

std::size_t NamedLines::DeclaredNameAt(std::string_view text) const {
  std::size_t longest = 0;
  for (const std::string& name : declared_) {
    if (name.size() > longest && text.size() > name.size() &&
        strncasecmp(text.data(), name.data(), name.size()) == 0 &&
        StartsWithSign(text.substr(name.size())))
      longest = name.size();
  }
  return longest;
}

std::optional<std::string_view> NamedLines::TakePair(std::string_view text, bool first) {
  const std::size_t declared = DeclaredNameAt(text);
  const std::size_t length = declared > 0 ? declared : PlainNameAt(text);
  if (length == 0 || !StartsWithSign(text.substr(length))) return std::nullopt;
  const std::string name(text.substr(0, length));
  text = AfterAny(text.substr(length), kBlanks);
  const bool assigns = text[0] == '=';
  text = AfterAny(text.substr(1), kBlanks);
  const std::string_view value = text.substr(0, EndOfValue(text));
  const bool number = ParsePrintedNumber(value).has_value();
  // A simulator adds such details as `at=3e-3` to its measurements, and they are not outputs.
  const bool known = declared > 0 || printed_.contains(name);
  if (first ? known || (number && printed_.size() < kMostExtras) : known && (number || assigns))
    printed_[name] = value.substr(0, kLongestWord);
  if (!number && !assigns) return std::nullopt;
  return text.substr(value.size());
}

bool NamedLines::TakeJson() {
  // Python prints these, although JSON does not have them.
  for (const std::string_view word : {"NaN", "-Infinity", "Infinity"}) {
    for (std::size_t at = 0; (at = last_line_.find(word, at + 1)) != std::string::npos;) {
      const char before = last_line_[last_line_.find_last_not_of(' ', at - 1)];
      if (before == ':' || before == ',' || before == '[')
        last_line_.replace(at, word.size(), "null");
    }
  }
  const auto shallow = [](int depth, auto /*event*/, auto& /*parsed*/) { return depth <= 1; };
  const nlohmann::json object = nlohmann::json::parse(last_line_, shallow, false);
  if (!object.is_object()) return false;
  for (const auto& [name, value] : object.items()) {
    printed_[name] = value.is_boolean()  ? (value.get<bool>() ? "1" : "0")
                     : value.is_string() ? value.get<std::string>()
                     : value.is_null()   ? "nan"
                                         : value.dump();
  }
  return true;
}

std::map<std::string, std::string>::iterator NamedLines::Find(const std::string& name) {
  const auto exact = printed_.find(name);
  if (exact != printed_.end()) return exact;
  return std::ranges::find_if(printed_, [&](const auto& one) {
    return LowerCase(one.first) == LowerCase(name) && std::ranges::count(declared_, one.first) == 0;
  });
}

Trial NamedLines::Finish() {
  EndLine();
  const bool broken_json = last_line_.starts_with('{') && !TakeJson();
  if (ParsePrintedNumber(last_line_) && declared_[0] == kFitnessOutput)
    printed_[declared_[0]] = last_line_;
  Outputs outputs;
  std::string cause;
  for (const std::string& name : declared_) {
    const auto found = Find(name);
    if (found == printed_.end()) continue;
    const std::optional<double> value = ParsePrintedNumber(found->second);
    if (!value && cause.empty())
      cause = fmt::format("the output {} is not a number: {}", Quoted(name), Quoted(found->second));
    outputs[name] = value.value_or(kNoValue);
    printed_.erase(found);
  }
  for (const auto& [name, text] : printed_) {
    if (const std::optional<double> value = ParsePrintedNumber(text))
      outputs.try_emplace(name, *value);
  }
  Trial trial = TrialOf(declared_, std::move(outputs));
  if (!cause.empty()) trial.cause = cause;
  if (trial.cause.empty()) return trial;
  if (broken_json) trial.cause += ", and the last line is not valid JSON";
  if (last_line_ == "}") trial.cause += ", and JSON is read only if it is all on one line";
  return trial;
}

}  // namespace saltus::internal
