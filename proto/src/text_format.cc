#include "proto/src/text_format.h"

#include <glog/logging.h>

#include <fcntl.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/text_format.h>

#include <algorithm>
#include <sstream>
#include <vector>

#include "base/src/errors.h"
#include "base/src/files.h"
#include "proto/src/spelling.h"

namespace saltus::internal {
namespace {

using google::protobuf::TextFormat;

struct FirstError : google::protobuf::io::ErrorCollector {
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int at_line, int /*column*/, absl::string_view message) override {
#else
  void AddError(int at_line, int /*column*/, const std::string& message) override {
#endif
    if (!text.empty()) return;
    line = std::max(at_line, 0);
    text = message;
  }

  int line = 0;
  std::string text;
};

// The pieces of `text` between pairs of double quotes.
std::vector<std::string> QuotedWords(const std::string& text) {
  std::vector<std::string> words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, '"') && std::getline(stream, word, '"');) {
    words.push_back(word);
  }
  return words;
}

const google::protobuf::EnumDescriptor* EnumOfField(const std::string& name) {
  const auto& file = *pb::Config::GetDescriptor()->file();
  for (int i = 0; i < file.message_type_count(); ++i) {
    const Field* field = file.message_type(i)->FindFieldByName(name);
    if (field != nullptr && field->enum_type() != nullptr) return field->enum_type();
  }
  return nullptr;
}

// Adds what Protobuf's message leaves out: what would have been right.
std::string Explain(const std::string& error, std::string_view line) {
  const std::vector<std::string> words = QuotedWords(error);
  if (error.find("has no field named") != std::string::npos && words.size() == 2) {
    if (const Descriptor* type =
            pb::Config::GetDescriptor()->file()->pool()->FindMessageTypeByName(words[0])) {
      return fmt::format("unknown field \"{}\"; the fields of {} are {}", words[1], type->name(),
                         ListFields(*type));
    }
  }
  if (error.starts_with("Unknown enumeration value") && words.size() == 2) {
    if (const auto* type = EnumOfField(words[1])) {
      return fmt::format("{} = {}: must be one of {}", words[1], words[0], ListValues(*type));
    }
  }
  if (error.find("another member of oneof") != std::string::npos && words.size() == 3)
    return fmt::format("{} and {} are both given; choose one {}", words[1], words[0], words[2]);
  constexpr std::string_view kStrayToken = "Expected identifier, got: ";
  if (error == kStrayToken) return "the text ends inside a block; a closing brace is missing";
  if (error.starts_with(kStrayToken)) {
    const std::string token = error.substr(kStrayToken.size());
    if (token.find_first_of("0123456789") == 0 && line.find(',') != std::string_view::npos) {
      return "a comma inside a number; write a decimal point, as in 0.25, and no separator "
             "between thousands";
    }
  }
  if (error.starts_with("Expected string")) return error + "; put text in quotes";
  if (error.starts_with("Interpreting non ascii") || error.starts_with("Invalid control")) {
    return "a character that belongs only in a string or a comment, such as a curly quote, a "
           "long dash or a no-break space";
  }
  return error;
}

std::vector<std::string> SplitLines(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    lines.push_back(line.erase(0, line.find_first_not_of(" \t")));
  }
  return lines;
}

// The parser reports an unknown name or value at the token after it, which may be lines later.
std::size_t LineAtFault(const FirstError& error, const std::vector<std::string>& lines) {
  const std::vector<std::string> words = QuotedWords(error.text);
  if (words.size() != 2 || error.text.starts_with("Expected")) return error.line;
  const std::string word = LowerCase(words[error.text.starts_with("Message type") ? 1 : 0]);
  for (std::size_t i = std::min<std::size_t>(error.line + 1, lines.size()); i-- > 0;) {
    if (LowerCase(lines[i].substr(0, lines[i].find('#'))).find(word) != std::string::npos) return i;
  }
  return error.line;
}

void CollectOrigins(const Message& message, const TextFormat::ParseInfoTree& tree,
                    const std::string& parent, FunctionRef<std::string(int)> place,
                    Origins& origins) {
  int line = 0;
  ForEachValue(message, [&](const Field& field, int index) {
  // The items of a list in brackets share one location.
  // What replaces GetLocation is only in the newest versions.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    line = std::max(tree.GetLocation(&field, index).line, index > 0 ? line : 0);
#pragma GCC diagnostic pop
    const std::string path = FieldPath(parent, field, index);
    origins[path] = place(line + 1);
    if (index == 0) origins[FieldPath(parent, field)] = origins[path];
    if (field.message_type() == nullptr) return;
    if (const auto* nested = tree.GetTreeForNested(&field, index)) {
      CollectOrigins(ChildOf(message, field, index), *nested, path, place, origins);
    }
  });
}

}  // namespace

std::string ReadConfigFile(const std::filesystem::path& path) {
  std::string text(kMaxConfigBytes + 1, '\0');
  text.resize(File(path, O_RDONLY).Read(std::as_writable_bytes(std::span(text))));
  return text;
}

Origins ParseText(std::string_view text, FunctionRef<std::string(int)> place, Message& message) {
  if (text.size() > kMaxConfigBytes) {
    Refuse("{}: a config may have at most {} bytes", place(1), kMaxConfigBytes);
  }
  if (text.find('\0') != std::string_view::npos) {
    Refuse("{}: this is not UTF-8 text; save the config as UTF-8, not as UTF-16", place(1));
  }
  const std::string plain = PlainLines(text);
  FirstError error;
  TextFormat::ParseInfoTree tree;
  TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.WriteLocationsTo(&tree);
  parser.SetRecursionLimit(kMaxConfigDepth);
  if (!parser.ParseFromString(Respell(plain), &message)) {
    const std::vector<std::string> lines = SplitLines(plain);
    const std::size_t at = LineAtFault(error, lines);
    const std::string line = at < lines.size() ? lines[at] : "";
    Refuse("{}: {} ({})", place(static_cast<int>(at) + 1), Explain(error.text, line),
           line.empty() ? "at the end of the text" : "in " + Quoted(line));
  }
  Origins origins;
  CollectOrigins(message, tree, "", place, origins);
  return origins;
}

std::string PrintText(const Message& message) {
  TextFormat::Printer printer;
  printer.SetUseUtf8StringEscaping(true);
  printer.SetUseShortRepeatedPrimitives(true);
  printer.SetPrintMessageFieldsInIndexOrder(true);
  std::string text;
  CHECK(printer.PrintToString(message, &text));
  return text;
}

}  // namespace saltus::internal
