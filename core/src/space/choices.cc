#include "core/src/space/choices.h"

#include <nlohmann/json.hpp>
#include <optional>

#include "base/src/cells.h"
#include "base/src/errors.h"

namespace saltus::internal {
namespace {

using Json = nlohmann::json;

// Metadata must be UTF-8, which a config's text need not be.
std::string Storable(const std::string& text) {
  return Json::parse(Json(text).dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::string KeyOf(const pb::VariableConfig& variable) {
  return "choice." + Storable(variable.name());
}

std::optional<double> ValueOf(const pb::VariableConfig& variable, const std::string& text) {
  if (variable.choice().empty()) return ParseBareNumber(text);
  for (int i = 0; i < variable.choice_size(); ++i) {
    if (Storable(variable.choice(i)) == text) return i;
  }
  return std::nullopt;
}

}  // namespace

Metadata DescribeChoices(const pb::Config& config, const Space& space, ConstValues point) {
  Metadata metadata;
  for (std::size_t i = 0; i < space.positions().size(); ++i) {
    const pb::VariableConfig& variable = config.variable(static_cast<int>(i));
    if (variable.choice().empty()) continue;
    const double index =
        std::visit([&](auto values) -> double { return values[space.positions()[i]]; }, point);
    metadata[KeyOf(variable)] = Storable(ValueText(variable, index));
  }
  return metadata;
}

void MatchChoices(const pb::Config& config, const Space& space, const SafetensorsReader& file,
                  std::span<double> point) {
  for (std::size_t i = 0; i < space.positions().size(); ++i) {
    const pb::VariableConfig& variable = config.variable(static_cast<int>(i));
    const auto stored = file.metadata().find(KeyOf(variable));
    if (stored == file.metadata().end()) continue;
    const std::optional<double> value = ValueOf(variable, stored->second);
    if (!value) {
      file.Reject(fmt::format("its {} is {}, which is not among that variable's choices now",
                              Quoted(variable.name()), Quoted(stored->second)));
    }
    point[space.positions()[i]] = *value;
  }
}

}  // namespace saltus::internal
