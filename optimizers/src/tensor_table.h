#ifndef SALTUS_OPTIMIZERS_SRC_TENSOR_TABLE_H_
#define SALTUS_OPTIMIZERS_SRC_TENSOR_TABLE_H_

#include <map>
#include <memory>
#include <string>

#include "optimizers/src/rule.h"
#include "proto/src/checkpoint.h"
#include "proto/src/settings.h"

namespace saltus::internal {

// An optimizer's rule, and the size, values and state of each name.
class TensorTable {
 public:
  using States = std::map<std::string, TensorState, std::less<>>;

  // `settings` is complete.
  explicit TensorTable(Settings settings);

  // The state for a name, which must have this size. That of a new name goes into `fresh`, and
  // joins the table only if the call that named it is accepted.
  TensorState& StateFor(std::string_view name, std::size_t size, States& fresh);
  // Pointers to the states stay valid.
  void Admit(States& fresh) { states_.merge(fresh); }

  // Takes new values and keeps the state, or refuses and changes nothing.
  void Configure(Settings settings);

  // Returns every tensor to where it was before its first step.
  void Forget();

  void Save(CheckpointWriter& checkpoint) const;
  // Into a table without tensors, or in place into one that has just the saved ones.
  void Load(CheckpointReader& checkpoint);

  // The memory that the state of such a tensor takes.
  double StateBytes(std::string_view name, std::size_t size) const;

  const Settings& settings() const { return settings_; }
  Rule& rule() { return *rule_; }
  States& states() { return states_; }

 private:
  TensorState MakeState(std::string_view name, std::size_t size);

  Settings settings_;
  std::unique_ptr<Rule> rule_;
  States states_;
};

}  // namespace saltus::internal

#endif  // SALTUS_OPTIMIZERS_SRC_TENSOR_TABLE_H_
