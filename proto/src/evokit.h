#ifndef SALTUS_PROTO_SRC_EVOKIT_H_
#define SALTUS_PROTO_SRC_EVOKIT_H_

#include <string>
#include <string_view>

namespace saltus::internal {

// The text of the Saltus config that an EvoKit config stands for. docs/evokit.md has the mapping.
// `source` names the text in messages.
std::string ImportEvoKit(std::string_view text, const std::string& source);

}  // namespace saltus::internal

#endif  // SALTUS_PROTO_SRC_EVOKIT_H_
