#include "policies/src/training/policy_problem.h"

#include <utility>

#include "base/src/errors.h"
#include "core/src/weights/stored_moments.h"
#include "policies/src/rollouts/policy_state.h"
#include "policies/src/training/rollout_evaluator.h"
#include "run/src/folder/run_folder.h"
#include "run/src/loop/search_run.h"

namespace saltus::internal {
namespace {

// What the weights that a run starts from had observed.
Moments ObservedBefore(const Settings& settings, const Network& network) {
  if (!settings.message.has_start_weights()) return {};
  SafetensorsReader file(WeightsPath(settings.message.start_weights()));
  const Normalizer normalizer = Normalizer::Read(file, network.observations());
  if (normalizer.empty() == network.config().normalize()) {
    settings.Reject("start_weights", Quoted(settings.message.start_weights()),
                    fmt::format("was trained {} a normaliser, so the network needs normalize: {}",
                                normalizer.empty() ? "without" : "with", !normalizer.empty()));
  }
  return normalizer.ToMoments();
}

// The shapes alone do not tell one space of actions from another.
std::uint32_t WithSpaces(std::uint32_t checksum, const ActionSpace& actions,
                         const std::string& spaces) {
  const std::string text = fmt::format("{} {} {} {}", actions.choices, fmt::join(actions.low, " "),
                                       fmt::join(actions.high, " "), spaces);
  return Crc32(checksum, std::as_bytes(std::span(text)));
}

}  // namespace

PolicyProblem::PolicyProblem(const Launch& launch, std::unique_ptr<PolicyEvaluator> evaluator,
                             std::uint32_t checksum, std::string spaces)
    : Problem({.layout = evaluator->network().layout(),
               .start = [this] { return Start(); },
               .checksum = WithSpaces(checksum, evaluator->network().actions(), spaces),
               .test_every = evaluator->control().test_every(),
               .passes_bytes = evaluator->network().config().normalize()}),
      launch_(launch),
      evaluator_(std::move(evaluator)),
      spaces_(std::move(spaces)) {}

PolicyProblem::PolicyProblem(const Launch& launch, EnvironmentSource& source,
                             std::uint32_t checksum)
    : PolicyProblem(
          launch,
          std::make_unique<RolloutEvaluator>(launch.config(), source, launch.options.interrupt),
          checksum, "") {}

TrainResult PolicyProblem::Train() {
  Run run(launch_, *this);
  RunSummary summary = run.ToEnd();
  const Standing end = run.standing();
  if (summary.stop_reason == StopReason::kInterrupted)
    return {summary, LastPolicy(end), BestPolicy(end)};
  const TestScore score =
      evaluator_->Test(std::get<std::span<const float>>(end.mean), Normalizer(observed_),
                       TestOptions().episodes, {launch_.config().seed(), Purpose::kTestSeed});
  const std::atomic<bool>* const interrupt = launch_.options.interrupt;
  if (launch_.team.Any(interrupt != nullptr && *interrupt && score.failures > 0))
    summary.stop_reason = StopReason::kInterrupted;
  return {summary, LastPolicy(end), BestPolicy(end), score.mean, score.std};
}

Point PolicyProblem::Start() {
  observed_ = ObservedBefore(launch_.settings, evaluator_->network());
  return Point(evaluator_->network().InitialWeights(launch_.config().seed()));
}

Policy PolicyProblem::LastPolicy(const Standing& standing) const {
  return PolicyState::MakePolicy(evaluator_->network(),
                                 std::get<std::span<const float>>(standing.mean),
                                 Normalizer(observed_), spaces_);
}

Policy PolicyProblem::BestPolicy(const Standing& standing) const {
  if (standing.best_is_mean()) return LastPolicy(standing);
  return PolicyState::MakePolicy(evaluator_->network(),
                                 std::get<std::span<const float>>(standing.best),
                                 Normalizer(observed_at_best_), spaces_);
}

void PolicyProblem::Write(const std::filesystem::path& folder, const Standing& standing) const {
  LastPolicy(standing).Save(folder / kWeightsFile);
  BestPolicy(standing).Save(folder / kBestFile);
}

void PolicyProblem::Prepare(std::int64_t /*generation*/) {
  evaluator_->set_normalizer(Normalizer(observed_));
}

void PolicyProblem::Learn(const Outcomes& outcomes) {
  for (std::size_t member = 0; facts().passes_bytes && member < outcomes.size(); ++member) {
    ByteReader reader(outcomes.bytes(member));
    if (!outcomes.failed(member)) observed_.Merge(TakeMoments(reader));
  }
}

// Every test plays the same episodes, so that scores can be compared.
TestScore PolicyProblem::Test(std::span<const float> mean) {
  return evaluator_->Test(mean, Normalizer(observed_), evaluator_->control().test_episodes(),
                          {launch_.config().seed(), Purpose::kValidationSeed});
}

void PolicyProblem::Save(CheckpointWriter& checkpoint) const {
  if (observed_.count == 0) return;
  checkpoint.BeginSection(kNormalizerSection);
  WriteMoments(checkpoint, observed_);
  WriteMoments(checkpoint, observed_at_best_);
}

void PolicyProblem::Load(CheckpointReader& checkpoint) {
  const bool saved = checkpoint.FindSection(kNormalizerSection);
  for (Moments* moments : {&observed_, &observed_at_best_}) {
    *moments = saved ? ReadMoments(checkpoint) : Moments();
    checkpoint.Require(
        moments->count == 0 || moments->mean.size() == evaluator_->network().observations(),
        "the normaliser");
  }
}

}  // namespace saltus::internal
