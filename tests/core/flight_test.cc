#include "core/src/engine/flight.h"

#include "proto/src/complete.h"
#include "tests/support/support.h"

namespace saltus::test::flight_test {
namespace {

using internal::Flier;

// The evaluations that a search takes to its target, when so many of equal length are always under
// way. The clock is simulated.
double Evaluations(const std::string& config, std::size_t workers, int seed,
                   double (*f)(std::span<const double>), std::size_t dimension) {
  const auto settings = internal::Complete(
      internal::Settings::Of(
          ParseConfig(config + " asynchronous: true seed: " + std::to_string(seed))),
      internal::Use::kMinimize, dimension);
  std::vector<double> point(dimension, 0);
  internal::Search search(settings, Layout({{"x", {static_cast<std::int64_t>(dimension)}}}),
                          std::span<const double>(point));
  internal::Flight flight(search, search.columns());
  while (search.report().stop_reason == StopReason::kNone) {
    while (flight.open().size() < workers) flight.Issue();
    Flier& oldest = flight.open().front();
    flight.CandidatesOf(oldest).Sample(0, std::span(point));
    oldest.outcome.fitness(0) = f(point);
    flight.Land(oldest);
    flight.Learn();
  }
  EXPECT_EQ(search.report().stop_reason, StopReason::kTarget)
      << config << dimension << " on " << workers;
  return static_cast<double>(flight.issued());
}

double Valley(std::span<const double> x) {
  double sum = 0;
  double partial = 0;
  for (const double value : x) {
    partial += value - 1;
    sum += partial * partial;
  }
  return sum;
}

// Nearly every result is then one generation old.
TEST(Flight, LateResultsCostCmaEsFewEvaluations) {
  const std::string config = "cma_es {} population: 16 stop { target: 1e-8 generations: 2000 }";
  double late = 0;
  double prompt = 0;
  for (int seed = 1; seed <= 5; ++seed) {
    late += Evaluations(config, 16, seed, Valley, 8);
    prompt += Evaluations(config, 1, seed, Valley, 8);
  }
  EXPECT_LT(late, 1.3 * prompt);
}

TEST(Flight, ConvergesWithFarMoreWorkersThanMembers) {
  for (const std::string covariance : {"FULL", "DIAGONAL", "LIMITED"}) {
    const std::string config =
        "cma_es { covariance: " + covariance + " } stop { target: 1e-8 generations: 9000 }";
    for (const std::size_t dimension : {2, 4, 10}) {
      for (const std::size_t workers : {32, 200})
        EXPECT_LT(Evaluations(config, workers, 1, Valley, dimension), 60000)
            << covariance << dimension;
    }
  }
  EXPECT_LT(Evaluations("open_es {} population: 16 stop { target: 1e-2 generations: 3000 }", 64, 1,
                        Valley, 4),
            20000);
}

}  // namespace
}  // namespace saltus::test::flight_test
