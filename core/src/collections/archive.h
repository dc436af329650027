#ifndef SALTUS_CORE_SRC_COLLECTIONS_ARCHIVE_H_
#define SALTUS_CORE_SRC_COLLECTIONS_ARCHIVE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "core/src/collections/cells.h"
#include "core/src/collections/collection.h"

namespace saltus::internal {

// The best point of each filled cell, in the order of the cells. Of equal ones it keeps the first.
// As Elites, the members are in the order in which their cells were filled.
class Archive final : public Collection {
 public:
  Archive(const pb::Config& config, const Space& space, bool in_double);

  Admission Admit(std::span<const double> outputs) override;
  void Describe(Report& report, bool exact) override;
  std::vector<double> reference() const override;

  std::size_t size() const override { return members_.size(); }
  std::vector<const Member*> Members() const override;
  const Member& best() const override { return members_[best_]; }

 private:
  void Clear() override;
  std::vector<const Member*> MembersToSave() const override;
  // Of a member with this merit, to the score.
  double LeadOf(double merit) const { return std::max(merit - figures_[0], 0.0); }

  // The merit from which the score is measured: the config's, or the lowest of any member so far.
  double& floor() { return figures_[0]; }
  double& score() { return figures_[1]; }

  Cells cells_;
  bool floor_is_given_;
  std::vector<std::uint32_t> elite_of_cell_;
  std::size_t best_ = 0;
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_COLLECTIONS_ARCHIVE_H_
