#include "core/src/engine/results.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "proto/src/validate.h"

namespace saltus::internal {
namespace {

constexpr std::string_view kResultsSection = "results";
constexpr double kOpenMark = std::numeric_limits<double>::infinity();
constexpr double kUsedMark = -kOpenMark;

bool IsWaiting(double value) { return !std::isinf(value); }

}  // namespace

Results::Results(std::size_t population, std::int64_t max_staleness, const OutcomeColumns& columns)
    : most_rows_(max_staleness + 1), width_(columns.outputs()) {
  Advance(population);
}

Results::State Results::StateOf(Ticket ticket) const {
  if (ticket.generation < oldest_) return State::kExpired;
  const double value = rows_[ticket.generation - oldest_][ticket.member * width_];
  if (IsWaiting(value)) return State::kWaiting;
  return value == kOpenMark ? State::kOpen : State::kUsed;
}

void Results::Put(Ticket ticket, std::span<const double> outputs) {
  double* kept = &rows_[ticket.generation - oldest_][ticket.member * width_];
  const auto or_nan = [](double value) { return std::isfinite(value) ? value : kNoValue; };
  *kept = or_nan(outputs[0]);
  if (width_ > 1) std::ranges::transform(outputs, kept, or_nan);
  ++waiting_;
}

void Results::Collect(std::vector<Scored>& tickets, Outcomes& outcomes) const {
  tickets.clear();
  outcomes.Resize(waiting_);
  Ticket ticket{oldest_, 0};
  for (const AlignedArray<double>& row : rows_) {
    for (const double* kept = row.begin(); kept != row.end(); ++ticket.member, kept += width_) {
      if (!IsWaiting(*kept)) continue;
      // A call to copy so few values would cost a tiny problem some percent.
      const std::span<double> outputs = outcomes.outputs(tickets.size());
      outputs[0] = *kept;
      if (width_ > 1) std::copy_n(kept, width_, outputs.begin());
      tickets.push_back({ticket});
    }
    ticket = {ticket.generation + 1, 0};
  }
}

void Results::Advance(std::size_t population) {
  AlignedArray<double> next;
  if (rows_.size() == most_rows_) {
    next = std::move(rows_.front());
    rows_.pop_front();
    ++oldest_;
  }
  if (next.size() != population * width_) next = AlignedArray<double>(population * width_);
  for (AlignedArray<double>& row : rows_)
    std::replace_if(row.begin(), row.end(), IsWaiting, kUsedMark);
  std::fill(next.begin(), next.end(), kOpenMark);
  rows_.push_back(std::move(next));
  waiting_ = 0;
}

void Results::Reopen(std::size_t population) {
  AlignedArray<double>& row = rows_.back();
  if (row.size() != population * width_) row = AlignedArray<double>(population * width_);
  std::fill(row.begin(), row.end(), kOpenMark);
  waiting_ = 0;
}

void Results::Save(CheckpointWriter& checkpoint) const {
  checkpoint.BeginSection(kResultsSection);
  for (const AlignedArray<double>& row : rows_) checkpoint.WriteArray(row.span());
}

void Results::Load(CheckpointReader& checkpoint, const pb::Config& config, std::int64_t generation,
                   std::size_t population) {
  checkpoint.EnterSection(kResultsSection);
  // Version 1 stored the fitness with higher better.
  const double sign = checkpoint.version() == 1 ? GoalSign(config) : 1;
  rows_.resize(std::min<std::size_t>(most_rows_, generation + 1));
  oldest_ = generation + 1 - std::ssize(rows_);
  waiting_ = 0;
  for (AlignedArray<double>& row : rows_) {
    checkpoint.ReadInto(row, population * width_);
    for (std::size_t i = 0; i < row.size(); i += width_) {
      if (std::isfinite(row[i])) row[i] *= sign;
      waiting_ += IsWaiting(row[i]) ? 1 : 0;
    }
  }
}

}  // namespace saltus::internal
