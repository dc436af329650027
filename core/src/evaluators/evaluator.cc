#include "core/src/evaluators/evaluator.h"

#include <cmath>

namespace saltus::internal {

void TestingEvaluator::AfterUpdate(Search& search) {
  search.ledger().TestIfDue(period_, search.mean(), [&] { return TestMean(search); });
}

std::span<const float> TestingEvaluator::BestMean(Search& search) {
  const double tested = search.report().test_mean;
  return search.ledger().BestTested(search.mean(),
                                    std::isnan(tested) ? TestMean(search).mean : tested);
}

}  // namespace saltus::internal
