#include "federation/src/roster.h"

#include <algorithm>
#include <numeric>

#include "base/src/bytes.h"
#include "base/src/errors.h"
#include "base/src/records.h"
#include "core/src/noise/choice.h"
#include "proto/src/complete.h"

namespace saltus::internal {

Roster::Roster(const Launch& launch, const std::vector<std::shared_ptr<Client>>& clients)
    : clients_(clients), team_(launch.team), seed_(launch.config().seed()) {
  const pb::FederationConfig& config = launch.config().federation();
  if (clients.empty()) Refuse("a federation needs at least one client");
  if (config.has_clients() && config.clients() != std::ssize(clients)) {
    launch.settings.Reject("federation.clients", std::to_string(config.clients()),
                           fmt::format("there are {}; leave it out", clients.size()));
  }
  const std::vector<std::int64_t> samples = TakeCensus();
  for (std::uint32_t client = 0; client < size(); ++client) {
    if (samples[client] >= config.min_samples()) eligible_.push_back(client);
  }
  if (eligible_.empty()) {
    launch.settings.Reject("federation.min_samples", std::to_string(config.min_samples()),
                           fmt::format("no client has that many; the most is {}",
                                       *std::max_element(samples.begin(), samples.end())));
  }
  per_round_ = config.has_per_round() ? config.per_round() : eligible_.size();
  if (per_round_ > eligible_.size()) {
    launch.settings.Reject("federation.per_round", std::to_string(per_round_),
                           fmt::format("only {} of the {} clients have at least {} samples",
                                       eligible_.size(), size(), config.min_samples()));
  }
  RequireOneGenerationFits(launch.settings, static_cast<std::int64_t>(per_round_));
}

std::vector<std::int64_t> Roster::TakeCensus() {
  team_.RequireSame(size(), "the lengths of their lists of clients");
  std::vector<std::int64_t> samples(size());
  std::string held;
  for (std::size_t client = 0; client < size(); ++client) {
    if (!clients_[client]) continue;
    samples[client] = clients_[client]->Samples();
    Append(held, client);
    Append(held, samples[client]);
  }
  if (!team_.Any(std::count(clients_.begin(), clients_.end(), nullptr) > 0)) {
    team_.RequireSame(Crc32(0, std::as_bytes(std::span(samples))), "their clients' samples");
    return samples;
  }
  // Of the ranks that have a client, the one with the fewest so far takes it.

  std::vector<std::vector<std::size_t>> holders(size());
  const std::vector<std::string> lists = team_.ShareBytes(held);
  for (std::size_t rank = 0; rank < lists.size(); ++rank) {
    for (ByteReader reader(lists[rank]); !reader.empty();) {
      const auto client = reader.Take<std::size_t>();
      const auto count = reader.Take<std::int64_t>();
      if (!holders[client].empty() && count != samples[client])
        Refuse("ranks {} and {} differ in the samples of client {}", holders[client][0], rank,
               client);
      samples[client] = count;
      holders[client].push_back(rank);
    }
  }
  std::vector<std::size_t> loads(team_.size());
  for (const std::vector<std::size_t>& ranks : holders) {
    if (ranks.empty())
      Refuse("client {} is null{}", owners_.size(), team_.alone() ? "" : " on every rank");
    owners_.push_back(
        *std::min_element(ranks.begin(), ranks.end(),
                          [&](std::size_t a, std::size_t b) { return loads[a] < loads[b]; }));
    ++loads[owners_.back()];
  }
  return samples;
}

std::vector<std::uint32_t> Roster::Everyone() const {
  std::vector<std::uint32_t> all(size());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::vector<std::uint32_t> Roster::Choose(std::int64_t round) const {
  std::vector<std::uint32_t> chosen =
      ChooseDistinct({seed_, Purpose::kClientChoice, static_cast<std::uint64_t>(round)},
                     Low(per_round_), Low(eligible_.size()));
  std::sort(chosen.begin(), chosen.end());
  for (std::uint32_t& place : chosen) place = eligible_[place];
  return chosen;
}

std::size_t Roster::WaveSize(std::size_t bytes, std::size_t threads) {
  constexpr std::size_t kWaveBytes = std::size_t{1} << 26;
  return std::max(kWaveBytes / (bytes + 1), 2 * threads);
}

bool Roster::Visit(Dealer& dealer, std::span<const std::uint32_t> which, std::size_t bytes,
                   const std::atomic<bool>& interrupt, Ask ask, Take take) const {
  while (!which.empty()) {
    const auto wave = which.first(std::min(which.size(), WaveSize(bytes, dealer.total_threads())));
    which = which.subspan(wave.size());
    const auto work = [&](int /*worker*/, std::size_t i) {
      return ask(*clients_[wave[i]], wave[i]);
    };
    std::vector<std::size_t> mine;
    for (std::size_t i = 0; i < wave.size() && !owners_.empty(); ++i) {
      if (owners_[wave[i]] == team_.rank()) mine.push_back(i);
    }
    const Dealer::Results results = owners_.empty()
                                        ? dealer.Deal(wave.size(), interrupt, work)
                                        : dealer.DoOwn(wave.size(), mine, interrupt, work);
    if (!results) return false;
    for (std::size_t i = 0; i < wave.size(); ++i) take(wave[i], (*results)[i]);
  }
  return true;
}

}  // namespace saltus::internal
