// Prints docs/config.md from the schema.

#include <fmt/format.h>

#include <map>
#include <string>
#include <vector>

#include "proto/src/schema.h"

namespace saltus::internal {
namespace {

constexpr std::string_view kIntroduction = R"(# Config reference

<!-- Generated from proto/saltus/config.proto: build/bin/saltus_config_reference > docs/config.md -->

A config is Protobuf text format, with the root message `saltus.Config`. `saltus check CONFIG` prints
one with every default filled in. An unknown field, a value out of range, or a field that would have
no effect is refused with its line, value and rule.

Files are UTF-8, with any line ending and an optional byte-order mark. Names and enum values may be
in either case. Counts may be written as `1e5`, `010` is ten, and numbers always take a decimal point.
The schema is installed as `share/saltus/proto/saltus/config.proto`.

Most configs need only the [top level](#top-level), [`variable`](#variable), [`stop`](#stop) and one
task: [`command`](#taskcommand), [`control`](#taskcontrol), [`dataset`](#taskdataset) or
[`mujoco`](#taskmujoco).
)";

std::string Allowed(const Field& field) {
  const pb::FieldSpec& spec = SpecOf(field);
  std::string text;
  if (field.enum_type() != nullptr) {
    text = ListValues(*field.enum_type());
  } else if (field.message_type() != nullptr) {
    const auto* oneof = field.containing_oneof();
    text = oneof == nullptr ? "block" : fmt::format("block; one {} at most", oneof->name());
  } else if (field.cpp_type() == Field::CPPTYPE_BOOL) {
    text = "true, false";
  } else if (field.cpp_type() == Field::CPPTYPE_STRING) {
    text = "text";
  } else {
    const std::string range = DescribeRange(spec);
    text = field.cpp_type() == Field::CPPTYPE_DOUBLE ? "number" : "integer";
    if (!range.empty()) text += ", " + range;
    if (spec.has_no_limit()) text += fmt::format(", or {}", spec.no_limit());
  }
  return field.is_repeated() ? fmt::format("up to {} of: {}", spec.max_items(), text) : text;
}

void PrintBlock(const Descriptor& type, const std::string& path,
                std::map<std::string, std::string>& printed) {
  if (const auto [first, added] = printed.emplace(type.name(), path); !added) {
    fmt::print("\n## `{}`\n\nThe fields of `{}`.\n", path, first->second);
    return;
  }
  const Message& empty =
      *google::protobuf::MessageFactory::generated_factory()->GetPrototype(&type);
  fmt::print("\n## {}\n\n| Field | Default | Allowed | Meaning |\n|---|---|---|---|\n",
             path.empty() ? "Top level" : "`" + path + "`");
  for (int i = 0; i < type.field_count(); ++i) {
    const Field& field = *type.field(i);
    const pb::FieldSpec& spec = SpecOf(field);
    fmt::print("| `{}` | {} | {} | {}{}{} |\n", field.name(),
               field.has_default_value() ? PrintValue(empty, field) : spec.absent(), Allowed(field),
               spec.doc(), spec.global() ? " Not inside `parameter`." : "",
               spec.resumable() ? " May change on resume." : "");
  }
  for (int i = 0; i < type.field_count(); ++i) {
    const Field& field = *type.field(i);
    if (field.message_type() != nullptr) {
      PrintBlock(*field.message_type(), FieldPath(path, field), printed);
    }
  }
}

}  // namespace
}  // namespace saltus::internal

int main() {
  fmt::print("{}", saltus::internal::kIntroduction);
  std::map<std::string, std::string> printed;
  saltus::internal::PrintBlock(*saltus::pb::Config::GetDescriptor(), "", printed);
}
