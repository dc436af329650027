#ifndef SALTUS_CORE_SRC_ENGINE_REMOTE_SAMPLER_H_
#define SALTUS_CORE_SRC_ENGINE_REMOTE_SAMPLER_H_

#include <memory>
#include <string>
#include <string_view>

#include "core/src/strategies/strategy.h"

namespace saltus::internal {

// Samples a search's candidates in another process of the same program, so that only the
// distribution and tickets need to travel. Threads may share it.
class RemoteSampler {
 public:
  // What stays the same through a run.
  static std::string Outline(const pb::Config& config, const Space& space);
  explicit RemoteSampler(std::string_view outline);

  // From what Distribution::Pack gave. The sampler outlives it.
  std::unique_ptr<Distribution> Unpack(std::string_view packed) const;
  std::size_t dimension() const { return space_->layout().size(); }

 private:
  Settings settings_;
  std::unique_ptr<Space> space_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_ENGINE_REMOTE_SAMPLER_H_
