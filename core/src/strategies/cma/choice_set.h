#ifndef SALTUS_CORE_SRC_STRATEGIES_CMA_CHOICE_SET_H_
#define SALTUS_CORE_SRC_STRATEGIES_CMA_CHOICE_SET_H_

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "base/src/function_ref.h"
#include "core/src/space/space.h"
#include "core/src/strategies/cma/categorical.h"

namespace saltus::internal {

// All the unordered choices of a space. Coordinates are those of the whole space.
class ChoiceSet {
 public:
  ChoiceSet(const Space& space, std::uint64_t seed) : space_(space), seed_(seed) {
    for (const std::size_t count : space.unordered())
      choices_.emplace_back(count, space.unordered().size());
  }

  bool empty() const { return choices_.empty(); }
  double drawn(std::size_t member, std::size_t coordinate) const {
    return choices_[coordinate - space_.axes()].drawn(member);
  }
  void AppendLikeliest(std::vector<double>& coordinates) const {
    for (const Categorical& choice : choices_) coordinates.push_back(choice.likeliest());
  }

  void Restart(std::span<const double> start, std::int64_t generation) {
    for (std::size_t i = 0; i < choices_.size(); ++i)
      choices_[i].Restart(start[space_.axes() + i], Chance(generation, i));
  }
  void Favor(std::span<const double> coordinates, double share) {
    for (std::size_t i = 0; i < choices_.size(); ++i)
      choices_[i].Favor(coordinates[space_.axes() + i], share);
  }
  void Draw(std::size_t population, std::int64_t generation, std::size_t batch = 0) {
    for (std::size_t i = 0; i < choices_.size(); ++i)
      choices_[i].Draw(population, Chance(generation, i), batch);
  }
  // As if the member had drawn the choices of these coordinates.
  void Inject(std::size_t member, std::span<const double> coordinates) {
    for (std::size_t i = 0; i < choices_.size(); ++i)
      choices_[i].set_drawn(member, coordinates[space_.axes() + i]);
  }
  void Advance() {
    for (Categorical& choice : choices_) choice.Advance();
  }

  // `weights` are those of the members, and sum to 1. A member teaches nothing about a choice that
  // was inactive in it.
  void Learn(std::span<const double> weights, FunctionRef<void(std::size_t, Values)> sample) {
    double squares = 0;
    for (const double weight : weights) squares += weight * weight;
    const double rate =
        std::min(0.18, 0.3 / std::sqrt(squares * static_cast<double>(choices_.size())));
    std::vector<std::vector<double>> own(choices_.size(), {weights.begin(), weights.end()});
    std::vector<double> point(space_.layout().size());
    for (std::size_t member = 0; !space_.conditions().empty() && member < weights.size();
         ++member) {
      sample(member, std::span(point));
      for (const std::size_t i : space_.InactiveCoordinates(point)) {
        if (i >= space_.axes()) own[i - space_.axes()][member] = 0;
      }
    }
    for (std::size_t i = 0; i < choices_.size(); ++i) choices_[i].Learn(own[i], rate);
  }

  void Save(CheckpointWriter& checkpoint) const {
    for (const Categorical& choice : choices_) choice.Save(checkpoint);
  }
  void Load(CheckpointReader& checkpoint) {
    for (Categorical& choice : choices_) choice.Load(checkpoint);
  }

 private:
  Stream Chance(std::int64_t generation, std::size_t choice) const {
    return {seed_, Purpose::kChoices, static_cast<std::uint64_t>(generation), Low(choice)};
  }

  const Space& space_;
  std::uint64_t seed_;
  std::vector<Categorical> choices_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_STRATEGIES_CMA_CHOICE_SET_H_
