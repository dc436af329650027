#include "core/src/engine/results.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace saltus::internal {
namespace {

constexpr double kOpenMark = std::numeric_limits<double>::infinity();
constexpr double kUsedMark = -kOpenMark;

bool IsWaiting(double value) { return !std::isinf(value); }

}  // namespace

Results::Results(std::size_t population, std::int64_t max_staleness)
    : most_rows_(max_staleness + 1) {
  Advance(population);
}

Results::State Results::StateOf(Ticket ticket) const {
  if (ticket.generation < oldest_) return State::kExpired;
  const double value = rows_[ticket.generation - oldest_][ticket.member];
  if (IsWaiting(value)) return State::kWaiting;
  return value == kOpenMark ? State::kOpen : State::kUsed;
}

void Results::Put(Ticket ticket, double fitness) {
  rows_[ticket.generation - oldest_][ticket.member] = fitness;
  ++waiting_;
}

void Results::Collect(std::vector<Scored>& results) const {
  results.clear();
  std::int64_t generation = oldest_;
  for (const AlignedArray<double>& row : rows_) {
    for (std::int64_t member = 0; member < std::ssize(row); ++member) {
      if (IsWaiting(row[member])) results.push_back({{generation, member}, row[member]});
    }
    ++generation;
  }
}

void Results::Advance(std::size_t population) {
  AlignedArray<double> next;
  if (rows_.size() == most_rows_) {
    next = std::move(rows_.front());
    rows_.pop_front();
    ++oldest_;
  }
  if (next.size() != population) next = AlignedArray<double>(population);
  for (AlignedArray<double>& row : rows_)
    std::replace_if(row.begin(), row.end(), IsWaiting, kUsedMark);
  std::fill(next.begin(), next.end(), kOpenMark);
  rows_.push_back(std::move(next));
  waiting_ = 0;
}

void Results::Save(ArchiveWriter& archive) const {
  for (const AlignedArray<double>& row : rows_) archive.WriteArray(row.span());
}

void Results::Load(ArchiveReader& archive, std::int64_t generation, std::size_t population) {
  rows_.resize(std::min<std::size_t>(most_rows_, generation + 1));
  oldest_ = generation + 1 - std::ssize(rows_);
  waiting_ = 0;
  for (AlignedArray<double>& row : rows_) {
    archive.ReadInto(row, population);
    waiting_ += std::count_if(row.begin(), row.end(), IsWaiting);
  }
}

}  // namespace saltus::internal
