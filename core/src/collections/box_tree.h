#ifndef SALTUS_CORE_SRC_COLLECTIONS_BOX_TREE_H_
#define SALTUS_CORE_SRC_COLLECTIONS_BOX_TREE_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace saltus::internal {

// Distinct points in a few dimensions, in a k-d tree whose nodes know their bounding boxes. Its
// shape follows the order of insertion, so no result may depend on the order of a search.
class BoxTree {
 public:
  explicit BoxTree(std::size_t width) : width_(width) { Clear(); }

  void Clear();
  void Insert(std::uint32_t id, const double* at);
  void Erase(std::uint32_t id, const double* at);

  // Calls visit(id, at) for the points in each box for which admits(low, high) holds, those nearer
  // to `near` first, until a visit returns true. Returns whether one did.
  template <class Admits, class Visit>
  bool Search(const double* near, const Admits& admits, const Visit& visit,
              std::size_t index = 0) const {
    if (!admits(Low(index), Low(index) + width_)) return false;
    const Node& node = nodes_[index];
    if (node.first_child != 0) {
      const std::size_t side = near[node.axis] < node.cut ? 0 : 1;
      return Search(near, admits, visit, node.first_child + side) ||
             Search(near, admits, visit, node.first_child + 1 - side);
    }
    for (std::size_t i = 0; i < node.ids.size(); ++i) {
      if (visit(node.ids[i], &node.values[i * width_])) return true;
    }
    return false;
  }

  struct Neighbour {
    double squared_distance;
    std::uint32_t id;

    auto operator<=>(const Neighbour&) const = default;
  };
  // Fills `nearest` with as many points, from the nearest. Of equally near ones the lower id comes
  // first, and if points are lacking the rest are infinitely far.
  void FindNearest(const double* at, std::span<Neighbour> nearest) const;

 private:
  struct Node {
    std::size_t axis = 0;
    double cut = 0;               // Lower values are in the first child.
    std::size_t first_child = 0;  // 0 for a leaf. The second child follows the first.
    std::vector<std::uint32_t> ids{};
    std::vector<double> values{};
  };

  const double* Low(std::size_t index) const { return &boxes_[2 * width_ * index]; }
  std::size_t ChildFor(std::size_t index, const double* at) const;
  void AddLeaf(std::size_t axis);
  void Enclose(std::size_t index, const double* at);
  void Put(std::size_t leaf, std::uint32_t id, const double* at);
  void Split(std::size_t leaf);

  std::size_t width_;
  std::vector<Node> nodes_;
  std::vector<double> boxes_;  // The low and the high corner of each node. They never shrink.
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_COLLECTIONS_BOX_TREE_H_
