#include "proto/src/optimizer_values.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/src/errors.h"
#include "proto/src/schedule.h"
#include "proto/src/schema.h"

namespace saltus::internal {
namespace {

std::string EntryPath(int index) { return fmt::format("optimizer.parameter[{}]", index); }

pb::OptimizerConfig WithoutEntries(pb::OptimizerConfig optimizer) {
  optimizer.clear_parameter();
  optimizer.clear_clip();
  // A message keeps the memory of the entries that it has cleared, and a copy does not.
  return {std::as_const(optimizer)};
}

// `values` is what holds for some tensor, and `path` is the block that had the last word.
void ValidateValues(const Settings& settings, const pb::OptimizerConfig& values,
                    const std::string& path) {
  const pb::SgdConfig& sgd = values.sgd();
  if (sgd.dampening() != 0 && (sgd.momentum() == 0 || sgd.nesterov())) {
    settings.Reject(path + ".sgd.dampening", fmt::to_string(sgd.dampening()),
                    "needs a momentum above 0, and cannot go with nesterov");
  }
  if (sgd.nesterov() && sgd.momentum() == 0) {
    settings.Reject(path + ".sgd.nesterov", "true", "needs a momentum above 0");
  }
  ValidateSchedule(settings, values.schedule(), path + ".schedule");
}

bool HasVelocity(const pb::OptimizerConfig& values) {
  if (values.has_sgd()) return values.sgd().momentum() != 0;
  if (values.has_adagrad()) return values.adagrad().momentum() != 0;
  if (values.has_rmsprop()) return values.rmsprop().momentum() != 0;
  if (values.has_adadelta()) return values.adadelta().momentum() != 0;
  if (values.has_clip_up()) return values.clip_up().momentum() != 0;
  return !values.has_custom();
}

// Whether the block or one of its entries passes `test`.
template <class Test>
bool AnyBlock(const pb::OptimizerConfig& optimizer, Test test) {
  return test(optimizer) ||
         std::any_of(optimizer.parameter().begin(), optimizer.parameter().end(), test);
}

// `block` is the optimizer block or one of its entries.
void ValidateBlock(const Settings& settings, const pb::OptimizerConfig& block,
                   const std::string& path) {
  const pb::OptimizerConfig& optimizer = settings.message.optimizer();
  const auto half = [](const auto& any) {
    return any.velocity_type() == pb::OptimizerConfig::FLOAT16;
  };
  const auto moving = [&](const auto& any) {
    return (&any == &optimizer || Chosen(any, "rule") != nullptr) && HasVelocity(any);
  };
  if (half(block) && !AnyBlock(optimizer, moving)) {
    settings.Reject(path + ".velocity_type", "FLOAT16",
                    "has no effect: this rule keeps no velocity, or has no momentum");
  }
  if (block.velocity_scale() != 1 && !AnyBlock(optimizer, half)) {
    settings.Reject(path + ".velocity_scale", fmt::to_string(block.velocity_scale()),
                    "has no effect without velocity_type: FLOAT16");
  }
  std::set<std::string> given;
  for (const pb::SettingConfig& setting : block.custom().setting()) {
    const std::string at = fmt::format("{}.custom.setting[{}]", path, given.size());
    if (!setting.has_name() || !setting.has_value())
      settings.Reject(at, "", "needs a name and a value");
    if (!given.insert(setting.name()).second)
      settings.Reject(at + ".name", Quoted(setting.name()), "is given twice");
  }
}

void RefuseGlobalFields(const Settings& settings, const Message& block, const std::string& parent) {
  for (const Field* field : SetFields(block)) {
    const std::string path = FieldPath(parent, *field);
    if (SpecOf(*field).global()) {
      settings.Reject(path, "", "holds for all tensors, so it cannot be set inside `parameter`");
    }
    if (field->message_type() != nullptr && !field->is_repeated()) {
      RefuseGlobalFields(settings, ChildOf(block, *field), path);
    }
  }
}

}  // namespace

std::string RuleName(const pb::OptimizerConfig& optimizer) {
  const Field* rule = Chosen(optimizer, "rule");
  return rule == nullptr ? "adam" : std::string(rule->name());
}

bool MatchesPattern(std::string_view pattern, std::string_view name) {
  std::string escaped;  // Brackets are common in tensors' names, so they stand for themselves.
  for (const char c : pattern) {
    if (c == '[' || c == '\\') escaped += '\\';
    escaped += c;
  }
  return fnmatch(escaped.c_str(), std::string(name).c_str(), 0) == 0;
}

pb::OptimizerConfig ValuesForTensor(const Settings& settings, std::string_view name) {
  const pb::OptimizerConfig& optimizer = settings.message.optimizer();
  pb::OptimizerConfig values = WithoutEntries(optimizer);
  std::string path = "optimizer";
  for (int i = 0; i < optimizer.parameter_size(); ++i) {
    if (!MatchesPattern(optimizer.parameter(i).name(), name)) continue;
    values.MergeFrom(optimizer.parameter(i));
    path = EntryPath(i);
  }
  ValidateValues(settings, values, path);
  return values;
}

bool FreezesAny(const pb::OptimizerConfig& optimizer) {
  return AnyBlock(optimizer, [](const pb::OptimizerConfig& block) { return block.frozen(); });
}

bool IsFrozen(const pb::OptimizerConfig& optimizer, std::string_view name) {
  bool frozen = optimizer.frozen();
  for (const pb::OptimizerConfig& entry : optimizer.parameter()) {
    if (entry.has_frozen() && MatchesPattern(entry.name(), name)) frozen = entry.frozen();
  }
  return frozen;
}

bool AsksForOptimizer(const pb::Config& config) {
  const auto steps = [](const pb::OptimizerConfig& block) {
    return std::ranges::any_of(SetFields(block), [](const Field* field) {
      return field->name() != "parameter" && field->name() != "name" && field->name() != "frozen";
    });
  };
  const auto mentions = [](const pb::OptimizerConfig& block) { return block.has_frozen(); };
  return config.has_optimizer() &&
         (AnyBlock(config.optimizer(), steps) || !AnyBlock(config.optimizer(), mentions));
}

int ClipGroupOf(const pb::OptimizerConfig& optimizer, std::string_view name) {
  for (int group = 0; group < optimizer.clip_size(); ++group) {
    const auto& patterns = optimizer.clip(group).name();
    if (patterns.empty() ||
        std::any_of(patterns.begin(), patterns.end(),
                    [&](const std::string& pattern) { return MatchesPattern(pattern, name); })) {
      return group;
    }
  }
  return -1;
}

void RequireMatch(const Settings& settings, const std::string& path, const std::string& pattern,
                  std::span<const std::string_view> names) {
  if (std::any_of(names.begin(), names.end(),
                  [&](std::string_view name) { return MatchesPattern(pattern, name); }))
    return;
  constexpr std::size_t kListed = 12;
  settings.Reject(path, Quoted(pattern),
                  fmt::format("matches no tensor; the tensors are {}{}",
                              fmt::join(names.first(std::min(names.size(), kListed)), ", "),
                              names.size() > kListed ? ", ..." : ""));
}

void RequireEveryPatternUsed(const Settings& settings, std::span<const std::string_view> names) {
  const pb::OptimizerConfig& optimizer = settings.message.optimizer();
  for (int i = 0; i < optimizer.parameter_size(); ++i) {
    RequireMatch(settings, EntryPath(i) + ".name", optimizer.parameter(i).name(), names);
  }
  std::set<int> filled;
  for (const std::string_view name : names) filled.insert(ClipGroupOf(optimizer, name));
  for (int group = 0; group < optimizer.clip_size(); ++group) {
    const std::string path = fmt::format("optimizer.clip[{}]", group);
    for (int i = 0; i < optimizer.clip(group).name_size(); ++i) {
      RequireMatch(settings, fmt::format("{}.name[{}]", path, i), optimizer.clip(group).name(i),
                   names);
    }
    if (!filled.contains(group))
      settings.Reject(path, "", "is empty: earlier groups have all its tensors");
  }
}

void ValidateOptimizer(const Settings& settings) {
  const pb::OptimizerConfig& optimizer = settings.message.optimizer();
  if (optimizer.has_name()) {
    settings.Reject("optimizer.name", Quoted(optimizer.name()),
                    "belongs inside `parameter`; a rule is chosen by its block, as in `sgd {}`");
  }
  if (optimizer.has_custom() && optimizer.custom().name().empty()) {
    settings.Reject("optimizer.custom", "", "needs the name of a registered rule");
  }
  ValidateValues(settings, optimizer, "optimizer");
  ValidateBlock(settings, optimizer, "optimizer");
  for (int i = 0; i < optimizer.parameter_size(); ++i) {
    const pb::OptimizerConfig& entry = optimizer.parameter(i);
    if (entry.name().empty()) settings.Reject(EntryPath(i), "", "needs a name or a pattern");
    RefuseGlobalFields(settings, entry, EntryPath(i));
    ValidateBlock(settings, entry, EntryPath(i));
    if (Chosen(entry, "rule") != nullptr && RuleName(entry) != RuleName(optimizer)) {
      settings.Reject(EntryPath(i) + "." + RuleName(entry), "",
                      "all tensors follow one rule, which is " + RuleName(optimizer));
    }
  }
}

}  // namespace saltus::internal
