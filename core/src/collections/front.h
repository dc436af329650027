#ifndef SALTUS_CORE_SRC_COLLECTIONS_FRONT_H_
#define SALTUS_CORE_SRC_COLLECTIONS_FRONT_H_

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/src/collections/box_tree.h"
#include "core/src/collections/collection.h"
#include "proto/src/output_values.h"

namespace saltus::internal {

// The points that no other dominates, sorted from the best in the first objective. Of points with
// equal objectives it keeps the first. Inside, an objective is a cost: lower is better.
class Front final : public Collection {
 public:
  Front(const pb::Config& config, const Space& space, bool in_double);

  Admission Admit(std::span<const double> outputs) override;
  // Thins a front that has outgrown its limit.
  void Settle() override;
  void Describe(Report& report, bool exact) override;
  std::vector<double> reference() const override;

  std::size_t size() const override { return order_.size(); }
  std::vector<const Member*> Members() const override;
  const Member& best() const override { return members_[order_[0]]; }
  // The member whose worst objective is best, as a share of the front's range in it.
  const Member& centre() const override;

 private:
  struct Scaled {
    std::vector<double> shares;
    std::array<double, kMostObjectives> half_ranges{};
  };

  void Clear() override;
  const double* CostsOf(std::uint32_t slot) const { return &costs_[slot * width_]; }
  std::vector<std::uint32_t>::iterator PlaceOf(const double* costs);
  // Whether the front is nearly full, and the next thinning would drop such a newcomer.
  bool Crowds(const double* costs);
  void RebuildTree();
  // The members' costs in their order, as shares of a range that leaves out so many of the worst.
  Scaled Scale(double worst_share) const;
  double Measure();

  // The lowest and the highest cost that a member has ever had.
  double& lowest(std::size_t i) { return figures_[i]; }
  double& highest(std::size_t i) { return figures_[width_ + i]; }
  // Half the spacing that the last thinning left.
  double& clearance(std::size_t i) { return figures_[2 * width_ + i]; }
  double& last_measure() { return figures_.back(); }  // That was due.

  std::vector<double> signs_;
  std::size_t width_;
  // A slot is an index of members_.
  std::vector<double> costs_;
  std::vector<std::uint32_t> order_;
  std::vector<std::uint32_t> free_slots_;
  BoxTree tree_;
  std::size_t insertions_to_rebuild_ = 1;  // The boxes grow loose as the front moves on.
  std::optional<double> measured_;         // Until the members change.
  std::vector<std::uint32_t> beaten_;      // Scratch.
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_COLLECTIONS_FRONT_H_
