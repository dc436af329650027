#include "core/src/collections/archive.h"

#include <algorithm>
#include <cmath>

#include "core/src/noise/philox.h"
#include "proto/src/strategy_rules.h"

namespace saltus::internal {

constexpr std::uint32_t kEmptyCell = UINT32_MAX;

Archive::Archive(const pb::Config& config, const Space& space, bool in_double)
    : Collection(config, space, in_double),
      cells_(config),
      floor_is_given_(SamplingOf(config).worst_fitness.has_value()),
      elite_of_cell_(cells_.count(), kEmptyCell) {
  figures_ = {sign_ * SamplingOf(config).worst_fitness.value_or(kNoValue), 0};
}

void Archive::Clear() {
  std::ranges::fill(elite_of_cell_, kEmptyCell);
  best_ = 0;
}

Collection::Admission Archive::Admit(std::span<const double> outputs) {
  const Cells::Place place = cells_.Find(outputs.last(config_.descriptor_size()));
  const double merit = sign_ * outputs[0];
  std::uint32_t& elite = elite_of_cell_[place.cell];
  if (elite == kEmptyCell) {
    if (!floor_is_given_ && !(merit >= floor())) {
      if (size() > 0) score() += static_cast<double>(size()) * (floor() - merit);
      floor() = merit;
    }
    elite = Low(size());
    score() += LeadOf(merit);
  } else if (merit > MeritOf(elite)) {
    score() += LeadOf(merit) - LeadOf(MeritOf(elite));
  } else {
    return {nullptr, elite, place.out_of_range};
  }
  Member& member = Seat(elite, outputs);
  member.cell = place.cell;
  // A tie goes to the lower cell, which a checkpoint tells too.
  if (merit > MeritOf(best_) || (merit == MeritOf(best_) && member.cell < best().cell))
    best_ = elite;
  return {&member, elite, place.out_of_range};
}

void Archive::Describe(Report& report, bool /*exact*/) {
  report.member_count = static_cast<std::int64_t>(size());
  report.coverage = static_cast<double>(size()) / static_cast<double>(cells_.count());
  report.score = std::isfinite(score()) ? score() : kNoValue;
}

std::vector<double> Archive::reference() const { return {sign_ * figures_[0]}; }

std::vector<const Member*> Archive::MembersToSave() const {
  std::vector<const Member*> members(size());
  std::ranges::transform(members_, members.begin(), [](const Member& member) { return &member; });
  return members;
}

std::vector<const Member*> Archive::Members() const {
  std::vector<const Member*> members = MembersToSave();
  std::ranges::sort(members, {}, &Member::cell);
  return members;
}

}  // namespace saltus::internal
