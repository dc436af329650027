#ifndef SALTUS_CONFIG_H_
#define SALTUS_CONFIG_H_

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "saltus/api.h"

namespace saltus {
namespace internal {
struct Settings;
}  // namespace internal

// The settings of a run; docs/config.md lists them. It holds only what was given: defaults are
// filled in where it is used. The tag keeps its symbols apart from those of a `saltus.Config`
// message that a user generates from the installed schema.
class SALTUS_API __attribute__((abi_tag("value"))) Config {
 public:
  Config();
  Config(const Config&) = default;
  Config& operator=(const Config&) = default;

  // Replaces one field, given by a dotted path:
  //   Set("stop.generations", "50");
  //   Set("task.control.network.hidden", "[64, 64]");
  //   Set("optimizer.parameter[0].weight_decay", "0");
  //   Set("optimizer.sgd", "{ momentum: 0.9 }");
  // Rules that tie several fields together are checked where the config is used, so calls may
  // come in any order. Throws std::invalid_argument, and then changes nothing.
  void Set(std::string_view path, std::string_view value);

  // Text that ParseConfig reads back to an equal config.
  std::string ToText() const;

 private:
  friend struct internal::Settings;
  std::shared_ptr<const internal::Settings> settings_;
};

// Both read Protobuf's text format, and throw std::invalid_argument with the line, field, value
// and rule.
SALTUS_API Config ParseConfig(std::string_view text);
SALTUS_API Config LoadConfig(const std::filesystem::path& path);

}  // namespace saltus

#endif  // SALTUS_CONFIG_H_
