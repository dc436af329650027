#include "run/src/journal/journal.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "base/src/bytes.h"
#include "core/src/weights/point.h"
#include "proto/src/strategy_rules.h"

namespace saltus::internal {
namespace {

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
          {record.constrained().begin(), record.constrained().end()},
          OutputsIn(record.extra())};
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
  bool reuse = noise_free && !SamplingOf(launch.config()).noisy;
  space.ForEachAxis(
      [&](std::size_t /*coordinate*/, const Axis& axis) { reuse &= axis.range().integer; });
  if (reuse) equal_points_.emplace();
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
  if (static_cast<std::size_t>(record.point_size()) != space_.layout().size() ||
      !IsCount(record.member()) || !IsCount(record.generation()))
    return false;
  for (std::size_t i = 0; i < space_.positions().size(); ++i) {
    const pb::VariableConfig& variable = launch_.config().variable(static_cast<int>(i));
    const double value = record.point(static_cast<int>(space_.positions()[i]));
    if (!variable.choice().empty() && !BrokenStartRule(RangeOf(variable), value).empty())
      return false;
  }
  return true;
}

void Journal::Remember(const pb::JournalRecord& record) {
  if (equal_points_)
    equal_points_->Remember({record.point().begin(), record.point().end()}, TrialIn(record));
}

void Journal::AddToHistory(const pb::JournalRecord& record) {
  history_->Add({record.generation(), record.member(), record.seconds()},
                {record.point().data(), space_.layout().size()}, TrialIn(record));
}

void Journal::Open(std::int64_t generation, bool in_double) {
  in_double_ = in_double;
  const std::filesystem::path folder = launch_.folder();
  std::string ahead;  // What the search may yet need.
  std::int64_t replayed = 0;
  if (launch_.team.leads()) {
    file_.emplace(folder / kJournalFile, checksum_, [&](const pb::JournalRecord& record) {
      if (!IsOfThisSearch(record)) return;
      AddToHistory(record);
      const bool due = record.generation() > generation;
      replayed += due ? 1 : 0;
      if (due || equal_points_) AppendArray(ahead, record.SerializeAsString());
    });
    history_->Sort();
    if (replayed > 0)
      launch_.Notify(fmt::format("replaying {} evaluations from the journal", replayed));
    if (file_->damaged_lines() > 0) {
      launch_.Notify(
          fmt::format("{}: damaged lines were passed over ({}), and what they held is evaluated "
                      "again if it is needed",
                      (folder / kJournalFile).string(), file_->damaged_lines()));
    }
  }
  ForEachRecord(launch_.team.ShareBytes(ahead).front(), [&](const pb::JournalRecord& record) {
    Remember(record);
    known_[{record.generation(), record.seed(), {record.point().begin(), record.point().end()}}] =
        TrialIn(record);
  });
}

void Journal::Collect() {
  const std::vector<std::string> sent = launch_.team.ShareBytes(std::exchange(unsent_, {}));
  for (const std::string& bytes : sent) {
    ForEachRecord(bytes, [&](const pb::JournalRecord& record) {
      Remember(record);
      if (file_ && &bytes != sent.data()) Write(record);
    });
  }
  if (!file_) return;
  history_->Sort();
  history_->Write();
}

std::vector<double> Journal::PointOf(const Candidates& candidates, std::size_t member) const {
  Point point(candidates.dimension(), in_double_);
  candidates.Sample(member, point.writable());
  std::vector<double> values(candidates.dimension());
  CopyValues(point.values(), std::span(values));
  return values;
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
  record.mutable_point()->Add(point.begin(), point.end());
  const Trial trial = outcomes.trial(evaluation.row);
  record.set_fitness(trial.fitness);
  record.mutable_constrained()->Add(trial.others.begin(), trial.others.end());
  Store(trial.extras, *record.mutable_extra());
  record.set_seconds(std::round(seconds * 1e6) / 1e6);
  if (outcomes.failed(evaluation.row)) record.set_cause(CauseOfFailure(output_names_, trial));
  Remember(record);
  const std::lock_guard lock(mutex_);
  if (file_) Write(record);
  if (!file_ || (equal_points_ && !launch_.team.alone()))
    AppendArray(unsent_, record.SerializeAsString());
}

void Journal::Write(const pb::JournalRecord& record) {
  file_->Append(record);
  AddToHistory(record);
  history_->Write();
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
