#include "core/src/journal/journal.h"

#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <utility>

#include "base/src/bytes.h"

namespace saltus::internal {
namespace {

void ForEachRecord(std::string_view bytes, FunctionRef<void(const pb::JournalRecord&)> take) {
  pb::JournalRecord record;
  for (ByteReader reader(bytes); !reader.empty();) {
    CHECK(record.ParseFromString(reader.TakeArray<std::string>()));
    take(record);
  }
}

}  // namespace

Journal::Journal(const Search& search, std::filesystem::path folder,
                 std::function<void(const std::string&)> notify)
    : search_(search), folder_(std::move(folder)), notify_(std::move(notify)) {
  RequireFits(search.settings(), search.layout());
}

void Journal::RequireFits(const Settings& settings, const Layout& layout) {
  constexpr std::size_t kLongestPoint = 10000;
  if (!settings.message.journal() || layout.size() <= kLongestPoint) return;
  settings.Reject(
      "journal", "true",
      fmt::format(
          "takes points of at most {} values, not {}; lower checkpoint.every_seconds instead",
          kLongestPoint, layout.size()));
}

bool Journal::IsOfThisSearch(const pb::JournalRecord& record) const {
  const Space& space = search_.space();
  if (static_cast<std::size_t>(record.point_size()) != space.layout().size() ||
      !IsCount(record.member()) || !IsCount(record.generation()))
    return false;
  for (std::size_t i = 0; i < space.positions().size(); ++i) {
    const pb::VariableConfig& variable = search_.config().variable(static_cast<int>(i));
    const double value = record.point(static_cast<int>(space.positions()[i]));
    if (!variable.choice().empty() && !BrokenStartRule(RangeOf(variable), value).empty())
      return false;
  }
  return true;
}

void Journal::ReuseEqualPoints() {
  bool discrete = true;
  search_.space().ForEachAxis(
      [&](std::size_t /*coordinate*/, const Axis& axis) { discrete &= axis.range().integer; });
  if (discrete) equal_points_.emplace();
}

bool Journal::HasEvaluations() const {
  return HoldsEvaluations(folder_ / kJournalFile, search_.data_checksum());
}

void Journal::Remember(const pb::JournalRecord& record) {
  if (equal_points_)
    equal_points_->Remember({record.point().begin(), record.point().end()}, record.fitness());
}

void Journal::Open() {
  std::string ahead;  // What the search may yet need.
  std::int64_t replayed = 0;
  if (search_.team().leads()) {
    table_.emplace(folder_ / kEvaluationsFile, search_.config(), search_.space());
    file_.emplace(folder_ / kJournalFile, search_.data_checksum(),
                  [&](const pb::JournalRecord& record) {
                    if (!IsOfThisSearch(record)) return;
                    table_->Add(record);
                    const bool due = record.generation() > search_.TicketOf(0).generation;
                    replayed += due ? 1 : 0;
                    if (due || equal_points_) AppendArray(ahead, record.SerializeAsString());
                  });
    table_->Flush(true);
    if (replayed > 0) notify_(fmt::format("replaying {} evaluations from the journal", replayed));
    if (file_->damaged_lines() > 0) {
      notify_(
          fmt::format("{}: damaged lines were passed over ({}), and what they held is evaluated "
                      "again if it is needed",
                      (folder_ / kJournalFile).string(), file_->damaged_lines()));
    }
  }
  ForEachRecord(search_.team().ShareBytes(ahead).front(), [&](const pb::JournalRecord& record) {
    Remember(record);
    known_[{record.generation(), record.seed(), {record.point().begin(), record.point().end()}}] =
        record.fitness();
  });
}

void Journal::Collect() {
  const std::vector<std::string> sent = search_.team().ShareBytes(std::exchange(unsent_, {}));
  for (const std::string& bytes : sent) {
    ForEachRecord(bytes, [&](const pb::JournalRecord& record) {
      Remember(record);
      if (file_ && &bytes != sent.data()) Write(record);
    });
  }
  if (table_) table_->Flush(true);
}

// In the precision that it is scored in.
std::vector<double> Journal::PointOf(Ticket ticket) const {
  Point point(search_.layout().size(), search_.started_in_double());
  const Values candidate = point.writable();
  search_.SampleMembers(ticket.member, {&candidate, 1});
  std::vector<double> values(search_.layout().size());
  CopyValues(point.values(), std::span(values));
  return values;
}

std::optional<double> Journal::Find(Ticket ticket, std::uint64_t seed) const {
  return known_.empty() ? std::nullopt : Find(ticket, seed, PointOf(ticket));
}

std::optional<double> Journal::Find(Ticket ticket, std::uint64_t seed,
                                    const std::vector<double>& point) const {
  const auto found = known_.find({ticket.generation + 1, seed, point});
  return found == known_.end() ? std::nullopt : std::optional(found->second);
}

void Journal::Add(Ticket ticket, std::uint64_t seed, const Trial& trial, double seconds) {
  Add(ticket, seed, PointOf(ticket), trial, seconds);
}

void Journal::Add(Ticket ticket, std::uint64_t seed, std::span<const double> point,
                  const Trial& trial, double seconds) {
  pb::JournalRecord record;
  record.set_generation(ticket.generation + 1);
  if (search_.data_checksum() != 0) record.set_data_checksum(search_.data_checksum());
  record.set_member(ticket.member);
  record.set_seed(seed);
  record.mutable_point()->Add(point.begin(), point.end());
  record.set_fitness(trial.fitness);
  record.set_seconds(std::round(seconds * 1e6) / 1e6);
  if (!std::isfinite(trial.fitness))
    record.set_cause(trial.cause.empty() ? fmt::format("the objective gave {}", trial.fitness)
                                         : trial.cause);
  Remember(record);
  const std::lock_guard lock(mutex_);
  if (file_) Write(record);
  if (!file_ || (equal_points_ && !search_.team().alone()))
    AppendArray(unsent_, record.SerializeAsString());
}

void Journal::Write(const pb::JournalRecord& record) {
  file_->Append(record);
  table_->Add(record);
  table_->Flush(false);
}

double Journal::Score(const Context& context, FunctionRef<std::optional<Trial>()> evaluate) {
  const std::vector<double> point = PointOf(context.ticket);
  if (const std::optional<double> fitness = Find(context.ticket, context.seed, point))
    return *fitness;
  double fitness = kNoValue;
  const auto pay = [&] {
    const auto start = std::chrono::steady_clock::now();
    const std::optional<Trial> trial = evaluate();
    if (!trial) return;
    const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
    Add(context.ticket, context.seed, point, *trial, took.count());
    fitness = trial->fitness;
  };
  if (!equal_points_) {
    pay();
  } else if (const std::optional<double> earlier = equal_points_->FindOr(point, pay)) {
    fitness = *earlier;
    Add(context.ticket, context.seed, point, {fitness}, 0);
  }
  return fitness;
}

}  // namespace saltus::internal
