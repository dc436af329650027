#include "proto/src/optimizer_values.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <vector>

#include "base/src/errors.h"
#include "proto/src/schema.h"

namespace saltus::internal {
namespace {

std::string EntryPath(int index) { return fmt::format("optimizer.parameter[{}]", index); }

std::string RuleName(const pb::OptimizerConfig& optimizer) {
  const Field* rule = Chosen(optimizer, "rule");
  return rule == nullptr ? "adam" : rule->name();
}

pb::OptimizerConfig WithoutEntries(pb::OptimizerConfig optimizer) {
  optimizer.clear_parameter();
  return optimizer;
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

void RequireEveryEntryUsed(const Settings& settings, std::span<const std::string_view> names) {
  const pb::OptimizerConfig& optimizer = settings.message.optimizer();
  for (int i = 0; i < optimizer.parameter_size(); ++i) {
    const std::string& pattern = optimizer.parameter(i).name();
    if (std::any_of(names.begin(), names.end(),
                    [&](std::string_view name) { return MatchesPattern(pattern, name); })) {
      continue;
    }
    constexpr std::size_t kListed = 12;
    settings.Reject(EntryPath(i) + ".name", Quoted(pattern),
                    fmt::format("matches no tensor; the tensors are {}{}",
                                fmt::join(names.first(std::min(names.size(), kListed)), ", "),
                                names.size() > kListed ? ", ..." : ""));
  }
}

void ValidateOptimizer(const Settings& settings) {
  const pb::OptimizerConfig& optimizer = settings.message.optimizer();
  if (optimizer.has_name()) {
    settings.Reject("optimizer.name", Quoted(optimizer.name()),
                    "belongs inside `parameter`; a rule is chosen by its block, as in `sgd {}`");
  }
  const pb::OptimizerConfig inherited = WithoutEntries(optimizer);
  ValidateValues(settings, inherited, "optimizer");
  for (int i = 0; i < optimizer.parameter_size(); ++i) {
    const pb::OptimizerConfig& entry = optimizer.parameter(i);
    if (entry.name().empty()) settings.Reject(EntryPath(i), "", "needs a name or a pattern");
    RefuseGlobalFields(settings, entry, EntryPath(i));
    if (Chosen(entry, "rule") != nullptr && RuleName(entry) != RuleName(optimizer)) {
      settings.Reject(EntryPath(i) + "." + RuleName(entry), "",
                      "all tensors follow one rule, which is " + RuleName(optimizer));
    }
  }
}

}  // namespace saltus::internal
