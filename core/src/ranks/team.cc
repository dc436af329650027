#include "core/src/ranks/team.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/src/arithmetic.h"
#include "base/src/errors.h"

namespace saltus::internal {

Team::Team(Ranks transport)
    : transport_(std::move(transport)),
      rank_(transport_ ? transport_->rank() : 0),
      seats_(transport_ ? transport_->size() : 1),
      speeds_(size(), 1) {
  for (std::size_t rank = 0; rank <= size(); ++rank) seat_bounds_.push_back(rank * sizeof(Seat));
}

Team& Team::Alone() {
  static Team team(nullptr);  // Threads may share it: alone, no call changes a team.
  return team;
}

void Team::Meet(const Seat& mine, std::string_view message) {
  if (alone()) return;
  seats_[rank_] = mine;
  ended_ = true;  // Also if the transport itself fails.
  transport_->Gather(std::as_writable_bytes(std::span(seats_)).data(), seat_bounds_);
  const auto failed = std::find_if(seats_.begin(), seats_.end(),
                                   [](const Seat& seat) { return seat.failure != Failure::kNone; });
  ended_ = failed != seats_.end();
  if (!ended_) return;

  const std::size_t culprit = failed - seats_.begin();
  std::string text(message);
  text.resize(failed->message_size);
  std::vector<std::size_t> bounds(size() + 1, text.size());
  std::fill_n(bounds.begin(), culprit + 1, 0);
  transport_->Gather(std::as_writable_bytes(std::span(text)).data(), bounds);
  if (mine.failure != Failure::kNone) return;
  if (failed->failure == Failure::kBadInput) Refuse("rank {}: {}", culprit, text);
  throw std::runtime_error(fmt::format("rank {}: {}", culprit, text));
}

void Team::Abandon(const std::exception_ptr& error) {
  if (alone() || ended_) return;
  const auto announce = [&](Failure failure, std::string_view message) {
    constexpr std::size_t kLongestMessage = 1 << 16;
    message = message.substr(0, kLongestMessage);
    Meet({failure, static_cast<std::uint32_t>(message.size())}, message);
  };
  try {
    std::rethrow_exception(error);
  } catch (const std::invalid_argument& refusal) {
    announce(Failure::kBadInput, refusal.what());
  } catch (const std::bad_alloc&) {
    announce(Failure::kOther, "out of memory");
  } catch (const std::exception& other) {
    announce(Failure::kOther, other.what());
  } catch (...) {
    announce(Failure::kOther, "an exception that is no std::exception");
  }
}

std::vector<std::string> Team::ShareBytes(std::string_view mine) {
  std::vector<std::size_t> bounds = {0};
  for (const std::size_t bytes : Share(mine.size())) bounds.push_back(bounds.back() + bytes);
  std::string joined(bounds.back(), '\0');
  mine.copy(&joined[bounds[rank_]], mine.size());
  Gather(std::span(joined), bounds);
  std::vector<std::string> all;
  all.reserve(size());
  for (std::size_t rank = 0; rank < size(); ++rank)
    all.push_back(joined.substr(bounds[rank], bounds[rank + 1] - bounds[rank]));
  return all;
}

bool Team::Any(bool mine) {
  if (alone()) return mine;
  const std::vector<bool> all = Share(mine);
  return std::find(all.begin(), all.end(), true) != all.end();
}

void Team::RequireSame(std::uint64_t checksum, std::string_view what) {
  const std::vector<std::uint64_t> all = Share(checksum);
  for (std::size_t rank = 1; rank < size(); ++rank) {
    if (all[rank] != all[0]) Refuse("ranks 0 and {} differ in {}", rank, what);
  }
}

std::vector<std::size_t> Team::Divide(std::size_t size, std::size_t alignment) const {
  const double total = std::accumulate(speeds_.begin(), speeds_.end(), 0.0);
  const auto units = static_cast<double>(DivideUp(size, alignment));
  std::vector<std::size_t> bounds = {0};
  double before = 0;
  for (const double speed : speeds_) {
    before += speed;  // It ends at exactly `total`.
    const auto unit = static_cast<std::size_t>(std::llround(before / total * units));
    bounds.push_back(std::min(size, unit * alignment));
  }
  return bounds;
}

}  // namespace saltus::internal
