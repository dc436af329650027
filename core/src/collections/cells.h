#ifndef SALTUS_CORE_SRC_COLLECTIONS_CELLS_H_
#define SALTUS_CORE_SRC_COLLECTIONS_CELLS_H_

#include <cstddef>
#include <span>
#include <vector>

#include "core/src/collections/box_tree.h"
#include "saltus_private/config.pb.h"

namespace saltus::internal {

// The cell of a value, if the axis is divided into so many.
std::size_t CellAlong(const pb::DescriptorConfig& axis, std::size_t cells, double value);

// Divides the descriptors' ranges: into a grid, whose last descriptor counts fastest, or into the
// Voronoi cells of random sites. The sites are the same for every seed.
class Cells {
 public:
  struct Place {
    std::size_t cell = 0;
    bool out_of_range = false;
  };

  // The config is complete, and outlives it.
  explicit Cells(const pb::Config& config);

  std::size_t count() const { return count_; }
  Place Find(std::span<const double> descriptors);

 private:
  const pb::Config& config_;
  std::size_t count_;
  BoxTree sites_;
  std::vector<double> shares_;  // Scratch.
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_COLLECTIONS_CELLS_H_
