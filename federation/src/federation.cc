#include "federation/src/federation.h"

#include <cmath>

#include "base/src/bytes.h"
#include "base/src/errors.h"
#include "base/src/threads.h"
#include "core/src/engine/fingerprint.h"
#include "core/src/noise/stream.h"
#include "core/src/weights/stored_moments.h"
#include "proto/src/federation_values.h"

namespace saltus::internal {
namespace {

constexpr std::string_view kClientsSection = "clients";
const std::atomic<bool> kNever = false;

// Weighted by samples, over the clients that have some.
double MeanScore(std::span<const ClientScore> scores) {
  double samples = 0;
  for (const ClientScore& score : scores) samples += static_cast<double>(score.samples);
  double sum = 0;
  for (const ClientScore& score : scores) sum += static_cast<double>(score.samples) * score.fitness;
  return samples > 0 && std::isfinite(sum) ? sum / samples : kNoValue;
}

std::string PackAnswer(const Answer& answer, std::string_view fault) {
  std::string bytes;
  AppendArray(bytes, fault);
  Append(bytes, ClientScore{answer.fitness, answer.samples});
  AppendArray(bytes, answer.values);
  return bytes;
}

}  // namespace

Federation::Federation(const Launch& launch, const std::vector<std::shared_ptr<Client>>& clients,
                       const Layout& layout, std::span<const float> start,
                       std::uint32_t data_checksum)
    : launch_(launch),
      data_checksum_(data_checksum),
      client_settings_(ClientSettings(launch.settings)),
      roster_(launch, clients),
      server_(launch.settings, layout, start, launch.will_load),
      ledger_(launch.config(), static_cast<std::int64_t>(roster_.per_round()), launch.team),
      training_(launch.team, ThreadBudget(launch.config().threads())),
      testing_(launch.team, ThreadBudget(launch.config().threads())) {
  if (!launch.bounds().empty())
    Refuse("lower and upper have no effect in a federation, whose clients train as they like");
  RequireFits(launch.settings, layout, clients.size(), 0);
  launch.RequireSameData(data_checksum);
  RequireSameStart(launch.team, Identity(launch.config(), layout, weights(), {}));
  client_settings_.origins.clear();  // It is copied for every client and round.
  std::vector<float> first(private_tensors().size);
  private_tensors().Extract(weights(), first);
  private_weights_.assign(clients.size(), first);
}

double Federation::RequireFits(const Settings& settings, const Layout& layout, std::size_t clients,
                               double other_bytes) {
  const std::size_t threads = ThreadBudget(settings.message.threads());
  const std::size_t copy = layout.size() * sizeof(float);
  const std::size_t waiting = std::min(clients, Roster::WaveSize(copy, threads));
  // Besides the answers: what each thread is training, the best tested, and the result.
  const double copies = static_cast<double>(waiting + 3 * std::min(threads, clients) + 3);
  const auto personal = static_cast<double>(TensorSplit(settings, layout).personal.size);
  return Server::RequireFits(settings, layout,
                             other_bytes + copies * static_cast<double>(copy) +
                                 2 * sizeof(float) * personal * static_cast<double>(clients));
}

void Federation::MergeMoments() {
  const auto describe = [](Client& client, std::size_t /*index*/) {
    std::string bytes;
    AppendMoments(bytes, client.Describe());
    return bytes;
  };
  const auto merge = [&](std::size_t index, std::string_view bytes) {
    ByteReader reader(bytes);
    try {
      normalizer_.Merge(TakeMoments(reader));
    } catch (const std::invalid_argument& error) {
      Refuse("the moments of client {}: {}", index, error.what());
    }
  };
  roster_.Visit(testing_, roster_.Everyone(), weights().size_bytes(), kNever, describe, merge);
}

void Federation::Start() {
  updating_ = true;  // Without its normaliser, a checkpoint would not be whole.
  if (!loaded_) MergeMoments();
  updating_ = false;
  for (const std::shared_ptr<Client>& client : roster_.clients()) {
    if (client) client->Prepare(normalizer_);
  }
  ledger_.StartClock();
  TestIfDue();
}

std::vector<float> Federation::WeightsOf(std::size_t client) const {
  std::vector<float> own(weights().begin(), weights().end());
  private_tensors().Insert(private_weights_[client], own);
  return own;
}

std::string Federation::Train(Client& client, std::size_t index) const {
  const pb::Config& config = launch_.config();
  const std::int64_t round = report().generation;
  Settings settings = client_settings_;
  settings.message.set_seed(
      Stream{config.seed(), Purpose::kClientSeed, static_cast<std::uint64_t>(round), Low(index)}
          .Bits(0));
  try {
    return PackAnswer(
        client.Train(WeightsOf(index),
                     {round, static_cast<std::int64_t>(index), config.federation().local_steps(),
                      settings.message.seed(), settings.ToConfig()}),
        "");
  } catch (const std::bad_alloc&) {
    throw;  // That is this process's failure, and would make the result depend on the machine.
  } catch (const std::exception& error) {
    return PackAnswer({}, "it threw " + Quoted(error.what()));
  }
}

bool Federation::Step(const std::atomic<bool>& interrupt) {
  constexpr int kFaultsWorthTelling = 10;
  std::vector<ClientScore> scores;
  // An interrupt must leave the state as it was, so private tensors wait for the round's end.
  std::vector<std::pair<std::size_t, std::vector<float>>> trained;
  const auto take = [&](std::size_t index, std::string_view bytes) {
    ByteReader reader(bytes);
    const auto fault = reader.TakeArray<std::string>();
    const auto score = reader.Take<ClientScore>();
    const auto values = reader.TakeArray<std::vector<float>>();
    if (!fault.empty()) {
      server_.AddFailure(fault);
    } else if (server_.Add(values, score.samples)) {
      if (std::isfinite(score.fitness)) scores.push_back(score);
      private_tensors().Extract(values, trained.emplace_back(index, private_tensors().size).second);
      return;
    }
    if (++faults_told_ > kFaultsWorthTelling) return;
    launch_.Notify(fmt::format(
        "client {} is left out of round {}: {}{}", index, report().generation + 1,
        server_.last_fault(), faults_told_ < kFaultsWorthTelling ? "" : "; more are only counted"));
  };
  bool finished = false;
  try {
    finished = roster_.Visit(
        training_, roster_.Choose(report().generation), weights().size_bytes(), interrupt,
        [&](Client& client, std::size_t index) { return Train(client, index); }, take);
  } catch (...) {
    server_.Discard();
    throw;
  }
  if (!finished) {
    server_.Discard();
    return false;
  }
  updating_ = true;
  const RoundSummary round = server_.Update();
  if (round.moved) {
    for (auto& [index, own] : trained) private_weights_[index] = std::move(own);
  }
  Summarize(round, scores);
  ledger_.EndGeneration({round.diverged ? StopReason::kDiverged : StopReason::kNone}, weights(),
                        static_cast<std::int64_t>(roster_.per_round()));
  updating_ = false;
  TestIfDue();
  return true;
}

void Federation::Summarize(const RoundSummary& round, std::span<const ClientScore> scores) {
  const double sign = GoalSign(launch_.config());
  Report& report = ledger_.report();
  report.evaluations += round.answers + round.left_out;
  report.failures += round.left_out;
  report.fitness_mean = MeanScore(scores);
  report.fitness_best = kNoValue;
  for (const ClientScore& score : scores)
    report.fitness_best = sign * std::fmax(sign * report.fitness_best, sign * score.fitness);
  // One client's score says little about the model, so the best ever is the best round's mean.
  report.best_ever = sign * std::fmax(sign * report.best_ever, sign * report.fitness_mean);
  ledger_.streaks().failed = round.moved ? 0 : ledger_.streaks().failed + 1;
}

TestScore Federation::Test() {
  std::vector<ClientScore> scores;
  const auto test = [&](Client& client, std::size_t index) {
    std::string bytes;
    Append(bytes,
           private_tensors().size == 0 ? client.Test(weights()) : client.Test(WeightsOf(index)));
    return bytes;
  };
  const auto take = [&](std::size_t /*index*/, std::string_view bytes) {
    if (const auto score = ByteReader(bytes).Take<ClientScore>(); score.samples > 0)
      scores.push_back(score);
  };
  roster_.Visit(testing_, roster_.Everyone(), sizeof(ClientScore), kNever, test, take);
  TestScore result{.mean = MeanScore(scores)};
  for (ClientScore& score : scores)
    score.fitness = (score.fitness - result.mean) * (score.fitness - result.mean);
  result.std = std::sqrt(MeanScore(scores));
  return result;
}

void Federation::TestIfDue() {
  ledger_.TestIfDue(launch_.config().federation().test_every(), weights(), [&] { return Test(); });
}

void Federation::Save(const std::filesystem::path& path) const {
  pb::SearchRecord counters;
  ledger_.Describe(counters);
  counters.set_data_checksum(data_checksum_);
  const auto write = [&](CheckpointWriter& checkpoint) {
    server_.Save(checkpoint);
    checkpoint.BeginSection(kClientsSection);
    pb::Record record;
    record.mutable_federation()->set_clients(roster_.size());
    checkpoint.Write(record);
    for (const std::vector<float>& own : private_weights_) checkpoint.WriteArray(std::span(own));
    checkpoint.BeginSection(kNormalizerSection);
    WriteMoments(checkpoint, normalizer_);
    ledger_.SaveBestTested(checkpoint);
  };
  WriteRun(path, pb::HeaderRecord::FEDERATION, launch_.settings, counters, server_.layout(), write);
}

void Federation::Load(const std::filesystem::path& path) {
  CheckpointReader checkpoint(path, pb::HeaderRecord::FEDERATION);
  const SavedSearch saved = ReadSavedSearch(checkpoint);
  launch_.RequireSameProblem(saved, server_.layout(), data_checksum_, path);
  server_.Load(checkpoint);
  checkpoint.EnterSection(kClientsSection);
  if (const std::uint64_t clients = checkpoint.Read(pb::Record::kFederation).federation().clients();
      clients != roster_.size()) {
    Refuse("{} is from another problem: it has {} clients, not {}", path.string(), clients,
           roster_.size());
  }
  for (std::vector<float>& own : private_weights_) checkpoint.ReadArray(std::span(own));
  checkpoint.EnterSection(kNormalizerSection);
  normalizer_ = ReadMoments(checkpoint);
  ledger_.Load(saved.record, saved.settings.message, checkpoint, weights().size(),
               static_cast<std::int64_t>(roster_.per_round()));
  checkpoint.Finish();
  ledger_.ForgiveFailures();
  loaded_ = true;
}

}  // namespace saltus::internal
