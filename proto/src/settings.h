#ifndef SALTUS_PROTO_SRC_SETTINGS_H_
#define SALTUS_PROTO_SRC_SETTINGS_H_

#include <map>
#include <string>
#include <string_view>

#include "saltus/config.h"
#include "saltus_private/config.pb.h"

namespace saltus::internal {

// Where each field path was written, such as "optimizer.learning_rate" at "run.txtpb:7".
using Origins = std::map<std::string, std::string, std::less<>>;

// What is inside a Config.
struct Settings {
  static const Settings& Of(const Config& config) { return *config.settings_; }
  Config ToConfig() const;

  // Throws std::invalid_argument: "origin: field = value: rule". `value` may be empty.
  [[noreturn]] void Reject(std::string_view field, std::string_view value,
                           std::string_view rule) const;
  void RejectIf(bool wrong, std::string_view field, std::string_view rule) const {
    if (wrong) Reject(field, "", rule);
  }

  pb::Config message;
  Origins origins;
  // Where `message.optimizer` was written, if it is a client's.
  std::string optimizer_path = "optimizer";
};

// ParseConfig, with `line_prefix` before the line numbers in its messages.
Config ParseConfigFrom(std::string_view text, const std::string& line_prefix);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_SETTINGS_H_
