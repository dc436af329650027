#include "core/src/collections/cells.h"

#include <algorithm>
#include <array>

#include "core/src/noise/stream.h"
#include "proto/src/output_values.h"

namespace saltus::internal {

std::size_t CellAlong(const pb::DescriptorConfig& axis, std::size_t cells, double value) {
  const double distance = std::clamp(value, axis.lower(), axis.upper()) - axis.lower();
  // Multiplying first puts a whole number on the edge of a cell into the cell that it begins.
  const double index = distance * static_cast<double>(cells) / (axis.upper() - axis.lower());
  return std::min(static_cast<std::size_t>(index), cells - 1);
}

Cells::Cells(const pb::Config& config)
    : config_(config),
      count_(static_cast<std::size_t>(CellCount(config))),
      sites_(config.descriptor_size()),
      shares_(config.descriptor_size()) {
  for (std::uint32_t site = 0; site < config.voronoi_cells(); ++site) {
    for (std::uint32_t i = 0; i < shares_.size(); ++i)
      shares_[i] = Stream{0, Purpose::kSites, 0, site}.Uniform(i);
    sites_.Insert(site, shares_.data());
  }
}

Cells::Place Cells::Find(std::span<const double> descriptors) {
  Place place;
  for (std::size_t i = 0; i < descriptors.size(); ++i) {
    const pb::DescriptorConfig& axis = config_.descriptor(static_cast<int>(i));
    const double inside = std::clamp(descriptors[i], axis.lower(), axis.upper());
    place.out_of_range |= inside != descriptors[i];
    if (config_.has_voronoi_cells()) {
      shares_[i] = (inside - axis.lower()) / (axis.upper() - axis.lower());
    } else {
      place.cell = place.cell * axis.cells() + CellAlong(axis, axis.cells(), inside);
    }
  }
  if (!config_.has_voronoi_cells()) return place;
  std::array<BoxTree::Neighbour, 1> nearest{};
  sites_.FindNearest(shares_.data(), nearest);
  return {nearest[0].id, place.out_of_range};
}

}  // namespace saltus::internal
