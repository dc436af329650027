#include "proto/src/schema.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <google/protobuf/text_format.h>

#include <vector>

namespace saltus::internal {
namespace {

std::string Bound(std::string_view relation, double value) {
  return fmt::format("{} {:.12g}", relation, value);
}

}  // namespace

std::string DescribeRange(const pb::FieldSpec& spec) {
  std::vector<std::string> parts;
  if (spec.has_min()) parts.push_back(Bound("at least", spec.min()));
  if (spec.has_above()) parts.push_back(Bound("above", spec.above()));
  if (spec.has_max()) parts.push_back(Bound("at most", spec.max()));
  if (spec.has_below()) parts.push_back(Bound("below", spec.below()));
  return fmt::format("{}", fmt::join(parts, " and "));
}

std::string ListFields(const Descriptor& type) {
  std::string names;
  for (int i = 0; i < type.field_count(); ++i)
    names.append(i > 0 ? ", " : "").append(type.field(i)->name());
  return names;
}

std::string ListValues(const google::protobuf::EnumDescriptor& type) {
  std::string names;
  for (int i = 0; i < type.value_count(); ++i)
    names.append(i > 0 ? ", " : "").append(type.value(i)->name());
  return names;
}

std::string FieldPath(std::string_view parent, const Field& field, int index) {
  std::string path = fmt::format("{}{}{}", parent, parent.empty() ? "" : ".", field.name());
  return index < 0 ? path : fmt::format("{}[{}]", path, index);
}

std::vector<const Field*> SetFields(const Message& message) {
  std::vector<const Field*> fields;
  message.GetReflection()->ListFields(message, &fields);
  return fields;
}

const Field* Chosen(const Message& message, std::string_view oneof) {
  return message.GetReflection()->GetOneofFieldDescriptor(
      message, message.GetDescriptor()->FindOneofByName(std::string(oneof)));
}

const Message& ChildOf(const Message& message, const Field& field, int index) {
  const auto& reflection = *message.GetReflection();
  return index < 0 ? reflection.GetMessage(message, &field)
                   : reflection.GetRepeatedMessage(message, &field, index);
}

std::string PrintValue(const Message& message, const Field& field, int index) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetUseUtf8StringEscaping(true);
  printer.SetSingleLineMode(true);
  std::string text;
  printer.PrintFieldValueToString(message, &field, index, &text);
  return text;
}

}  // namespace saltus::internal
