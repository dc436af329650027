#include "tasks/src/table/warm_start.h"

#include <algorithm>
#include <map>

#include "base/src/errors.h"
#include "base/src/narrow.h"
#include "policies/src/networks/network_file.h"
#include "proto/src/paths.h"

namespace saltus::internal {
namespace {

// For each feature of `model`, its place among those of `old`.
std::vector<std::size_t> MatchFeatures(const SafetensorsReader& file, const TableModel& old,
                                       const TableModel& model) {
  std::map<std::string_view, std::size_t> known;
  for (const std::string& name : old.features) known.emplace(name, known.size());
  std::vector<std::size_t> places;
  for (const std::string& name : model.features) {
    const auto found = known.find(name);
    if (found == known.end())
      file.Reject(fmt::format("it was trained without the feature {}", Quoted(name)));
    places.push_back(found->second);
  }
  return places;
}

void RequireSameClasses(const SafetensorsReader& file, const TableModel& old,
                        const TableModel& model) {
  if (old.classes == model.classes) return;
  const auto [before, now] = std::mismatch(old.classes.begin(), old.classes.end(),
                                           model.classes.begin(), model.classes.end());
  const auto name = [](auto found, const TableModel& owner) {
    return found == owner.classes.end() ? "none" : Quoted(*found);
  };
  file.Reject(
      fmt::format("it was trained on other classes: it has {} where this table has {}; train "
                  "without start_weights",
                  name(before, old), name(now, model)));
}

}  // namespace

std::vector<float> FirstWeights(const Settings& settings, const TableModel& model) {
  if (!settings.message.has_start_weights())
    return model.network.InitialWeights(settings.message.seed());
  SafetensorsReader file(WeightsPath(settings.message.start_weights()));
  const std::vector<float> given = ReadFiniteWeights(file, model.network);
  std::vector<float> weights = given;
  if (!TableModel::IsIn(file)) return weights;
  const TableModel old = TableModel::Load(file);
  RequireSameClasses(file, old, model);
  const std::vector<std::size_t> places = MatchFeatures(file, old, model);

  const Network::Layer& first = model.network.layers().front();
  for (std::size_t output = 0; output < first.outputs; ++output) {
    float& bias = weights[first.inputs * first.outputs + output];
    double shift = 0;
    for (std::size_t i = 0; i < first.inputs; ++i) {
      const double per_unit = given[output * first.inputs + places[i]] / old.scale[places[i]];
      weights[output * first.inputs + i] = Narrowed(per_unit * model.scale[i]);
      shift += per_unit * (model.mean[i] - old.mean[places[i]]);
    }
    bias = Narrowed(bias + shift);
  }
  if (!model.classes.empty()) return weights;
  for (float& weight : std::span(weights).subspan(model.network.layers().back().offset))
    weight = Narrowed(weight * old.target_scale / model.target_scale);
  weights.back() =
      Narrowed(weights.back() + (old.target_mean - model.target_mean) / model.target_scale);
  return weights;
}

}  // namespace saltus::internal
