#include "tasks/src/command/runner.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <numeric>

#include "core/src/noise/stream.h"

namespace saltus::internal {
namespace {

constexpr std::string_view kFailedStartsFile = "failed-starts.txt";

bool IsStart(const Context& context) { return context.ticket == Ticket{-1, 0}; }

}  // namespace

std::string Excerpt(const ProcessResult& process) {
  constexpr std::size_t kShown = 800;
  std::string text;
  for (const auto& [name, output] :
       {std::pair("output", &process.output), {"error", &process.errors}}) {
    std::string_view tail = output->tail().substr(0, output->tail().find_last_not_of(" \r\n") + 1);
    if (tail.empty()) continue;
    tail.remove_prefix(tail.size() - std::min(tail.size(), kShown));
    text += fmt::format("\nThe end of its standard {}:\n{}", name, tail);
  }
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' && c != '\n'; }, ' ');
  return text;
}

CommandRunner::CommandRunner(const Command& command, const Launch& launch)
    : command_(command),
      launch_(launch),
      scratch_(launch.team.leads() ? launch.options.folder : "",
               launch.config().task().command().keep_failed()) {
  const std::vector<int> threads = launch.team.Share(ThreadBudget(launch.config().threads()));
  first_slot_ = std::accumulate(threads.begin(), threads.begin() + launch.team.rank(), 0);
  if (launch.team.leads() && launch.options.resume)
    std::ifstream(launch.folder() / kFailedStartsFile) >> failed_starts_;
  failed_starts_ = launch.team.Share(failed_starts_).front();
}

void CommandRunner::CountFailedStart() const {
  if (!launch_.team.leads() || launch_.options.folder.empty() || !command_.TakesSeed()) return;
  std::ofstream(launch_.folder() / kFailedStartsFile) << failed_starts_ + 1 << '\n';
}

bool CommandRunner::Interrupted() const {
  return launch_.options.interrupt != nullptr && *launch_.options.interrupt;
}

std::optional<Trial> CommandRunner::Evaluate(std::span<const double> point,
                                             const Context& context) {
  std::string why;
  if (!IsStart(context)) return Attempt(point, context, why);
  // The start's failures stay out of the journal, so that a mended config may still resume.
  for (std::uint32_t retry = 0; retry <= launch_.config().retries(); ++retry) {
    Context again = context;
    if (retry > 0 || failed_starts_ > 0)
      again.seed = Stream{context.seed, Purpose::kStartSeed, failed_starts_}.Bits(retry);
    std::optional<Trial> trial = Attempt(point, again, why);
    if (!trial || trial->cause.empty()) return trial;
  }
  const bool may_retry = launch_.config().retries() == 0;
  throw std::runtime_error("the command failed at the start: " + why +
                           (may_retry ? "\nIf it fails only now and then, set retries." : ""));
}

std::optional<Trial> CommandRunner::Attempt(std::span<const double> point, const Context& context,
                                            std::string& why) {
  if (Interrupted()) return std::nullopt;
  const std::string name =
      fmt::format("{}-{}", context.ticket.generation + 1, context.ticket.member);
  const Command::Call call{point,
                           context.seed,
                           first_slot_ + context.worker,
                           scratch_.Make(name),
                           launch_.options.interrupt,
                           launch_.team.has_transport()};
  const auto [trial, process] = command_.Run(call);
  if (trial.cause.empty() || Interrupted()) {
    Scratch::Discard(call.folder);
    return trial.cause.empty() ? std::optional(trial) : std::nullopt;
  }
  scratch_.RequireInPlace();  // Or the failure was not the command's.
  const std::filesystem::path kept =
      scratch_.KeepFailed(call.folder, trial.cause, process, command_.ReplayScript(call));
  why = trial.cause + (kept.empty() ? "" : "; see " + kept.string());
  constexpr int kNotices = 3;
  if (const std::int64_t count = IsStart(context) ? 0 : ++failures_;
      count > 0 && count <= kNotices) {
    launch_.Notify(fmt::format("{}evaluation {} failed: {}{}",
                               launch_.config().retries() > 0 ? "one try of " : "", name, why,
                               count == kNotices ? "; later failures get no notice" : ""));
  }
  why += Excerpt(process);
  return trial;
}

}  // namespace saltus::internal
