#include "saltus/config.h"

#include <utility>

#include "base/src/errors.h"
#include "proto/src/set_field.h"
#include "proto/src/settings.h"
#include "proto/src/text_format.h"
#include "proto/src/validate.h"

namespace saltus {
namespace internal {

Config Settings::ToConfig() const {
  Config config;
  config.settings_ = std::make_shared<Settings>(*this);
  return config;
}

void Settings::Reject(std::string_view path, std::string_view value, std::string_view rule) const {
  const auto origin = origins.find(path);
  Refuse("{}{}{}{}: {}", origin == origins.end() ? "" : origin->second + ": ", path,
         value.empty() ? "" : " = ", value, rule);
}

Config ParseConfigFrom(std::string_view text, const std::string& line_prefix) {
  Settings settings;
  settings.origins = ParseText(
      text, [&](int line) { return line_prefix + std::to_string(line); }, settings.message);
  Validate(settings);
  return settings.ToConfig();
}

}  // namespace internal

Config::Config() : settings_(std::make_shared<internal::Settings>()) {}

void Config::Set(std::string_view path, std::string_view value) {
  internal::Settings changed = *settings_;
  internal::SetField(path, value, changed);
  internal::ValidateFields(changed);
  settings_ = std::make_shared<internal::Settings>(std::move(changed));
}

std::string Config::ToText() const { return internal::PrintText(settings_->message); }

Config ParseConfig(std::string_view text) { return internal::ParseConfigFrom(text, "line "); }

Config LoadConfig(const std::filesystem::path& path) {
  internal::Settings settings = internal::Settings::Of(
      internal::ParseConfigFrom(internal::ReadConfigFile(path), path.string() + ":"));
  if (const std::string& start = settings.message.start_weights(); !start.empty()) {
    settings.message.set_start_weights(
        std::filesystem::absolute(path.parent_path() / start).string());
  }
  return settings.ToConfig();
}

}  // namespace saltus
