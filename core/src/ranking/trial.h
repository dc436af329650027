#ifndef SALTUS_CORE_SRC_RANKING_TRIAL_H_
#define SALTUS_CORE_SRC_RANKING_TRIAL_H_

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/src/bytes.h"
#include "saltus/report.h"
#include "saltus_private/checkpoint.pb.h"

namespace saltus::internal {

// An evaluation records at most so many outputs that its config does not declare.
inline constexpr std::size_t kMostExtras = 200;

// What one evaluation gave.
struct Trial {
  // For the outputs in the order of OutputNames.
  static Trial Of(std::span<const double> outputs) {
    return {outputs[0], {}, {outputs.begin() + 1, outputs.end()}};
  }
  // The declared output with this index, or NaN.
  double output(std::size_t index) const {
    return index == 0 ? fitness : index <= others.size() ? others[index - 1] : kNoValue;
  }

  double fitness = kNoValue;
  std::string cause{};           // Of a failure.
  std::vector<double> others{};  // The declared outputs after the first.
  Outputs extras{};              // Those that are only recorded.
};

// What a user's code returns: one number, the declared outputs in order, outputs by name, or the
// cause of a failure.
using Returned = std::variant<double, std::vector<double>, Outputs, std::string>;

// `names` are the declared outputs. One that is missing or not finite fails the trial, and the
// cause names it. Refuses a wrong count of unnamed numbers.
Trial TrialOf(std::span<const std::string> names, Returned returned);
void RequireOutputCount(std::span<const std::string> names, std::size_t count);

// The cause of a trial that has failed, also if its evaluator gave none. Otherwise nothing.
std::string CauseOfFailure(std::span<const std::string> names, const Trial& trial);

// Of at least one. An extra output is left out unless all have it.
Trial MeanOf(std::span<const Trial> trials);

// The declared outputs that have a value, and the extra ones.
Outputs AllOutputs(std::span<const std::string> names, const Trial& trial);

// The values of these names. One that is missing is NaN.
std::vector<double> InOrder(std::span<const std::string> names, const Outputs& outputs);

void AppendTrial(std::string& bytes, const Trial& trial);
Trial TakeTrial(ByteReader& bytes);

using StoredOutputs = google::protobuf::RepeatedPtrField<pb::NamedOutput>;
void Store(const Outputs& outputs, StoredOutputs& stored);
Outputs OutputsIn(const StoredOutputs& stored);

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RANKING_TRIAL_H_
