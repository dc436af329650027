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
      !IsCount(record.member()) || (record.generation() != -1 && !IsCount(record.generation())))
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
  reuses_ = true;
  search_.space().ForEachAxis(
      [&](std::size_t /*coordinate*/, const Axis& axis) { reuses_ &= axis.range().integer; });
}

bool Journal::HasEvaluations() const {
  bool any = false;
  ReadJournal(folder_ / kJournalFile, search_.data_checksum(),
              [&](const pb::JournalRecord& /*record*/) { any = true; });
  return any;
}

void Journal::Remember(const pb::JournalRecord& record) {
  if (reuses_ && std::isfinite(record.fitness()))
    succeeded_.try_emplace({record.point().begin(), record.point().end()}, record.fitness());
}

std::optional<double> Journal::Claim(const std::vector<double>& point) {
  std::unique_lock lock(mutex_);
  landed_.wait(lock, [&] { return !in_flight_.contains(point); });
  if (const auto found = succeeded_.find(point); found != succeeded_.end()) return found->second;
  in_flight_.insert(point);
  return std::nullopt;
}

void Journal::Release(const std::vector<double>& point) {
  const std::lock_guard lock(mutex_);
  in_flight_.erase(point);
  landed_.notify_all();
}

void Journal::Open() {
  std::string ahead;  // What the search has yet to score.
  if (search_.team().leads()) {
    table_.emplace(folder_ / kEvaluationsFile, search_.config(), search_.space());
    file_.emplace(folder_ / kJournalFile, search_.data_checksum(),
                  [&](const pb::JournalRecord& record) {
                    if (!IsOfThisSearch(record)) return;
                    table_->Add(record);
                    if (reuses_ || record.generation() >= search_.TicketOf(0).generation)
                      AppendArray(ahead, record.SerializeAsString());
                  });
    table_->Flush(true);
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
  if (!file_) return;
  for (const std::string& bytes : sent)
    ForEachRecord(bytes, [&](const pb::JournalRecord& record) { Write(record); });
  table_->Flush(true);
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
  if (known_.empty()) return std::nullopt;
  const auto found = known_.find({ticket.generation, seed, PointOf(ticket)});
  return found == known_.end() ? std::nullopt : std::optional(found->second);
}

void Journal::Add(Ticket ticket, std::uint64_t seed, const Trial& trial, double seconds) {
  pb::JournalRecord record;
  record.set_generation(ticket.generation);
  record.set_member(ticket.member);
  record.set_seed(seed);
  const std::vector<double> point = PointOf(ticket);
  record.mutable_point()->Add(point.begin(), point.end());
  record.set_fitness(trial.fitness);
  record.set_seconds(std::round(seconds * 1e6) / 1e6);
  if (!std::isfinite(trial.fitness))
    record.set_cause(trial.cause.empty() ? fmt::format("the objective gave {}", trial.fitness)
                                         : trial.cause);
  const std::lock_guard lock(mutex_);
  Remember(record);
  if (file_) return Write(record);
  AppendArray(unsent_, record.SerializeAsString());
}

void Journal::Write(const pb::JournalRecord& record) {
  file_->Append(record);
  table_->Add(record);
  table_->Flush(false);
}

double Journal::Score(const Context& context, FunctionRef<std::optional<Trial>()> evaluate) {
  if (const std::optional<double> fitness = Find(context.ticket, context.seed)) return *fitness;
  const std::vector<double> point = PointOf(context.ticket);
  if (const std::optional<double> fitness = reuses_ ? Claim(point) : std::nullopt) {
    Add(context.ticket, context.seed, {*fitness}, 0);
    return *fitness;
  }
  const auto release = [&](Journal* journal) { journal->Release(point); };
  const std::unique_ptr<Journal, decltype(release)> claim(this, release);
  const auto start = std::chrono::steady_clock::now();
  const std::optional<Trial> trial = evaluate();
  if (!trial) return kNoValue;
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  Add(context.ticket, context.seed, *trial, took.count());
  return trial->fitness;
}

}  // namespace saltus::internal
