#ifndef SALTUS_TASKS_SRC_TABLE_TRAINED_MODEL_H_
#define SALTUS_TASKS_SRC_TABLE_TRAINED_MODEL_H_

#include <filesystem>
#include <optional>
#include <vector>

#include "federation/src/tensor_split.h"
#include "tasks/src/table/table_model.h"

namespace saltus::internal {

// A table's model as a run left it, with each client's private tensors if there are any.
class TrainedModel {
 public:
  // `settings` are the run's, and `path` is one of its weights files.
  TrainedModel(const Settings& settings, const std::filesystem::path& path);

  const TableModel& model() const { return model_; }
  // The clients with private tensors, and their names if a column gave them.
  std::size_t clients() const { return private_weights_.size(); }
  const std::vector<std::string>& client_names() const { return client_names_; }
  const std::vector<std::string>& client_keys() const { return client_keys_; }
  // Any other client gets the global weights, as one that has just joined would.
  std::vector<float> WeightsOf(std::size_t client) const;

 private:
  TrainedModel(const Settings& settings, const std::filesystem::path& path,
               SafetensorsReader&& file);

  TableModel model_;
  std::vector<float> weights_;
  TensorSet private_tensors_;
  std::vector<std::vector<float>> private_weights_;
  std::vector<std::string> client_names_;
  std::vector<std::string> client_keys_;
};

// The metadata of the file of private tensors.
Metadata DescribeClients(const std::vector<std::string>& names,
                         const std::vector<std::string>& keys);

}  // namespace saltus::internal

#endif  // SALTUS_TASKS_SRC_TABLE_TRAINED_MODEL_H_
