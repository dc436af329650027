#include "core/src/ranking/trial.h"

#include <fmt/ranges.h>

#include <cmath>
#include <utility>

#include "base/src/errors.h"
#include "core/src/ranking/statistics.h"
#include "proto/src/output_values.h"

namespace saltus::internal {
namespace {

Trial TrialOfNamed(std::span<const std::string> names, Outputs named) {
  Trial trial = Trial::Of(InOrder(names, named));
  for (const std::string& name : names) {
    if (!named.contains(name) && trial.cause.empty())
      trial.cause = fmt::format("the output {} is missing", Quoted(name));
  }
  for (const std::string& name : names) named.erase(name);
  std::erase_if(named,
                [](const auto& one) { return one.first.empty() || !std::isfinite(one.second); });
  while (named.size() > kMostExtras) named.erase(std::prev(named.end()));
  trial.extras = std::move(named);
  return trial;
}

}  // namespace

void RequireOutputCount(std::span<const std::string> names, std::size_t count) {
  if (count == names.size()) return;
  Refuse("an evaluation must give {} number{}, as the config declares: {}; it gave {}",
         names.size(), names.size() == 1 ? "" : "s", fmt::join(names, ", "), count);
}

Trial TrialOf(std::span<const std::string> names, Returned returned) {
  if (auto* cause = std::get_if<std::string>(&returned)) return {.cause = std::move(*cause)};
  Trial trial;
  if (auto* named = std::get_if<Outputs>(&returned)) {
    trial = TrialOfNamed(names, std::move(*named));
  } else if (const auto* list = std::get_if<std::vector<double>>(&returned)) {
    RequireOutputCount(names, list->size());
    trial = Trial::Of(*list);
  } else {
    trial.fitness = std::get<double>(returned);
    // A lone NaN is how any function says that it has failed.
    if (std::isfinite(trial.fitness)) RequireOutputCount(names, 1);
  }
  trial.cause = CauseOfFailure(names, trial);
  return trial;
}

std::string CauseOfFailure(std::span<const std::string> names, const Trial& trial) {
  if (!trial.cause.empty()) return trial.cause;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (std::isfinite(trial.output(i))) continue;
    // The sign of a NaN differs among processors.
    const double value = std::isnan(trial.output(i)) ? kNoValue : trial.output(i);
    return names[i] == kFitnessOutput ? fmt::format("the objective gave {}", value)
                                      : fmt::format("the output {} is {}", Quoted(names[i]), value);
  }
  return "";
}

Trial MeanOf(std::span<const Trial> trials) {
  if (trials.size() == 1) return trials[0];
  std::vector<double> values(trials.size());
  const auto mean = [&](auto value_of) {
    std::ranges::transform(trials, values.begin(), value_of);
    return Mean(values);
  };
  Trial all{mean([](const Trial& trial) { return trial.fitness; })};
  for (std::size_t i = 1; i <= trials[0].others.size(); ++i)
    all.others.push_back(mean([&](const Trial& trial) { return trial.output(i); }));
  for (const auto& extra : trials[0].extras) {
    const double value = mean([&](const Trial& trial) {
      const auto found = trial.extras.find(extra.first);
      return found == trial.extras.end() ? kNoValue : found->second;
    });
    if (!std::isnan(value)) all.extras[extra.first] = value;
  }
  for (const Trial& trial : trials) {
    if (all.cause.empty()) all.cause = trial.cause;
  }
  return all;
}

Outputs AllOutputs(std::span<const std::string> names, const Trial& trial) {
  Outputs all = trial.extras;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (std::isfinite(trial.output(i))) all.try_emplace(names[i], trial.output(i));
  }
  return all;
}

std::vector<double> InOrder(std::span<const std::string> names, const Outputs& outputs) {
  std::vector<double> values;
  for (const std::string& name : names) {
    const auto found = outputs.find(name);
    values.push_back(found == outputs.end() ? kNoValue : found->second);
  }
  return values;
}

void AppendTrial(std::string& bytes, const Trial& trial) {
  Append(bytes, trial.fitness);
  AppendArray(bytes, trial.cause);
  AppendArray(bytes, trial.others);
  Append(bytes, trial.extras.size());
  for (const auto& [name, value] : trial.extras) {
    AppendArray(bytes, name);
    Append(bytes, value);
  }
}

Trial TakeTrial(ByteReader& bytes) {
  Trial trial{bytes.Take<double>(), bytes.TakeArray<std::string>(),
              bytes.TakeArray<std::vector<double>>()};
  for (auto count = bytes.Take<std::size_t>(); count > 0; --count) {
    double& value = trial.extras[bytes.TakeArray<std::string>()];
    value = bytes.Take<double>();
  }
  return trial;
}

void Store(const Outputs& outputs, StoredOutputs& stored) {
  for (const auto& [name, value] : outputs) {
    pb::NamedOutput& added = *stored.Add();
    added.set_name(name);
    added.set_value(value);
  }
}

Outputs OutputsIn(const StoredOutputs& stored) {
  Outputs outputs;
  for (const pb::NamedOutput& one : stored) outputs[one.name()] = one.value();
  return outputs;
}

}  // namespace saltus::internal
