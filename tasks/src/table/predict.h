#ifndef SALTUS_TASKS_SRC_TABLE_PREDICT_H_
#define SALTUS_TASKS_SRC_TABLE_PREDICT_H_

#include <cstdio>
#include <filesystem>
#include <functional>
#include <string>

#include "proto/src/settings.h"
#include "run/src/csv/numbers.h"
#include "tasks/src/table/trained_model.h"

namespace saltus::internal {

struct PredictRequest {
  std::filesystem::path weights;
  std::filesystem::path table;
  bool probabilities = false;             // Adds a column for each class.
  DecimalMark mark = DecimalMark::kOpen;  // If open, the run's.
  std::function<void(const std::string&)> notices;
};

// Gives `take` each of the table's rows in turn: the number, or else the index of the class and
// then the probability of each class.
void PredictRows(const Settings& settings, const TrainedModel& trained,
                 const PredictRequest& request, FunctionRef<void(std::span<const double>)> take);

// Writes a header and a prediction for each of the table's rows, as CSV. `settings` are the run's.
void Predict(const Settings& settings, const PredictRequest& request, std::FILE* out);

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_PREDICT_H_
