#include "proto/src/evokit.h"

#include <set>

#include "base/src/errors.h"
#include "proto/src/spelling.h"
#include "proto/src/text_format.h"
#include "saltus_private/evokit.pb.h"

namespace saltus::internal {
namespace {

// A comment for each field that is set and not among `used`.
std::string UnusedFields(const Message& message, const std::string& parent,
                         const std::set<std::string>& used) {
  std::string comments;
  ForEachValue(message, [&](const Field& field, int index) {
    const std::string path = FieldPath(parent, field);
    if (field.message_type() != nullptr) {
      comments += UnusedFields(ChildOf(message, field), path, used);
    } else if (!used.contains(path)) {
      comments +=
          fmt::format("# No meaning in Saltus: {}: {}\n", path, PrintValue(message, field, index));
    }
  });
  return comments;
}

}  // namespace

std::string ImportEvoKit(std::string_view text, const std::string& source) {
  pb::EvoKitConfig evokit;
  Settings places;
  places.origins = ParseText(
      text, [&](int line) { return fmt::format("{}:{}", source, line); }, evokit);
  const auto& optimizer = evokit.optimizer();
  const double sigma = evokit.gaussian_sampling().std();
  if (!(sigma > 0))
    places.Reject("gaussian_sampling.std", fmt::format("{}", sigma), "must be above 0");
  std::set<std::string> used = {"seed", "gaussian_sampling.std", "optimizer.type",
                                "optimizer.base_lr", "async_es.max_to_keep"};

  // EvoKit's gradient is sigma^2 times ours, and its momentum is a moving average.
  std::string rule;
  if (const std::string type = LowerCase(optimizer.type()); type == "sgd") {
    used.insert("optimizer.momentum");
    rule = fmt::format("  learning_rate: {0:.15g}\n  sgd {{ momentum: {1} dampening: {1} }}\n",
                       optimizer.base_lr() * sigma * sigma, optimizer.momentum());
  } else if (type == "adam") {
    used.insert({"optimizer.beta1", "optimizer.beta2", "optimizer.epsilon"});
    rule = fmt::format("  learning_rate: {}\n  adam {{ beta1: {} beta2: {} epsilon: {:.15g} }}\n",
                       optimizer.base_lr(), optimizer.beta1(), optimizer.beta2(),
                       optimizer.epsilon() / (sigma * sigma));
  } else {
    places.Reject("optimizer.type", Quoted(optimizer.type()), "must be \"SGD\" or \"Adam\"");
  }

  std::string config = "# Imported from EvoKit.\n" + UnusedFields(evokit, "", used);
  if (SetFields(evokit).empty()) config += "# The file set nothing, so these are its defaults.\n";
  config += fmt::format("seed: {}\n", static_cast<std::uint64_t>(evokit.seed()));
  config += "population: 10  # EvoKit leaves this to the program. Its demos use 10.\n";
  if (evokit.has_async_es()) config += "quorum: 0\n";
  config +=
      fmt::format("open_es {{\n  sigma: {}\n  mirrored: false\n  shaping: CENTERED_RANKS\n", sigma);
  if (evokit.has_async_es())
    config += fmt::format("  max_staleness: {}\n", evokit.async_es().max_to_keep());
  config += "}\noptimizer {\n" + rule + "}\n";
  ParseConfigFrom(config, source + " gives a config that is refused in its line ");
  return config;
}

}  // namespace saltus::internal
