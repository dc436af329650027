#ifndef SALTUS_POLICIES_SRC_ROLLOUTS_LAYOUT_CHOICE_H_
#define SALTUS_POLICIES_SRC_ROLLOUTS_LAYOUT_CHOICE_H_

#include <cstddef>
#include <vector>

// How a block of members with dense noise is laid out. Every layout gives the same bits.
namespace saltus::internal {

// A layout is the number of members that are played at a time in GroupedWeights, or this.
inline constexpr std::size_t kMemberInEachLane = 0;

struct LayoutNeeds {
  double member_bytes;
  std::size_t members;  // Of a block.
  std::size_t lanes;
  bool batched;  // Whether the environment may take time for the lanes that are empty.
  // Of a core. 0 stands for a usual size.
  std::size_t first_cache_bytes;
  std::size_t second_cache_bytes;
};

// Those that may be the fastest, going by the caches.
std::vector<std::size_t> LayoutsWorthTrying(const LayoutNeeds& needs);

// Fewer members at a time leave lanes of the environment empty, at a cost that only a trial shows.
// So the layouts take turns now and then, and the one with the fastest turn is used in between.
class LayoutTrial {
 public:
  static constexpr std::size_t kRounds = 12;
  static constexpr std::size_t kBlocksBetween = 2048;

  explicit LayoutTrial(std::vector<std::size_t> layouts);

  // For the next block.
  std::size_t layout() const { return layouts_[current_]; }
  // Ends that block. Its cost is in any unit, for each step that counted.
  void Record(double cost);

 private:
  std::vector<std::size_t> layouts_;
  std::vector<double> least_costs_;
  std::size_t current_ = 0;
  std::size_t round_ = 0;  // From kRounds on, it counts blocks.
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_ROLLOUTS_LAYOUT_CHOICE_H_
