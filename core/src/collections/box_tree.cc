#include "core/src/collections/box_tree.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace saltus::internal {

void BoxTree::Clear() {
  nodes_.clear();
  boxes_.clear();
  AddLeaf(0);
}

void BoxTree::AddLeaf(std::size_t axis) {
  nodes_.push_back({axis % width_});
  boxes_.insert(boxes_.end(), width_, INFINITY);
  boxes_.insert(boxes_.end(), width_, -INFINITY);
}

std::size_t BoxTree::ChildFor(std::size_t index, const double* at) const {
  const Node& node = nodes_[index];
  return node.first_child + (at[node.axis] < node.cut ? 0 : 1);
}

void BoxTree::Enclose(std::size_t index, const double* at) {
  double* const low = &boxes_[2 * width_ * index];
  for (std::size_t i = 0; i < width_; ++i) {
    low[i] = std::min(low[i], at[i]);
    low[width_ + i] = std::max(low[width_ + i], at[i]);
  }
}

void BoxTree::Put(std::size_t leaf, std::uint32_t id, const double* at) {
  Enclose(leaf, at);
  nodes_[leaf].ids.push_back(id);
  nodes_[leaf].values.insert(nodes_[leaf].values.end(), at, at + width_);
}

void BoxTree::Insert(std::uint32_t id, const double* at) {
  constexpr std::size_t kLargestLeaf = 24;
  std::size_t index = 0;
  for (; nodes_[index].first_child != 0; index = ChildFor(index, at)) Enclose(index, at);
  Put(index, id, at);
  if (nodes_[index].ids.size() > kLargestLeaf) Split(index);
}

void BoxTree::Split(std::size_t leaf) {
  Node& node = nodes_[leaf];
  std::vector<double> along(node.ids.size());
  for (std::size_t tried = 0; tried < width_; ++tried, node.axis = (node.axis + 1) % width_) {
    for (std::size_t i = 0; i < along.size(); ++i) along[i] = node.values[i * width_ + node.axis];
    std::ranges::sort(along);
    if (along.front() == along.back()) continue;
    node.cut = std::max(along[along.size() / 2], *std::ranges::upper_bound(along, along.front()));
    node.first_child = nodes_.size();
    const std::vector<std::uint32_t> ids = std::exchange(node.ids, {});
    const std::vector<double> values = std::exchange(node.values, {});
    const std::size_t next_axis = node.axis + 1;
    AddLeaf(next_axis);
    AddLeaf(next_axis);
    for (std::size_t i = 0; i < ids.size(); ++i)
      Put(ChildFor(leaf, &values[i * width_]), ids[i], &values[i * width_]);
    return;
  }
}

void BoxTree::Erase(std::uint32_t id, const double* at) {
  std::size_t index = 0;
  while (nodes_[index].first_child != 0) index = ChildFor(index, at);
  Node& leaf = nodes_[index];
  const auto place = static_cast<std::size_t>(std::ranges::find(leaf.ids, id) - leaf.ids.begin());
  const std::size_t last = leaf.ids.size() - 1;
  leaf.ids[place] = leaf.ids[last];
  for (std::size_t i = 0; i < width_; ++i)
    leaf.values[place * width_ + i] = leaf.values[last * width_ + i];
  leaf.ids.pop_back();
  leaf.values.resize(last * width_);
}

void BoxTree::FindNearest(const double* at, std::span<Neighbour> nearest) const {
  std::ranges::fill(nearest, Neighbour{INFINITY, UINT32_MAX});
  const auto admits = [&](const double* low, const double* high) {
    double squares = 0;
    for (std::size_t i = 0; i < width_; ++i) {
      const double gap = std::max(std::max(low[i] - at[i], at[i] - high[i]), 0.0);
      squares += gap * gap;
    }
    return squares <= nearest.back().squared_distance;
  };
  Search(at, admits, [&](std::uint32_t id, const double* other) {
    Neighbour found{0, id};
    for (std::size_t i = 0; i < width_; ++i)
      found.squared_distance += (other[i] - at[i]) * (other[i] - at[i]);
    for (Neighbour& known : nearest) {
      if (found < known) std::swap(found, known);
    }
    return false;
  });
}

}  // namespace saltus::internal
