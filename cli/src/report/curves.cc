#include "cli/src/report/curves.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "cli/src/report/figures.h"
#include "proto/src/output_values.h"
#include "saltus/report.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kMostStretches = 1000;

struct Column {
  std::string name;
  double Stretch::*figure;
};

const std::vector<Column> kColumns = {{"generation", &Stretch::generation},
                                      {"evaluations", &Stretch::evaluations},
                                      {"steps", &Stretch::steps},
                                      {"seconds", &Stretch::seconds},
                                      {"fitness_mean", &Stretch::fitness_mean},
                                      {"fitness_best", &Stretch::fitness_best},
                                      {"test_mean", &Stretch::test_mean},
                                      {"test_std", &Stretch::test_std},
                                      {"sigma", &Stretch::sigma},
                                      {"failures", &Stretch::failures}};

// `later` follows `earlier`, and makes up `share` of the generations of both.
Stretch Join(const Stretch& earlier, Stretch later, double share) {
  for (const auto figure : {&Stretch::fitness_mean, &Stretch::fitness_best, &Stretch::sigma}) {
    const double mean = earlier.*figure * (1 - share) + later.*figure * share;
    if (earlier.*figure != later.*figure)
      later.*figure = std::isnan(mean) ? std::fmin(earlier.*figure, later.*figure) : mean;
  }
  if (std::isnan(later.test_mean)) {
    later.test_mean = earlier.test_mean;
    later.test_std = earlier.test_std;
    later.test_at = earlier.test_at;
  }
  later.lowest = std::fmin(earlier.lowest, later.lowest);
  later.highest = std::fmax(earlier.highest, later.highest);
  return later;
}

// Doubles the length of its stretches whenever it has too many.
class Thinner {
 public:
  void Add(const Stretch& row) {
    if (filled_ < length_ && stretches_.size() > 1) {
      stretches_.back() = Join(stretches_.back(), row, 1.0 / static_cast<double>(++filled_));
      return;
    }
    if (stretches_.size() > kMostStretches) {
      for (std::size_t i = 1; i <= kMostStretches / 2; ++i)
        stretches_[i] = Join(stretches_[2 * i - 1], stretches_[2 * i], 0.5);
      stretches_.resize(kMostStretches / 2 + 1);
      length_ *= 2;
    }
    stretches_.push_back(row);
    filled_ = 1;
  }

  std::vector<Stretch> EndWith(const Stretch& row) && {
    stretches_.push_back(row);
    return std::move(stretches_);
  }

 private:
  std::vector<Stretch> stretches_;
  std::size_t length_ = 1;
  std::size_t filled_ = 0;
};

}  // namespace

std::vector<Stretch> ReadCurves(const std::filesystem::path& path, const pb::Config& config) {
  std::vector<Column> columns = kColumns;
  if (HasFront(config))
    columns.insert(columns.end(),
                   {{"hypervolume", &Stretch::hypervolume}, {"front_size", &Stretch::members}});
  if (HasArchive(config)) {
    columns.insert(columns.end(), {{"coverage", &Stretch::coverage},
                                   {"score", &Stretch::score},
                                   {"archive_size", &Stretch::members}});
  }
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& column : columns) names.push_back(column.name);
  Thinner thinner;
  std::optional<Stretch> last;
  ReadFigures(path, names, [&](std::span<const double> figures) {
    Stretch stretch{};
    for (std::size_t i = 0; i < columns.size(); ++i) stretch.*columns[i].figure = figures[i];
    stretch.test_at = {stretch.generation, stretch.evaluations, stretch.steps, stretch.seconds};
    stretch.lowest = std::fmin(stretch.fitness_mean, stretch.fitness_best);
    stretch.highest = std::fmax(stretch.fitness_mean, stretch.fitness_best);
    if (last) thinner.Add(*last);
    last = stretch;
  });
  return last ? std::move(thinner).EndWith(*last) : std::vector<Stretch>();
}

}  // namespace saltus::internal
