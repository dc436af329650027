#include "run/src/journal/journal.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/src/bytes.h"
#include "base/src/records.h"
#include "core/src/weights/point.h"
#include "proto/src/strategy_rules.h"

namespace saltus::internal {
namespace {

constexpr std::size_t kLongestJournalPoint = 10000;

void ForEachRecord(std::string_view bytes, FunctionRef<void(const pb::JournalRecord&)> take) {
  pb::JournalRecord record;
  for (ByteReader reader(bytes); !reader.empty();) {
    CHECK(record.ParseFromString(reader.TakeArray<std::string>()));
    take(record);
  }
}

Trial TrialIn(const pb::JournalRecord& record) {
  return {record.fitness(),
          record.cause(),
          {record.other_outputs().begin(), record.other_outputs().end()},
          OutputsIn(record.extra())};
}

std::vector<double> PointIn(const pb::JournalRecord& record) {
  if (record.has_point_checksum()) return {static_cast<double>(record.point_checksum())};
  return {record.point().begin(), record.point().end()};
}

}  // namespace

Journal::Journal(const Launch& launch, const Space& space, std::uint32_t checksum, bool noise_free,
                 History* history)
    : launch_(launch),
      space_(space),
      output_names_(OutputNames(launch.config())),
      checksum_(checksum),
      history_(history) {
  if (launch.team.leads() && launch.options.resume) RequireJournalOf(launch.folder(), checksum);
  bool reuse = noise_free && HoldsPoints(space.layout()) && !SamplingOf(launch.config()).noisy;
  space.ForEachAxis(
      [&](std::size_t /*coordinate*/, const Axis& axis) { reuse &= axis.range().integer; });
  if (reuse) equal_points_.emplace();
}

bool Journal::HoldsPoints(const Layout& layout) { return layout.size() <= kLongestJournalPoint; }

void Journal::RequireFits(const Settings& settings, const Layout& layout) {
  if (!settings.message.journal() || HoldsPoints(layout) || settings.message.asynchronous()) return;
  settings.Reject(
      "journal", "true",
      fmt::format(
          "takes points of at most {} values, not {}; lower checkpoint.every_seconds instead",
          kLongestJournalPoint, layout.size()));
}

bool Journal::IsOfThisSearch(const pb::JournalRecord& record) const {
  if (!IsCount(record.member()) || !IsCount(record.generation())) return false;
  if (!HoldsPoints(space_.layout())) return record.has_point_checksum();
  if (static_cast<std::size_t>(record.point_size()) != space_.layout().size()) return false;
  for (std::size_t i = 0; i < space_.positions().size(); ++i) {
    const pb::VariableConfig& variable = launch_.config().variable(static_cast<int>(i));
    const double value = record.point(static_cast<int>(space_.positions()[i]));
    if (!variable.choice().empty() && !BrokenStartRule(RangeOf(variable), value).empty())
      return false;
  }
  return true;
}

void Journal::Remember(const pb::JournalRecord& record) {
  if (equal_points_) equal_points_->Remember(PointIn(record), TrialIn(record));
}

void Journal::AddToHistory(const pb::JournalRecord& record) {
  if (history_ == nullptr) return;
  history_->Add({record.generation(), record.member(), record.seconds()},
                {record.point().data(), space_.layout().size()}, TrialIn(record));
}

// Appends what the search may yet need to `ahead`.
void Journal::ReadFile(std::int64_t generation, std::int64_t arrivals, std::string& ahead) {
  const std::filesystem::path path = launch_.folder() / kJournalFile;
  const bool asynchronous = launch_.config().asynchronous();
  std::int64_t replayed = 0;
  file_.emplace(path, checksum_, [&](const pb::JournalRecord& record) {
    bool due = false;
    if (record.has_arrival()) {
      const Arrival& arrival = record.arrival();
      due = arrival.number() >= arrivals &&
            std::ranges::all_of(std::array{arrival.number(), arrival.of_generation(),
                                           arrival.of_member(), arrival.issued()},
                                IsCount);
      if (!due) return;
    } else if (IsOfThisSearch(record)) {
      AddToHistory(record);
      due = record.generation() > generation;
    } else {
      return;
    }
    replayed += due && record.has_arrival() == asynchronous ? 1 : 0;
    if (due || equal_points_) AppendArray(ahead, record.SerializeAsString());
  });
  if (history_ != nullptr) history_->Sort();
  if (replayed > 0) {
    launch_.Notify(fmt::format("replaying {} {} from the journal", replayed,
                               asynchronous ? "arrivals" : "evaluations"));
  }
  if (file_->damaged_lines() > 0) {
    launch_.Notify(
        fmt::format("{}: damaged lines were passed over ({}), and what they held is evaluated "
                    "again if it is needed",
                    path.string(), file_->damaged_lines()));
  }
}

void Journal::Open(std::int64_t generation, bool in_double, std::int64_t arrivals) {
  in_double_ = in_double;
  std::string ahead;
  if (launch_.team.leads()) ReadFile(generation, arrivals, ahead);
  ForEachRecord(launch_.team.ShareBytes(ahead).front(), [&](const pb::JournalRecord& record) {
    if (record.has_arrival()) {
      if (ArrivalFrom(record.arrival().number()) == nullptr) arrivals_.push_back(record.arrival());
      return;
    }
    Remember(record);
    known_[{record.generation(), record.seed(), PointIn(record)}] = TrialIn(record);
    known_tickets_.insert({record.generation() - 1, record.member()});
  });
}

void Journal::Collect() {
  const std::vector<std::string> news = launch_.team.ShareBytes(TakeNews());
  for (std::size_t rank = 0; rank < news.size(); ++rank) HearNews(rank, news[rank]);
  if (history_ == nullptr) return;
  history_->Sort();
  history_->Write();
}

std::string Journal::TakeNews() {
  const std::lock_guard lock(mutex_);
  std::string news;
  AppendArray(news, std::exchange(unsent_, {}));
  AppendArray(news, std::exchange(unshared_, {}));
  return news;
}

void Journal::HearNews(std::size_t rank, std::string_view news) {
  if (rank == launch_.team.rank()) return;
  ByteReader reader(news);
  if (const auto unsent = reader.TakeArray<std::string>(); file_) Receive(unsent);
  ForEachRecord(reader.TakeArray<std::string>(),
                [&](const pb::JournalRecord& record) { Remember(record); });
}

void Journal::Receive(std::string_view records) {
  if (records.empty()) return;
  ForEachRecord(records, [&](const pb::JournalRecord& record) { Write(record); });
  Sync();
}

void Journal::Sync() {
  if (file_) file_->Sync();
}

const Journal::Arrival* Journal::ArrivalFrom(std::int64_t number) const {
  const auto found = std::ranges::lower_bound(arrivals_, number, {}, &Arrival::number);
  return found != arrivals_.end() ? &*found : nullptr;
}

bool Journal::HasFrom(Ticket ticket) const {
  const auto found = known_tickets_.lower_bound(ticket);
  return found != known_tickets_.end() && found->generation == ticket.generation;
}

bool Journal::Contradicts(const Candidates& candidates) const {
  return known_tickets_.contains(candidates.TicketOf(0)) &&
         !known_.contains(
             {candidates.generation() + 1, candidates.Seed(0, 0), PointOf(candidates, 0)});
}

void Journal::AddArrival(std::int64_t number, Ticket ticket, std::int64_t issued) {
  if (!file_) return;
  pb::JournalRecord record;
  if (checksum_ != 0) record.set_data_checksum(checksum_);
  Arrival& arrival = *record.mutable_arrival();
  arrival.set_number(number);
  arrival.set_of_generation(ticket.generation + 1);
  arrival.set_of_member(ticket.member);
  arrival.set_issued(issued);
  const std::lock_guard lock(mutex_);
  file_->Append(record);
}

std::vector<double> Journal::PointOf(const Candidates& candidates, std::size_t member) const {
  Point point(candidates.dimension(), in_double_);
  candidates.Sample(member, point.writable());
  std::vector<double> values(candidates.dimension());
  CopyValues(point.values(), std::span(values));
  if (HoldsPoints(space_.layout())) return values;
  return {static_cast<double>(Crc32(0, BytesOf(point.values())))};
}

bool Journal::Find(const Candidates& candidates, const Evaluation& evaluation,
                   Outcomes& outcomes) const {
  if (known_.empty()) return false;
  const auto found = known_.find({candidates.generation() + 1,
                                  candidates.Seed(evaluation.member, evaluation.repeat),
                                  PointOf(candidates, evaluation.member)});
  if (found != known_.end()) outcomes.Set(evaluation.row, found->second);
  return found != known_.end();
}

void Journal::Add(const Candidates& candidates, const Evaluation& evaluation,
                  const Outcomes& outcomes, double seconds) {
  const std::vector<double> point = PointOf(candidates, evaluation.member);
  pb::JournalRecord record;
  record.set_generation(candidates.generation() + 1);
  if (checksum_ != 0) record.set_data_checksum(checksum_);
  record.set_member(candidates.TicketOf(evaluation.member).member);
  record.set_seed(candidates.Seed(evaluation.member, evaluation.repeat));
  if (HoldsPoints(space_.layout())) {
    record.mutable_point()->Add(point.begin(), point.end());
  } else {
    record.set_point_checksum(static_cast<std::uint32_t>(point[0]));
  }
  const Trial trial = outcomes.trial(evaluation.row);
  record.set_fitness(trial.fitness);
  record.mutable_other_outputs()->Add(trial.others.begin(), trial.others.end());
  Store(trial.extras, *record.mutable_extra());
  record.set_seconds(std::round(seconds * 1e6) / 1e6);
  if (outcomes.failed(evaluation.row)) record.set_cause(CauseOfFailure(output_names_, trial));
  Remember(record);
  std::string bytes;
  if (!launch_.team.alone()) AppendArray(bytes, record.SerializeAsString());
  if (file_) {
    Write(record);
    Sync();  // Without the lock, so that threads share a wait for the disk.
  } else if (relay_) {
    relay_(bytes);
  }
  const std::lock_guard lock(mutex_);
  if (!file_ && !relay_) unsent_ += bytes;
  if (equal_points_) unshared_ += bytes;
}

void Journal::Write(const pb::JournalRecord& record) {
  const std::lock_guard lock(mutex_);
  file_->Append(record);
  AddToHistory(record);
  if (history_ != nullptr) history_->Write();
}

void Journal::ReuseOr(const Candidates& candidates, const Evaluation& evaluation,
                      Outcomes& outcomes, FunctionRef<void()> pay) {
  const std::optional<Trial> earlier =
      equal_points_->FindOr(PointOf(candidates, evaluation.member), pay);
  if (!earlier) return;
  outcomes.Set(evaluation.row, *earlier);
  Add(candidates, evaluation, outcomes, 0);
}

}  // namespace saltus::internal
