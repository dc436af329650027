#include "optimizers/src/rule.h"

#include <stdexcept>

namespace saltus::internal {

std::unique_ptr<Rule> MakeRule(const pb::OptimizerConfig& config) {
  switch (config.rule_case()) {
    case pb::OptimizerConfig::kAdam:
      return MakeAdam();
    case pb::OptimizerConfig::kSgd:
      return MakeSgd();
    case pb::OptimizerConfig::RULE_NOT_SET:
      break;
  }
  throw std::logic_error("an optimizer was made from an incomplete config");
}

}  // namespace saltus::internal
