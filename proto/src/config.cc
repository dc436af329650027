#include "saltus/config.h"

#include <utility>

#include "base/src/errors.h"
#include "proto/src/paths.h"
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

void Settings::Reject(std::string_view field, std::string_view value, std::string_view rule) const {
  constexpr std::string_view kOptimizer = "optimizer";
  std::string path(field);
  if (path.starts_with(kOptimizer)) path.replace(0, kOptimizer.size(), optimizer_path);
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
  internal::ResolvePaths(settings.message, path.parent_path());
  return settings.ToConfig();
}

}  // namespace saltus
