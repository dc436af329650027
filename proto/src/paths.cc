#include "proto/src/paths.h"

namespace saltus::internal {

void ResolvePaths(Message& message, const std::filesystem::path& folder) {
  const auto& reflection = *message.GetReflection();
  for (const Field* field : SetFields(message)) {
    if (field->is_repeated()) continue;
    if (field->message_type() != nullptr)
      ResolvePaths(*reflection.MutableMessage(&message, field), folder);
    if (!SpecOf(*field).path()) continue;
    const std::string path = reflection.GetString(message, field);
    if (path.empty()) {
      reflection.ClearField(&message, field);
    } else {
      reflection.SetString(&message, field, std::filesystem::absolute(folder / path).string());
    }
  }
}

}  // namespace saltus::internal
