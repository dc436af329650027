#include "proto/src/paths.h"

#include "base/src/errors.h"

namespace saltus::internal {

void ResolvePaths(Message& message, const std::filesystem::path& folder) {
  const auto resolved = [&](const std::string& path) {
    return std::filesystem::absolute(folder / path).string();
  };
  if (auto* command = dynamic_cast<pb::CommandConfig*>(&message);
      command != nullptr && command->config_dir().empty())
    command->set_config_dir((std::filesystem::current_path() / folder / "").parent_path());
  const auto& reflection = *message.GetReflection();
  ForEachValue(message, [&](const Field& field, int index) {
    if (field.message_type() != nullptr) {
      ResolvePaths(index < 0 ? *reflection.MutableMessage(&message, &field)
                             : *reflection.MutableRepeatedMessage(&message, &field, index),
                   folder);
    }
    if (!SpecOf(field).path()) return;
    if (index >= 0) {
      const std::string path = reflection.GetRepeatedString(message, &field, index);
      if (!path.empty()) reflection.SetRepeatedString(&message, &field, index, resolved(path));
    } else if (const std::string path = reflection.GetString(message, &field); path.empty()) {
      reflection.ClearField(&message, &field);
    } else {
      reflection.SetString(&message, &field, resolved(path));
    }
  });
}

bool HasMissingPath(const Message& message) {
  const auto& reflection = *message.GetReflection();
  bool missing = false;
  ForEachValue(message, [&](const Field& field, int index) {
    if (field.message_type() != nullptr) missing |= HasMissingPath(ChildOf(message, field, index));
    if (!SpecOf(field).path()) return;
    missing |=
        !std::filesystem::exists(index < 0 ? reflection.GetString(message, &field)
                                           : reflection.GetRepeatedString(message, &field, index));
  });
  return missing;
}

void RefuseRunOfModule(const std::filesystem::path& folder) {
  Refuse(
      "{} is the run of a module, and holds its steps but not its weights; in Python, "
      "saltus.torch.load({}, model) applies them to the start weights",
      folder.string(), Quoted(folder.string()));
}

std::filesystem::path WeightsPath(const std::filesystem::path& path) {
  if (!std::filesystem::is_directory(path)) return path;
  if (std::filesystem::exists(path / kMeritsFile)) RefuseRunOfModule(path);
  return path / kWeightsFile;
}

}  // namespace saltus::internal
