#include "core/src/evaluators/evaluator.h"

#include "core/src/noise/stream.h"

namespace saltus::internal {

void TestingEvaluator::AfterUpdate(Search& search) {
  search.TestIfDue(period_, [&] { return TestMean(search); });
}

std::uint64_t EvaluationSeed(const Search& search, std::size_t member, std::size_t repeat) {
  return Stream{search.config().seed(),
                search.start_pending() ? Purpose::kStartSeed : Purpose::kEvaluationSeed,
                static_cast<std::uint64_t>(search.generation()), Low(member)}
      .Bits(Low(repeat));
}

}  // namespace saltus::internal
