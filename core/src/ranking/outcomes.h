#ifndef SALTUS_CORE_SRC_RANKING_OUTCOMES_H_
#define SALTUS_CORE_SRC_RANKING_OUTCOMES_H_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "base/src/bytes.h"
#include "core/src/ranking/statistics.h"
#include "core/src/ranking/trial.h"
#include "saltus/report.h"

namespace saltus::internal {

// What an evaluation gives. Its outputs come in this order.
struct OutcomeColumns {
  std::size_t objectives = 1;
  std::size_t constraints = 0;
  std::size_t descriptors = 0;
  // The side lists that are kept.
  bool trials = false;
  bool bytes = false;

  std::size_t outputs() const { return objectives + constraints + descriptors; }
};

// What scoring gave, in the user's own units and sign: one table of doubles, with a row for each
// member. Threads may write different rows at once, and doing so allocates nothing.
class Outcomes {
 public:
  explicit Outcomes(const OutcomeColumns& columns, std::size_t rows = 0)
      : columns_(columns), width_(columns.outputs() + kCounts) {
    Resize(rows);
  }

  // New rows have failed, and took no steps. The others keep what they hold.
  void Resize(std::size_t rows) {
    table_.resize(rows * width_, kNoValue);
    for (std::size_t row = rows_; row < rows; ++row)
      steps(row) = table_[(row + 1) * width_ - 2] = 0;
    rows_ = rows;
    if (columns_.trials) trials_.resize(rows);
    if (columns_.bytes) bytes_.resize(rows);
  }

  std::size_t size() const { return rows_; }
  const OutcomeColumns& columns() const { return columns_; }

  std::span<double> outputs(std::size_t row) { return {&table_[row * width_], width_ - kCounts}; }
  std::span<const double> outputs(std::size_t row) const {
    return {&table_[row * width_], width_ - kCounts};
  }
  // The first objective.
  double& fitness(std::size_t row) { return table_[row * width_]; }
  double fitness(std::size_t row) const { return table_[row * width_]; }
  double& steps(std::size_t row) { return table_[(row + 1) * width_ - 1]; }
  double steps(std::size_t row) const { return table_[(row + 1) * width_ - 1]; }
  // How many of the repeats behind a row did not fail, if SetToMean had several. Otherwise 0.
  std::int64_t sound_repeats(std::size_t row) const {
    return static_cast<std::int64_t>(table_[(row + 1) * width_ - 2]);
  }
  void set_sound_repeats(std::size_t row, std::int64_t count) {
    table_[(row + 1) * width_ - 2] = static_cast<double>(count);
  }
  // Marks every row as failed, so that those which are then filled can be told apart.
  void Clear() {
    for (std::size_t row = 0; row < rows_; ++row) fitness(row) = kNoValue;
    for (std::vector<Trial>& trials : trials_) trials.clear();
  }

  // Whether any output is NaN or an infinity.
  bool failed(std::size_t row) const {
    return !std::ranges::all_of(outputs(row), [](double value) { return std::isfinite(value); });
  }

  // The evaluations behind a row, if they are kept and say more than the row does. Otherwise none.
  std::span<const Trial> trials(std::size_t row) const {
    return columns_.trials ? trials_[row] : std::span<const Trial>();
  }
  // The row, with any cause and extra outputs.
  Trial trial(std::size_t row) const {
    return trials(row).empty() ? Trial::Of(outputs(row)) : MeanOf(trials(row));
  }
  // What an evaluator passes to its problem, such as what a member observed.
  std::string& bytes(std::size_t row) { return bytes_[row]; }
  const std::string& bytes(std::size_t row) const { return bytes_[row]; }

  // Sets a row to the mean of its repeats, where the fitness is the only output.
  void SetToMean(std::size_t row, std::span<const double> repeats) {
    fitness(row) = repeats[0];
    if (repeats.size() == 1) return;
    fitness(row) = Mean(repeats);
    table_[(row + 1) * width_ - 2] = static_cast<double>(
        std::ranges::count_if(repeats, [](double value) { return std::isfinite(value); }));
    if (!columns_.trials) return;
    trials_[row].clear();
    for (const double value : repeats) trials_[row].push_back({value});
  }
  // The same for any outputs.
  void SetToMean(std::size_t row, std::vector<Trial> repeats) {
    const auto fill = [&](const Trial& trial) {
      for (std::size_t i = 0; i < columns_.outputs(); ++i) outputs(row)[i] = trial.output(i);
      return !failed(row);
    };
    // Filling in a single repeat also makes it the mean.
    const auto sound = static_cast<double>(std::ranges::count_if(repeats, fill));
    if (repeats.size() > 1) {
      fill(MeanOf(repeats));
      table_[(row + 1) * width_ - 2] = sound;
    }
    if (columns_.trials) trials_[row] = std::move(repeats);
  }
  void Set(std::size_t row, Trial trial) {
    std::vector<Trial> one;
    one.push_back(std::move(trial));
    SetToMean(row, std::move(one));
  }

  // One whole row, on its way to a table with the same columns in another process.
  void Pack(std::size_t row, std::string& message) const {
    for (std::size_t i = 0; i < width_; ++i) Append(message, table_[row * width_ + i]);
    if (columns_.trials) Append(message, trials_[row].size());
    for (const Trial& trial : trials(row)) AppendTrial(message, trial);
    if (columns_.bytes) AppendArray(message, bytes_[row]);
  }

  void Unpack(std::size_t row, ByteReader& message) {
    for (std::size_t i = 0; i < width_; ++i) table_[row * width_ + i] = message.Take<double>();
    if (columns_.trials) {
      trials_[row].resize(message.Take<std::size_t>());
      for (Trial& trial : trials_[row]) trial = TakeTrial(message);
    }
    if (columns_.bytes) bytes_[row] = message.TakeArray<std::string>();
  }

 private:
  static constexpr std::size_t kCounts = 2;

  OutcomeColumns columns_;
  std::size_t width_;  // The outputs, the sound repeats and the steps.
  std::size_t rows_ = 0;
  std::vector<double> table_;
  std::vector<std::vector<Trial>> trials_;
  std::vector<std::string> bytes_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RANKING_OUTCOMES_H_
