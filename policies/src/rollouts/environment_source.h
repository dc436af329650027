#ifndef SALTUS_POLICIES_SRC_ROLLOUTS_ENVIRONMENT_SOURCE_H_
#define SALTUS_POLICIES_SRC_ROLLOUTS_ENVIRONMENT_SOURCE_H_

#include <exception>
#include <memory>
#include <mutex>

#include "base/src/simd.h"
#include "saltus/environment.h"

namespace saltus::internal {

// What a worker steps: a user's BatchEnvironment, or plain Environments in lockstep.
class Simulator {
 public:
  virtual ~Simulator() = default;

  virtual void Reset(std::span<const std::uint64_t> seeds, Mode mode, const Batch& batch) = 0;
  virtual void Step(const Batch& batch) = 0;
  virtual Outputs OutputsOf(std::size_t slot) const = 0;

  // What the slot's own environment threw since the last Reset. Its episode has then failed, and
  // the others go on, so that which exception wins does not depend on the vector width.
  virtual std::exception_ptr ErrorOf(std::size_t /*slot*/) const { return nullptr; }
};

// Makes simulators from either kind of factory, and checks that all instances agree.
class EnvironmentSource {
 public:
  explicit EnvironmentSource(EnvironmentFactory factory);
  explicit EnvironmentSource(BatchEnvironmentFactory factory);

  const EnvironmentSpec& spec() const { return spec_; }
  bool batched() const { return static_cast<bool>(batch_.factory); }
  // Whether each worker plays a single episode, which then takes most of its time.
  bool one_at_a_time() const { return spec().slow && !batched(); }
  std::size_t lanes() const { return one_at_a_time() ? NarrowLanes() : SimdLanes(); }

  // Both are thread-safe. A simulator must not outlive its source.
  std::unique_ptr<Simulator> MakeSimulator();
  std::unique_ptr<Environment> MakePlain();

 private:
  template <class Kind>
  struct Maker {
    std::function<std::unique_ptr<Kind>()> factory;
    std::unique_ptr<Kind> first;  // Made to read the spec, and then handed out.
  };

  template <class Kind>
  void ReadSpec(Maker<Kind>& maker);
  template <class Kind>
  std::unique_ptr<Kind> Make(Maker<Kind>& maker);

  std::mutex mutex_;
  Maker<Environment> plain_;
  Maker<BatchEnvironment> batch_;
  EnvironmentSpec spec_;
};

}  // namespace saltus::internal

#endif  // SALTUS_POLICIES_SRC_ROLLOUTS_ENVIRONMENT_SOURCE_H_
