#include "proto/src/overlay.h"

namespace saltus::internal {
namespace {

void ClearReplaced(const Message& changes, Message& base) {
  const auto& reflection = *base.GetReflection();
  for (const Field* field : SetFields(changes)) {
    if (field->is_repeated() || SpecOf(*field).resumable()) {
      reflection.ClearField(&base, field);
    } else if (field->message_type() != nullptr) {
      ClearReplaced(ChildOf(changes, *field), *reflection.MutableMessage(&base, field));
    }
  }
}

}  // namespace

void Overlay(const Message& changes, Message& base) {
  ClearReplaced(changes, base);
  base.MergeFrom(changes);
}

}  // namespace saltus::internal
