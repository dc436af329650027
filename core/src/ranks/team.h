#ifndef SALTUS_CORE_SRC_RANKS_TEAM_H_
#define SALTUS_CORE_SRC_RANKS_TEAM_H_

#include <array>
#include <cstring>
#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "saltus/ranks.h"

namespace saltus::internal {

// The processes of one run, which all make the same calls in the same order. Every exchange starts
// with one meeting of a fixed size. A rank that has failed attends whichever meeting is next, with
// its error, and there the others throw it too. So no rank waits for one that has left.
class Team {
 public:
  // Null stands for this process alone.
  explicit Team(Ranks transport);
  static Team& Alone();

  // Runs body(team). If it throws on any rank, this throws on all.
  template <class Body>
  static auto Together(const Ranks& ranks, Body body) {
    Team team(ranks);
    return team.Guard([&] {
      auto result = body(team);
      team.Meet({});
      return result;
    });
  }

  // Runs body(). If it throws, the other ranks throw at their next exchange.
  template <class Body>
  auto Guard(Body body) {
    try {
      return body();
    } catch (...) {
      Abandon(std::current_exception());
      throw;
    }
  }
  void Abandon(const std::exception_ptr& error);

  std::size_t rank() const { return rank_; }
  std::size_t size() const { return seats_.size(); }
  bool alone() const { return size() == 1; }
  // Whether MPI joins the processes, even if there is only one.
  bool has_transport() const { return transport_ != nullptr; }
  bool leads() const { return rank_ == 0; }
  Transport& transport() { return *transport_; }

  // Every rank's value, in the order of the ranks.
  template <class T>
  std::vector<T> Share(const T& mine) {
    static_assert(std::is_trivially_copyable_v<T> && sizeof(T) <= sizeof(Seat::value));
    std::vector<T> all(size(), mine);
    if (alone()) return all;
    Seat seat;
    std::memcpy(seat.value.data(), &mine, sizeof(T));
    Meet(seat);
    for (std::size_t rank = 0; rank < size(); ++rank) {
      T value;
      std::memcpy(static_cast<void*>(&value), seats_[rank].value.data(), sizeof(T));
      all[rank] = value;
    }
    return all;
  }
  std::vector<std::string> ShareBytes(std::string_view mine);
  // Whether it holds on any rank.
  bool Any(bool mine);
  // Refuses, on all ranks, a checksum of `what` that differs from rank 0's.
  void RequireSame(std::uint64_t checksum, std::string_view what);

  // Bounds that divide `size` values among the ranks by their speeds, at multiples of `alignment`.
  std::vector<std::size_t> Divide(std::size_t size, std::size_t alignment) const;
  // The same on all ranks, and each above 0.
  void set_speeds(std::vector<double> speeds) { speeds_ = std::move(speeds); }

  // Rank r's values, from bounds[r] to bounds[r + 1], reach all the others.
  template <class T>
  void Gather(std::span<T> values, std::vector<std::size_t> bounds) {
    if (alone()) return;
    for (std::size_t& bound : bounds) bound *= sizeof(T);
    Meet({});
    transport_->Gather(std::as_writable_bytes(values).data(), bounds);
  }

 private:
  enum class Failure : std::uint32_t { kNone, kBadInput, kOther };

  struct Seat {
    Failure failure = Failure::kNone;
    std::uint32_t message_size = 0;
    std::array<std::byte, 24> value{};
  };

  void Meet(const Seat& mine, std::string_view message = {});

  Ranks transport_;
  std::size_t rank_;
  std::vector<Seat> seats_;
  std::vector<std::size_t> seat_bounds_;
  std::vector<double> speeds_;
  bool ended_ = false;  // All ranks know of a failure.
};

}  // namespace saltus::internal

#endif  // SALTUS_CORE_SRC_RANKS_TEAM_H_
