#ifndef SALTUS_PROTO_SRC_TEXT_FORMAT_H_
#define SALTUS_PROTO_SRC_TEXT_FORMAT_H_

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/src/function_ref.h"
#include "proto/src/schema.h"
#include "proto/src/settings.h"

namespace saltus::internal {

inline constexpr std::size_t kMaxConfigBytes = std::size_t{1} << 20;
inline constexpr int kMaxConfigDepth = 16;

// A file, as far as ParseText needs it to accept or refuse it.
std::string ReadConfigFile(const std::filesystem::path& path);

// Replaces `message` with what `text` says, or refuses it. `place` names a line, counted from 1.
Origins ParseText(std::string_view text, FunctionRef<std::string(int)> place, Message& message);

std::string PrintText(const Message& message);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_TEXT_FORMAT_H_
