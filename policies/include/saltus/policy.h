#ifndef SALTUS_POLICY_H_
#define SALTUS_POLICY_H_

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>

#include "saltus/api.h"
#include "saltus/environment.h"
#include "saltus/evaluations.h"
#include "saltus/layout.h"
#include "saltus/view.h"

namespace saltus {
namespace internal {
struct PolicyState;
}  // namespace internal

// A trained network, with its observation normaliser. It gives the very actions that it gave in
// training. Use a policy from one thread at a time; copies are independent, and each
// begins with the memory that the original had.
class SALTUS_API Policy {
 public:
  // From a file that Save or a run wrote, or from a run folder.
  static Policy Load(const std::filesystem::path& path);
  // One member of the front or the archive in a run folder, by its row from 0.
  static Policy LoadMember(const std::filesystem::path& folder, std::size_t member);

  Policy(const Policy& other);
  Policy& operator=(const Policy& other);
  ~Policy();

  // Call it at the start of each episode. A recurrent network then forgets the last one.
  void Reset();

  // Refuses a wrong size, and an observation that is not finite.
  void Act(View<const float> observation, View<float> action);

  // The policy in a row of the front or the archive of the run that trained this one.
  Policy MemberPolicy(const Evaluations& members, std::size_t member) const;

  // Writes a safetensors file, atomically.
  void Save(const std::filesystem::path& path) const;

  std::size_t observations() const;
  const ActionSpace& actions() const;
  const Layout& layout() const;
  std::span<const float> weights() const;

 private:
  friend struct internal::PolicyState;
  explicit Policy(std::unique_ptr<internal::PolicyState> state);

  std::unique_ptr<internal::PolicyState> state_;
};

}  // namespace saltus

#endif  // SALTUS_POLICY_H_
