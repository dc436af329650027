#include "proto/src/set_field.h"

#include <charconv>
#include <memory>

#include "base/src/errors.h"
#include "proto/src/schema.h"
#include "proto/src/spelling.h"
#include "proto/src/text_format.h"

namespace saltus::internal {
namespace {

// One part of a path: "name" or "name[index]".
struct Segment {
  const Field* field = nullptr;
  int index = -1;
};

Segment ParseSegment(std::string_view text, const Descriptor& type, std::string_view path) {
  const std::string_view name = text.substr(0, text.find('['));
  Segment segment{type.FindFieldByName(LowerCase(name))};
  if (segment.field == nullptr) {
    Refuse("cannot set {}: unknown field {}; the fields of {} are {}", Quoted(path), Quoted(name),
           type.name(), ListFields(type));
  }
  if (name.size() == text.size()) return segment;
  const char* end = text.data() + text.size();
  const char* rest = std::from_chars(text.data() + name.size() + 1, end, segment.index).ptr;
  if (segment.index < 0 || std::string_view(rest, end) != "]" || !segment.field->is_repeated() ||
      segment.field->message_type() == nullptr) {
    Refuse("cannot set {}: only a repeated block takes an index, as in optimizer.parameter[0].name",
           Quoted(path));
  }
  return segment;
}

// An index one past the end adds an entry.
Message& Enter(Message& message, Segment segment, std::string_view path) {
  const Field& field = *segment.field;
  const auto& reflection = *message.GetReflection();
  if (field.message_type() == nullptr) {
    Refuse("cannot set {}: {} is a value and has no fields", Quoted(path), field.name());
  }
  if (!field.is_repeated()) return *reflection.MutableMessage(&message, &field);
  const int size = reflection.FieldSize(message, &field);
  if (segment.index < 0 || segment.index > size) {
    Refuse("cannot set {}: {} needs an index from [0] to [{}]", Quoted(path), field.name(), size);
  }
  return segment.index == size
             ? *reflection.AddMessage(&message, &field)
             : *reflection.MutableRepeatedMessage(&message, &field, segment.index);
}

// `value` with the quotes, braces or brackets that a command line may leave out.
std::string Delimit(const Field& field, std::string_view value) {
  if (field.is_repeated() && value.starts_with('[')) return std::string(value);
  std::string text(value);
  if (field.type() == Field::TYPE_STRING) {
    const bool quoted = value.size() > 1 && value.starts_with('"') && value.ends_with('"');
    pb::FieldSpec holder;
    holder.set_doc(text);
    if (!quoted) text = PrintValue(holder, *pb::FieldSpec::descriptor()->FindFieldByName("doc"));
  } else if (field.message_type() != nullptr && !value.starts_with('{')) {
    text = "{" + text + "}";
  }
  return field.is_repeated() ? "[" + text + "]" : text;
}

}  // namespace

void SetField(std::string_view path, std::string_view value, Settings& settings) {
  Message* message = &settings.message;
  std::string parent;
  std::string_view rest = path;
  int depth = 0;
  for (std::size_t dot = 0; (dot = rest.find('.')) != std::string_view::npos;) {
    if (++depth > kMaxConfigDepth) Refuse("cannot set {}: the path is too deep", Quoted(path));
    const Segment segment = ParseSegment(rest.substr(0, dot), *message->GetDescriptor(), path);
    message = &Enter(*message, segment, path);
    parent = FieldPath(parent, *segment.field, segment.index);
    rest.remove_prefix(dot + 1);
  }
  const Segment last = ParseSegment(rest, *message->GetDescriptor(), path);
  const Field& field = *last.field;

  const std::unique_ptr<Message> parsed(message->New());
  ParseText(
      fmt::format("{}: {}", field.name(), Delimit(field, value)),
      [&](int /*line*/) { return fmt::format("cannot set {}", path); }, *parsed);
  if (SetFields(*parsed).size() > 1) {
    Refuse("cannot set {}: {} is more than one value", path, Quoted(value));
  }
  if (last.index >= 0) {
    if (parsed->GetReflection()->FieldSize(*parsed, &field) != 1)
      Refuse("cannot set {}: {} is not one block", path, Quoted(value));
    Enter(*message, last, path).CopyFrom(ChildOf(*parsed, field, 0));
  } else {
    // Merging alone would append to a list and keep a block's old fields.
    message->GetReflection()->ClearField(message, &field);
    message->MergeFrom(*parsed);
  }

  const std::string changed = FieldPath(parent, field, last.index);
  std::erase_if(settings.origins, [&](const auto& origin) {
    const std::string& known = origin.first;
    return known == changed || known.starts_with(changed + ".") || known.starts_with(changed + "[");
  });
}

}  // namespace saltus::internal
