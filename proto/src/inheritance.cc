#include "proto/src/inheritance.h"

#include <utility>

#include "proto/src/comparison.h"
#include "proto/src/complete.h"
#include "proto/src/paths.h"
#include "proto/src/schema.h"

namespace saltus::internal {
namespace {

void ClearWithItsGroup(const Field& field, Message& message) {
  const auto& reflection = *message.GetReflection();
  reflection.ClearField(&message, &field);
  if (!SpecOf(field).has_group()) return;
  for (const Field* other : SetFields(message)) {
    if (SpecOf(*other).group() == SpecOf(field).group()) reflection.ClearField(&message, other);
  }
}

// Moves what `changes` sets into `base`.
void Overlay(Message& changes, Message& base) {
  const auto& reflection = *base.GetReflection();
  for (const Field* field : SetFields(changes)) {
    const int items = field->is_repeated() ? reflection.FieldSize(changes, field) : 0;
    if (field->message_type() == nullptr || SpecOf(*field).whole() ||
        (field->is_repeated() && items != reflection.FieldSize(base, field))) {
      ClearWithItsGroup(*field, base);
      continue;
    }
    if (!field->is_repeated())
      Overlay(*reflection.MutableMessage(&changes, field),
              *reflection.MutableMessage(&base, field));
    for (int i = 0; i < items; ++i) {
      Overlay(*reflection.MutableRepeatedMessage(&changes, field, i),
              *reflection.MutableRepeatedMessage(&base, field, i));
    }
    reflection.ClearField(&changes, field);
  }
  base.MergeFrom(changes);
}

void ForgetDefaultSpeed(pb::OptimizerConfig& optimizer) {
  if (optimizer.has_clip_up() && optimizer.clip_up().max_speed() == DefaultMaxSpeed(optimizer))
    optimizer.mutable_clip_up()->clear_max_speed();
}

}  // namespace

Settings Inherit(pb::Config stored, std::string_view source, Settings given) {
  RequireResumable(stored, given, source, /*only_where_both=*/true);
  Overlay(given.message, stored);
  given.message = std::move(stored);
  return given;
}

Settings InheritForRun(pb::Config stored, std::string_view source, Settings given) {
  // A caller sizes the scratch of its workers by ThreadCount of its own config.
  stored.clear_threads();
  ResolvePaths(given.message, "");
  if (stored.has_optimizer()) ForgetDefaultSpeed(*stored.mutable_optimizer());
  if (stored.federation().has_client_optimizer())
    ForgetDefaultSpeed(*stored.mutable_federation()->mutable_client_optimizer());
  return Inherit(std::move(stored), source, std::move(given));
}

}  // namespace saltus::internal
