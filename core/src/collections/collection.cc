#include "core/src/collections/collection.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/src/collections/archive.h"
#include "core/src/collections/front.h"
#include "core/src/ranking/table.h"

namespace saltus::internal {

constexpr std::string_view kMembersSection = "members";

Trial Member::trial() const {
  Trial whole = Trial::Of(outputs);
  whole.extras = extras;
  return whole;
}

Collection::Collection(const pb::Config& config, const Space& space, bool in_double)
    : config_(config), sign_(GoalSign(config)), space_(space), in_double_(in_double) {}

std::unique_ptr<Collection> Collection::Make(const pb::Config& config, const Space& space,
                                             bool in_double) {
  if (HasFront(config)) return std::make_unique<Front>(config, space, in_double);
  if (HasArchive(config)) return std::make_unique<Archive>(config, space, in_double);
  return nullptr;
}

double Collection::Bytes(const pb::Config& config, std::size_t dimension) {
  if (!Collects(config)) return 0;
  const double cells = HasArchive(config) ? CellCount(config) : 0;
  double members =
      HasArchive(config) ? cells : static_cast<double>(config.max_front() + config.population());
  const pb::StopConfig& stop = config.stop();
  if (stop.has_evaluations()) members = std::min(members, static_cast<double>(stop.evaluations()));
  if (stop.has_generations()) {
    members = std::min(members, static_cast<double>(stop.generations()) *
                                    static_cast<double>(config.population()));
  }
  // A result and a file each take a copy of the points.
  constexpr double kCopies = 3;
  constexpr double kBytesBesideThePoint = 500;
  const double for_cell = config.has_voronoi_cells() ? 24.0 * config.descriptor_size() : 0;
  return cells * (sizeof(std::uint32_t) + for_cell) +
         members *
             (kBytesBesideThePoint + kCopies * sizeof(double) * static_cast<double>(dimension));
}

Member& Collection::Seat(std::size_t index, std::span<const double> outputs) {
  if (index == members_.size())
    members_.emplace_back().point = {space_.layout().size(), in_double_};
  members_[index].outputs.assign(outputs.begin(), outputs.end());
  return members_[index];
}

Evaluations Collection::ToEvaluations(bool with_points) const {
  EvaluationTable table(config_, space_, with_points);
  const std::vector<const Member*> members = Members();
  table.Reserve(members.size());
  std::vector<double> point(table.rows().names.size());
  for (const Member* member : members) {
    if (with_points) CopyValues(member->point.values(), std::span(point));
    table.Add({member->ticket.generation + 1, std::ssize(table.rows())}, point, member->trial());
  }
  Evaluations rows = std::move(table).Take();
  for (const Member* member : members) {
    if (HasArchive(config_)) rows.cells.push_back(static_cast<std::int64_t>(member->cell));
    rows.contexts.insert(rows.contexts.end(), member->context.begin(), member->context.end());
  }
  return rows;
}

void Collection::Save(CheckpointWriter& checkpoint) const {
  checkpoint.BeginSection(kMembersSection);
  checkpoint.WriteCounts({static_cast<std::int64_t>(size())});
  pb::Record record;
  for (const Member* member : MembersToSave()) {
    pb::MemberRecord& stored = *record.mutable_member();
    stored.Clear();
    stored.set_generation(member->ticket.generation);
    stored.set_member(member->ticket.member);
    stored.mutable_output()->Add(member->outputs.begin(), member->outputs.end());
    Store(member->extras, *stored.mutable_extra());
    stored.mutable_context()->Add(member->context.begin(), member->context.end());
    checkpoint.Write(record);
    checkpoint.WriteArray(BytesOf(member->point.values()));
  }
  checkpoint.WriteArray(std::span(figures_));
}

void Collection::Load(CheckpointReader& checkpoint, bool in_double) {
  in_double_ = in_double;
  members_.clear();
  Clear();
  checkpoint.EnterSection(kMembersSection);
  const std::size_t outputs = OutputNames(config_).size();
  const auto finite = [](double value) { return std::isfinite(value); };
  const std::int64_t count = checkpoint.ReadCounts<1>()[0];
  for (std::int64_t i = 0; i < count; ++i) {
    const pb::MemberRecord stored = checkpoint.Read(pb::Record::kMember).member();
    const std::vector<double> values(stored.output().begin(), stored.output().end());
    checkpoint.Require(values.size() == outputs && std::ranges::all_of(values, finite) &&
                           std::ranges::all_of(stored.context(), finite) &&
                           stored.generation() >= -1 && IsCount(stored.generation() + 1) &&
                           (i == 0 || std::ssize(members_[0].context) == stored.context_size()),
                       "a member");
    Member* const member = Admit(values).member;
    checkpoint.Require(member != nullptr && std::cmp_equal(size(), i + 1), "a member");
    member->ticket = {stored.generation(), stored.member()};
    member->extras = OutputsIn(stored.extra());
    member->context.assign(stored.context().begin(), stored.context().end());
    std::visit([&](auto values) { checkpoint.ReadArray(values); }, member->point.writable());
    checkpoint.Require(space_.Holds(member->point.values()), "a member's point");
  }
  checkpoint.ReadArray(std::span(figures_));
}

}  // namespace saltus::internal
