#ifndef SALTUS_FEDERATION_SRC_ROSTER_H_
#define SALTUS_FEDERATION_SRC_ROSTER_H_

#include <atomic>
#include <memory>
#include <vector>

#include "run/src/executors/dealer.h"
#include "run/src/loop/launch.h"
#include "saltus/federate.h"

namespace saltus::internal {

// A federation's clients: which rank each is on, and which are chosen for a round.
class Roster {
 public:
  // ask(client, index) runs where the client is. Then every rank calls take(index, result), in the
  // order of the clients.
  using Ask = FunctionRef<std::string(Client&, std::size_t)>;
  using Take = FunctionRef<void(std::size_t, std::string_view)>;

  // Refuses lists that differ among the ranks, and too few clients for a round.
  Roster(const Launch& launch, const std::vector<std::shared_ptr<Client>>& clients);

  std::size_t size() const { return clients_.size(); }
  std::size_t per_round() const { return per_round_; }
  // In ascending order.
  std::vector<std::uint32_t> Everyone() const;
  std::vector<std::uint32_t> Choose(std::int64_t round) const;
  // Those on this rank. The others are null.
  const std::vector<std::shared_ptr<Client>>& clients() const { return clients_; }

  // Visits clients on all threads and ranks, in waves, so that few results of `bytes` each wait in
  // memory. Returns false if it was interrupted, perhaps after some results were taken.
  bool Visit(Dealer& dealer, std::span<const std::uint32_t> which, std::size_t bytes,
             const std::atomic<bool>& interrupt, Ask ask, Take take) const;
  static std::size_t WaveSize(std::size_t bytes, std::size_t threads);

 private:
  // Every client's samples, which also fills owners_.
  std::vector<std::int64_t> TakeCensus();

  std::vector<std::shared_ptr<Client>> clients_;
  Team& team_;
  std::uint64_t seed_;
  std::vector<std::size_t> owners_;  // Empty if every rank has every client.
  std::vector<std::uint32_t> eligible_;
  std::size_t per_round_;
};

}  // namespace saltus::internal

#endif  // SALTUS_FEDERATION_SRC_ROSTER_H_
