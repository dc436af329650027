#ifndef SALTUS_PROTO_SRC_SCHEMA_H_
#define SALTUS_PROTO_SRC_SCHEMA_H_

#include <string>
#include <string_view>

#include "saltus_private/config.pb.h"

// Reads what the schema declares about its fields.
namespace saltus::internal {

using Descriptor = google::protobuf::Descriptor;
using Field = google::protobuf::FieldDescriptor;
using Message = google::protobuf::Message;

inline const pb::FieldSpec& SpecOf(const Field& field) {
  return field.options().GetExtension(pb::spec);
}

// Such as "at least 0 and below 1"; empty if any number will do.
std::string DescribeRange(const pb::FieldSpec& spec);

std::string ListFields(const Descriptor& type);
std::string ListValues(const google::protobuf::EnumDescriptor& type);

// "parent.field", or "parent.field[index]" for an index from 0.
std::string FieldPath(std::string_view parent, const Field& field, int index = -1);

// The fields that are set, in the order of their numbers.
std::vector<const Field*> SetFields(const Message& message);

// The member of a oneof that is set, or null.
const Field* Chosen(const Message& message, std::string_view oneof);

// Calls visit(field, index) for each value that is set. `index` is -1 unless it is repeated.
template <class Visit>
void ForEachValue(const Message& message, Visit visit) {
  for (const Field* field : SetFields(message)) {
    if (!field->is_repeated()) {
      visit(*field, -1);
      continue;
    }
    const int size = message.GetReflection()->FieldSize(message, field);
    for (int index = 0; index < size; ++index) visit(*field, index);
  }
}

const Message& ChildOf(const Message& message, const Field& field, int index = -1);

// A value as it is written in a config.
std::string PrintValue(const Message& message, const Field& field, int index = -1);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_SCHEMA_H_
