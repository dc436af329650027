#ifndef SALTUS_TASKS_SRC_TABLE_WARM_START_H_
#define SALTUS_TASKS_SRC_TABLE_WARM_START_H_

#include <string>
#include <vector>

#include "base/src/function_ref.h"
#include "proto/src/settings.h"
#include "tasks/src/table/table_model.h"

namespace saltus::internal {

// The weights that a run on `model` starts from: seeded ones, or the config's start_weights. Those
// of another table's model are rewritten for this one's order of columns, its categories and its
// normaliser, so that they predict what they did. Other features or classes are refused.
std::vector<float> FirstWeights(const Settings& settings, const TableModel& model,
                                FunctionRef<void(const std::string&)> notify);

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_WARM_START_H_
