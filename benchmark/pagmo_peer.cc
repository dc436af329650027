// Times pagmo's CMA-ES on the workload `cma`, in the dimension that is its argument.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <pagmo/algorithms/cmaes.hpp>
#include <pagmo/population.hpp>
#include <pagmo/problem.hpp>
#include <string>
#include <utility>

namespace {

// pagmo needs a box, and takes sigma as a share of it.
struct Ellipsoid {
  pagmo::vector_double fitness(const pagmo::vector_double& x) const {
    double sum = 0;
    for (std::size_t i = 0; i < x.size(); ++i) sum += scales[i] * x[i] * x[i];
    return {sum};
  }
  std::pair<pagmo::vector_double, pagmo::vector_double> get_bounds() const {
    return {pagmo::vector_double(scales.size(), 0.5), pagmo::vector_double(scales.size(), 1.5)};
  }

  pagmo::vector_double scales;
};

}  // namespace

int main(int argc, char** argv) {
  const int dimension = argc == 2 ? std::stoi(argv[1]) : 100;
  Ellipsoid ellipsoid{pagmo::vector_double(dimension)};
  for (int i = 0; i < dimension; ++i) ellipsoid.scales[i] = std::pow(1e6, i / (dimension - 1.0));
  const auto members = static_cast<unsigned>(4 + 3 * std::log(dimension));
  const unsigned generations = dimension < 1000 ? 400 : 2;

  const auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> elapsed{};
  double evaluations = 0;
  for (unsigned seed = 1; elapsed.count() < 1; ++seed) {
    const pagmo::cmaes search(generations, -1, -1, -1, -1, 0.5, 0, 0, false, false, seed);
    evaluations += static_cast<double>(
        search.evolve(pagmo::population(ellipsoid, members, seed)).get_problem().get_fevals() -
        members);
    elapsed = std::chrono::steady_clock::now() - start;
  }
  std::printf("%f\n", evaluations / elapsed.count());
}
