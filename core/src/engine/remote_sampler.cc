#include "core/src/engine/remote_sampler.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/src/bytes.h"
#include "base/src/simd.h"
#include "core/src/strategies/saved_gaussian.h"

namespace saltus::internal {

std::string RemoteSampler::Outline(const pb::Config& config, const Space& space) {
  std::string outline;
  AppendArray(outline, config.SerializeAsString());
  Append(outline, space.layout().tensors().size());
  for (const Layout::Tensor& tensor : space.layout().tensors()) {
    AppendArray(outline, tensor.name);
    AppendArray(outline, tensor.shape);
  }
  AppendArray(outline, space.bounds().lower);
  AppendArray(outline, space.bounds().upper);
  AppendArray(outline, space.frozen_values());
  Append(outline, space.unit());
  return outline;
}

RemoteSampler::RemoteSampler(std::string_view outline) {
  ApplySimdCap();
  ByteReader reader(outline);
  CHECK(settings_.message.ParseFromString(reader.TakeArray<std::string>()));
  std::vector<TensorShape> tensors;
  for (auto count = reader.Take<std::size_t>(); count > 0; --count)
    tensors.push_back(
        {reader.TakeArray<std::string>(), reader.TakeArray<std::vector<std::int64_t>>()});
  Bounds bounds{reader.TakeArray<std::vector<double>>(), reader.TakeArray<std::vector<double>>()};
  space_ = std::make_unique<Space>(settings_, Layout(tensors), std::move(bounds));
  std::ranges::copy(reader.TakeArray<std::vector<double>>(), space_->frozen_values().begin());
  space_->SetUnit(reader.Take<double>());
}

std::unique_ptr<Distribution> RemoteSampler::Unpack(std::string_view packed) const {
  return std::make_unique<SavedGaussian>(settings_.message, *space_, packed);
}

}  // namespace saltus::internal
