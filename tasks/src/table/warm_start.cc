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
  for (std::size_t i = 0; i < old.features.size(); ++i) known.emplace(old.features[i], i);
  if (known.size() < old.features.size()) file.Reject("it has two features of one name");
  std::vector<std::size_t> places;
  for (const std::string& name : model.features) {
    const auto found = known.find(name);
    if (found == known.end())
      file.Reject(fmt::format("it was trained without the feature {}", Quoted(name)));
    const bool was_text = !old.categories[found->second].empty();
    if (was_text == model.categories[places.size()].empty()) {
      file.Reject(fmt::format("it was trained with {} in the feature {}, where this table has {}",
                              was_text ? "text" : "numbers", Quoted(name),
                              was_text ? "numbers" : "text"));
    }
    places.push_back(found->second);
    known.erase(found);
  }
  if (!known.empty())
    file.Reject(fmt::format("it needs the feature {} too", Quoted(known.begin()->first)));
  return places;
}

void RequireSameClasses(const SafetensorsReader& file, const TableModel& old,
                        const TableModel& model) {
  if (old.classes == model.classes || old.class_keys == model.class_keys) return;
  const auto place =
      static_cast<std::size_t>(std::mismatch(old.class_keys.begin(), old.class_keys.end(),
                                             model.class_keys.begin(), model.class_keys.end())
                                   .first -
                               old.class_keys.begin());
  const auto name = [&](const TableModel& owner) {
    return place < owner.classes.size() ? Quoted(owner.classes[place]) : "none";
  };
  file.Reject(
      fmt::format("it was trained on other classes: it has {} where this table has {}; train "
                  "without start_weights",
                  name(old), name(model)));
}

// How the inputs of an old model relate to those of a new one.
struct InputMatch {
  struct Source {
    std::size_t first;
    std::size_t end;
    // The old model sees a category that it lacks as its whole feature's fill, from first to end.
    bool is_new = false;
  };

  std::vector<Source> sources;       // For each new input.
  std::vector<std::size_t> dropped;  // Old categories that the new model lacks, so always 0.
  std::vector<std::string> added;    // New categories, for a notice.
};

InputMatch MatchInputs(const SafetensorsReader& file, const TableModel& old,
                       const TableModel& model) {
  const std::vector<std::size_t> offsets = InputOffsets(old.categories);
  InputMatch match;
  for (std::size_t feature = 0; const std::size_t place : MatchFeatures(file, old, model)) {
    const std::size_t first = offsets[place];
    std::map<std::string_view, std::size_t> known;
    for (std::size_t i = 0; i < old.categories[place].size(); ++i)
      known.emplace(old.categories[place][i], first + i);
    if (known.empty()) match.sources.push_back({first, first + 1});
    for (const std::string& name : model.categories[feature]) {
      if (const auto found = known.extract(name)) {
        match.sources.push_back({found.mapped(), found.mapped() + 1});
      } else {
        match.sources.push_back({first, offsets[place + 1], true});
        match.added.push_back(
            fmt::format("{} in {}", Quoted(name), Quoted(model.features[feature])));
      }
    }
    for (const auto& entry : known) match.dropped.push_back(entry.second);
    ++feature;
  }
  return match;
}

// `given` with its first layer rewritten for the inputs of `model`.
std::vector<float> RewriteInputs(std::span<const float> given, const TableModel& old,
                                 const TableModel& model, const InputMatch& match) {
  const Network::Layer& layer = model.network.layers().front();
  const std::size_t old_inputs = old.network.observations();
  std::vector<float> weights(layer.inputs * layer.outputs);
  weights.insert(weights.end(), &given[old_inputs * layer.outputs], given.data() + given.size());
  for (std::size_t output = 0; output < layer.outputs; ++output) {
    const auto per_unit = [&](std::size_t i) {
      return given[output * old_inputs + i] / old.scale[i];
    };
    double shift = 0;
    for (std::size_t i = 0; i < layer.inputs; ++i) {
      const InputMatch::Source& source = match.sources[i];
      double slope = source.is_new ? 0 : per_unit(source.first);
      for (std::size_t j = source.first; source.is_new && j < source.end; ++j)
        slope += per_unit(j) * old.FillOf(j);
      weights[output * layer.inputs + i] = Narrowed(slope * model.scale[i]);
      shift += slope * (model.mean[i] - (source.is_new ? 0 : old.mean[source.first]));
    }
    for (const std::size_t i : match.dropped) shift -= per_unit(i) * old.mean[i];
    float& bias = weights[layer.inputs * layer.outputs + output];
    bias = Narrowed(bias + shift);
  }
  return weights;
}

}  // namespace

std::vector<float> FirstWeights(const Settings& settings, const TableModel& model,
                                FunctionRef<void(const std::string&)> notify) {
  if (!settings.message.has_start_weights())
    return model.network.InitialWeights(settings.message.seed());
  SafetensorsReader file(WeightsPath(settings.message.start_weights()));
  if (!TableModel::IsIn(file)) return ReadFiniteWeights(file, model.network);
  const TableModel old = TableModel::Load(file);
  RequireSameClasses(file, old, model);
  const InputMatch match = MatchInputs(file, old, model);
  const Network with_old_inputs(static_cast<std::int64_t>(old.network.observations()),
                                model.network.config(), model.network.actions());
  std::vector<float> weights =
      RewriteInputs(ReadFiniteWeights(file, with_old_inputs), old, model, match);
  if (!match.added.empty()) {
    notify("categories that start_weights never saw start as its missing values did: " +
           ListSome(match.added));
  }
  if (!model.classes.empty()) return weights;
  for (float& weight : std::span(weights).subspan(model.network.layers().back().offset))
    weight = Narrowed(weight * old.target_scale / model.target_scale);
  weights.back() =
      Narrowed(weights.back() + (old.target_mean - model.target_mean) / model.target_scale);
  return weights;
}

}  // namespace saltus::internal
