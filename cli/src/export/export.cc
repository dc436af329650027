#include "cli/src/export/export.h"

#include <algorithm>
#include <cmath>

#include "base/src/errors.h"
#include "base/src/narrow.h"
#include "policies/src/networks/network_file.h"
#include "policies/src/rollouts/policy_state.h"
#include "tasks/src/table/table_model.h"

namespace saltus::internal {

namespace {

using Tell = std::function<void(const std::string&)>;

// The name of each input.
std::vector<std::string> InputsOf(const TableModel& model) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < model.features.size(); ++i) {
    if (model.categories[i].empty()) names.push_back(model.features[i]);
    for (const std::string& category : model.categories[i])
      names.push_back(model.features[i] + "=" + category);
  }
  return names;
}

Exported OfTable(SafetensorsReader& file, const Tell& notify) {
  const TableModel model = TableModel::Load(file);
  Exported exported{model.network, ReadFiniteWeights(file, model.network), {}, {}, true};
  exported.normalizer = Normalizer::Exactly(model.mean, model.scale);
  const std::vector<std::string> inputs = InputsOf(model);
  notify("the features are, in this order, " + JoinNames(inputs));
  const bool knows_means =
      !model.fill.empty() || std::ranges::any_of(model.mean, [](double mean) { return mean != 0; });
  if (!knows_means) notify("the model stores no means, so no feature may be missing");
  constexpr double kFarFromZero = 1e4;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (knows_means) exported.fill.push_back(Narrowed(model.FillOf(i)));
    if (std::abs(model.mean[i]) <= kFarFromZero * model.scale[i]) continue;
    notify(
        fmt::format("{} varies little beside its size, so the float that the export takes loses "
                    "some of its detail",
                    Quoted(inputs[i])));
  }
  if (model.classes.empty()) {
    exported.scale = {{Narrowed(model.target_mean)}, {Narrowed(model.target_scale)}};
  } else {
    notify("the prediction is an index, from 0, into " + JoinNames(model.classes));
  }
  return exported;
}

}  // namespace

Exported Exported::Load(const WeightsSource& source, const Tell& notify) {
  if (SafetensorsReader file(source); TableModel::IsIn(file)) return OfTable(file, notify);
  const Policy policy = PolicyState::Load(source);
  const PolicyState& state = PolicyState::Of(policy);
  if (!state.spaces.empty()) {
    notify(
        "the export takes a flat observation, with any bytes undivided and any index one-hot, and "
        "gives a flat action, whose integers your code must round; the spaces were " +
        state.spaces);
  }
  return {state.network, state.weights, state.network.Effective(state.normalizer),
          state.network.action_scale()};
}

}  // namespace saltus::internal
