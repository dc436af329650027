#include "policies/src/training/policy_problem.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/src/errors.h"
#include "core/src/weights/stored_moments.h"
#include "policies/src/networks/network_file.h"
#include "policies/src/rollouts/policy_state.h"
#include "policies/src/training/rollout_evaluator.h"
#include "run/src/folder/run_folder.h"
#include "run/src/loop/explanation.h"
#include "run/src/loop/search_run.h"

namespace saltus::internal {
namespace {

constexpr std::string_view kModelSection = "model";

// Older versions give each part one digit, and newer ones three.
std::string MujocoVersionName(std::uint32_t version) {
  const std::uint32_t base = version < 1000 ? 10 : 1000;
  return fmt::format("{}.{}.{}", version / base / base, version / base % base, version % base);
}

// What the weights that a run starts from had observed.
Moments ObservedBefore(const Settings& settings, const Network& network, SafetensorsReader& file) {
  const Normalizer normalizer = Normalizer::Read(file, network.observations());
  if (normalizer.empty() == network.config().normalize()) {
    settings.Reject("start_weights", Quoted(settings.message.start_weights()),
                    fmt::format("was trained {} a normaliser, so the network needs normalize: {}",
                                normalizer.empty() ? "without" : "with", !normalizer.empty()));
  }
  return normalizer.ToMoments();
}

// The shapes alone do not tell one space of actions from another.
std::uint32_t WithSpaces(std::uint32_t checksum, const Network& network,
                         const std::string& spaces) {
  const ActionSpace& actions = network.actions();
  std::string text = fmt::format("{} {} {} {}", actions.choices, fmt::join(actions.low, " "),
                                 fmt::join(actions.high, " "), spaces);
  if (!network.plain()) {
    for (const auto& [key, value] : DescribeNetwork(network)) text += key + value;
  }
  return Crc32(checksum, std::as_bytes(std::span(text)));
}

}  // namespace

PolicyProblem::PolicyProblem(const Launch& launch, std::unique_ptr<PolicyEvaluator> evaluator,
                             ModelChecksums model, std::string spaces)
    : Problem({.layout = evaluator->network().layout(),
               .start = [this] { return Start(); },
               .checksum = WithSpaces(model.outline, evaluator->network(), spaces),
               .test_every = evaluator->control().test_every(),
               .start_is_final = true,
               .passes_bytes = evaluator->network().config().normalize()}),
      launch_(launch),
      evaluator_(std::move(evaluator)),
      model_(model),
      spaces_(std::move(spaces)) {
  launch.RequireSameData(model.whole);
}

PolicyProblem::PolicyProblem(const Launch& launch, EnvironmentSource& source, ModelChecksums model)
    : PolicyProblem(launch, std::make_unique<RolloutEvaluator>(launch, source), model, "") {}

TrainResult PolicyProblem::Train() {
  Run run(launch_, *this);
  RunSummary summary = run.ToEnd();
  const Standing end = run.standing();
  if (summary.stop_reason == StopReason::kInterrupted || summary.stop_detail == kOverrunDetail)
    return {summary, LastPolicy(end), BestPolicy(end)};
  const TestScore score = FinalTest(std::get<std::span<const float>>(end.mean));
  const std::atomic<bool>* const interrupt = launch_.options.interrupt;
  if (launch_.team.Any(interrupt != nullptr && *interrupt && score.failures > 0))
    summary.stop_reason = StopReason::kInterrupted;
  if (const Ending ending = Overrun(); ending.reason != StopReason::kNone) {
    launch_.Notify("the final test has no score: " +
                   ExplainEnding(ending.reason, launch_.config(),
                                 {.stop_detail = std::string(kOverrunDetail)}));
  }
  if (score.episodes > 0 && summary.stop_reason != StopReason::kInterrupted)
    KeepFinalTest(score, summary);
  return {summary, LastPolicy(end), BestPolicy(end), score.mean, score.std};
}

void PolicyProblem::KeepFinalTest(TestScore score, RunSummary& summary) const {
  const pb::Config& config = launch_.config();
  if (!DeclaresOutputs(config) && !std::isnan(score.mean))
    score.outputs[std::string(kReturnOutput)] = score.mean;
  SetOutputs(config, score.outputs, summary);
  if (!summary.feasible) {
    summary.explanation = fmt::format(
        "the final policy does not meet every constraint: in its test {}; {}",
        fmt::join(DescribeViolations(config, score.outputs), ", and "), summary.explanation);
    launch_.Notify(summary.explanation);
  }
  if (launch_.team.leads() && !launch_.options.folder.empty() &&
      std::filesystem::exists(launch_.folder()))
    WriteResultFile(launch_.folder(), config,
                    {.fitness = summary.best_fitness, .outputs = score.outputs, .test = &score});
}

TestScore PolicyProblem::FinalTest(std::span<const float> mean) {
  const Normalizer normalizer = NormalizerOfMean();
  PolicyTest test{mean,
                  normalizer,
                  evaluator_->control().final_test_episodes(),
                  {launch_.config().seed(), Purpose::kTestSeed},
                  evaluator_->outputs()};
  if (test.episodes == 0) return {};
  if (!launch_.options.test_progress) return evaluator_->Test(test);
  std::int64_t heard = -1;
  test.progress = [&](std::int64_t played) {
    if (std::exchange(heard, played) != played)
      launch_.options.test_progress(played, test.episodes);
  };
  test.progress(0);
  const TestScore score = evaluator_->Test(test);
  if (score.failures == 0) test.progress(test.episodes);
  return score;
}

Point PolicyProblem::Start() {
  const Network& network = evaluator_->network();
  const pb::Config& config = launch_.config();
  if (!config.has_start_weights()) return Point(network.InitialWeights(config.seed()));
  SafetensorsReader file(WeightsPath(config.start_weights()));
  observed_ = ObservedBefore(launch_.settings, network, file);
  std::vector<float> weights = file.Read(network.layout());
  if (!network.actions().discrete()) network.AdoptWeights(ReadActionScale(file), weights);
  // Another tool's file says nothing of its network.
  if (file.metadata().contains("actions")) Reconcile(file.metadata(), weights);
  return Point(weights);
}

void PolicyProblem::Reconcile(Metadata there, std::span<float> weights) const {
  const Network& network = evaluator_->network();
  Metadata here = PolicyState::Describe(network, spaces_);
  if (!there.contains("images") && !network.of_bytes().empty()) {
    if (!network.config().normalize()) {
      network.AdoptRawBytes(weights);
      launch_.Notify(
          "start_weights saw its image undivided, and this run divides it by 255; the first layer "
          "was rescaled, so the same numbers still give the same actions");
    }
    here.erase("images");
    there["spaces"] = here["spaces"];
  }
  for (const char* key : {"activation", "strides", "images", "spaces"}) {
    if (here[key] == there[key] || (key == std::string_view("spaces") && spaces_.empty())) continue;
    launch_.Notify(fmt::format(
        "start_weights was trained with {} {}, but this run has {}; its actions may differ", key,
        Quoted(there[key]), Quoted(here[key])));
  }
}

Normalizer PolicyProblem::NormalizerFrom(const Moments& observed) const {
  const Network& network = evaluator_->network();
  return Normalizer(observed, network.config().min_std(), network.of_bytes().scale());
}

std::vector<double> PolicyProblem::Context() const {
  const Network& network = evaluator_->network();
  if (!network.config().normalize()) return {};
  return network.Effective(NormalizerFrom(observed_)).ToContext(network.observations());
}

Normalizer PolicyProblem::NormalizerOf(const Member& member) const {
  if (member.context.size() != Context().size())
    Refuse("the checkpoint is damaged: a member's normaliser does not fit the network");
  return Normalizer::OfContext(member.context);
}

Normalizer PolicyProblem::NormalizerOfMean() const {
  return has_members() ? NormalizerOf(collection_->centre()) : NormalizerFrom(observed_);
}

void PolicyProblem::DescribeMembers(Metadata& metadata, ExactTensors& exact) const {
  metadata = PolicyState::Describe(evaluator_->network(), spaces_);
  for (const Member* member : collection_->Members()) {
    if (member->context.empty()) return;
    const auto middle = member->context.begin() + std::ssize(member->context) / 2;
    std::copy(member->context.begin(), middle, std::back_inserter(exact[kNormalizerMean]));
    std::copy(middle, member->context.end(), std::back_inserter(exact[kNormalizerScale]));
  }
}

Policy PolicyProblem::LastPolicy(const Standing& standing) const {
  return PolicyState::MakePolicy(evaluator_->network(),
                                 std::get<std::span<const float>>(standing.mean),
                                 NormalizerOfMean(), spaces_);
}

Policy PolicyProblem::BestPolicy(const Standing& standing) const {
  if (has_members()) {
    const Member& best = collection_->best();
    return PolicyState::MakePolicy(evaluator_->network(),
                                   std::get<std::span<const float>>(best.point.values()),
                                   NormalizerOf(best), spaces_);
  }
  if (standing.best_is_mean()) return LastPolicy(standing);
  return PolicyState::MakePolicy(evaluator_->network(),
                                 std::get<std::span<const float>>(standing.best),
                                 NormalizerFrom(observed_at_best_), spaces_);
}

void PolicyProblem::Write(const std::filesystem::path& folder, const Standing& standing) const {
  LastPolicy(standing).Save(folder / kWeightsFile);
  BestPolicy(standing).Save(folder / kBestFile);
  std::filesystem::remove(folder / kResultFile);  // It was the test of earlier weights.
}

void PolicyProblem::Prepare(std::int64_t /*generation*/) {
  evaluator_->set_normalizer(NormalizerFrom(observed_));
}

void PolicyProblem::Learn(const Outcomes& outcomes) {
  for (std::size_t member = 0; facts().passes_bytes && member < outcomes.size(); ++member) {
    ByteReader reader(outcomes.bytes(member));
    if (!outcomes.failed(member)) observed_.Merge(TakeMoments(reader));
  }
}

// Every test plays the same episodes, so that scores can be compared.
TestScore PolicyProblem::Test(std::span<const float> mean) {
  return evaluator_->Test({mean,
                           NormalizerOfMean(),
                           evaluator_->control().test_episodes(),
                           {launch_.config().seed(), Purpose::kValidationSeed},
                           evaluator_->outputs()});
}

Ending PolicyProblem::Overrun() {
  const pb::StopConfig& stop = launch_.config().stop();
  if (!stop.has_steps() && !stop.has_seconds()) return {};
  return {std::ranges::max(launch_.team.Share(evaluator_->overrun())), kOverrunDetail};
}

void PolicyProblem::Save(CheckpointWriter& checkpoint) const {
  if (model_.simulator_version != 0) {
    const std::array marks = {model_.simulator_version, model_.whole};
    checkpoint.BeginSection(kModelSection);
    checkpoint.WriteArray(std::span<const std::uint32_t>(marks));
  }
  if (observed_.count == 0) return;
  checkpoint.BeginSection(kNormalizerSection);
  WriteMoments(checkpoint, observed_);
  WriteMoments(checkpoint, observed_at_best_);
}

void PolicyProblem::RequireSameModel(CheckpointReader& checkpoint) const {
  if (model_.simulator_version == 0) return;
  // The first release stored no version, and was built with Debian 12's.
  constexpr std::uint32_t kFirstSimulatorVersion = 222;
  std::array<std::uint32_t, 2> marks = {kFirstSimulatorVersion, model_.whole};
  if (checkpoint.version() > 1 && checkpoint.FindSection(kModelSection))
    checkpoint.ReadArray(std::span<std::uint32_t>(marks));
  if (marks[0] != model_.simulator_version) {
    launch_.Notify(fmt::format(
        "the physics has changed: the run was stored with MuJoCo {}, and goes on with {}, so its "
        "earlier scores may not be reached again",
        MujocoVersionName(marks[0]), MujocoVersionName(model_.simulator_version)));
  } else if (marks[1] != model_.whole) {
    Launch::RefuseOtherData(checkpoint.path());
  }
}

void PolicyProblem::Load(CheckpointReader& checkpoint) {
  RequireSameModel(checkpoint);
  const bool saved = checkpoint.FindSection(kNormalizerSection);
  for (Moments* moments : {&observed_, &observed_at_best_}) {
    *moments = saved ? ReadMoments(checkpoint) : Moments();
    checkpoint.Require(
        moments->count == 0 || moments->mean.size() == evaluator_->network().observations(),
        "the normaliser");
  }
}

}  // namespace saltus::internal
