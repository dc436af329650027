#ifndef SALTUS_CLI_SRC_EXPORT_EXPORT_H_
#define SALTUS_CLI_SRC_EXPORT_EXPORT_H_

#include <functional>
#include <string>
#include <vector>

#include "policies/src/networks/network.h"

namespace saltus::internal {

// All that an export holds, of a policy or of a table's model. docs/export.md describes both
// formats.
struct Exported {
  // Refuses a file that holds neither. `notify` hears what the user's own code must do.
  static Exported Load(const WeightsSource& source,
                       const std::function<void(const std::string&)>& notify);

  Network network;
  std::vector<float> weights;
  Normalizer normalizer;
  ActionScale scale;
  bool of_table = false;
  std::vector<float> fill{};  // What stands for an input that is NaN. Empty if none may be.

  std::string input() const { return of_table ? "features" : "observation"; }
  std::string output() const { return of_table ? "prediction" : "action"; }
};

// These give the bytes of a file. `name` starts every identifier.
std::string ExportC(const Exported& model, const std::string& name);

bool HasOnnx();
std::string ExportOnnx(const Exported& model);

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_EXPORT_EXPORT_H_
