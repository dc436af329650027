#ifndef SALTUS_CORE_SRC_STRATEGIES_CMA_CATEGORICAL_H_
#define SALTUS_CORE_SRC_STRATEGIES_CMA_CATEGORICAL_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/src/noise/stream.h"
#include "proto/src/checkpoint.h"

namespace saltus::internal {

// The distribution of one unordered choice, with the update and the margin of CatCMA (arXiv
// 2405.09962). A generation does not draw independently: each value comes as often as it is due, so
// a rare value is sure to get its turn.
class Categorical {
 public:
  // It is one of `variables` such choices in its search.
  Categorical(std::size_t count, std::size_t variables);

  // Makes all values equally likely.
  void Restart(double start, const Stream& chance);
  // Gives this share of all probability to one value.
  void Favor(double value, double share);
  // Moves the probabilities toward the values that these members drew, each by its weight.
  void Learn(std::span<const double> weights, double rate);

  // Draws a generation. Until Advance, the same arguments give the same values, and another batch
  // gives them in another order.
  void Draw(std::size_t population, const Stream& chance, std::size_t batch);
  void Advance() { dues_ = dues_after_draw_; }

  double drawn(std::size_t member) const { return static_cast<double>(drawn_[member]); }
  void set_drawn(std::size_t member, double value) {
    drawn_[member] = static_cast<std::uint32_t>(value);
  }
  double likeliest() const { return static_cast<double>(likeliest_); }

  void Save(CheckpointWriter& checkpoint) const;
  void Load(CheckpointReader& checkpoint);

 private:
  void KeepMargin();

  double least_;
  std::vector<double> probabilities_;
  // How many draws each value is owed.
  std::vector<double> dues_;
  std::vector<double> dues_after_draw_;
  std::size_t likeliest_ = 0;
  std::vector<std::uint32_t> drawn_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_CMA_CATEGORICAL_H_
