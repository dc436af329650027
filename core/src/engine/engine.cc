#include "saltus/engine.h"

#include <glog/logging.h>

#include "base/src/errors.h"
#include "base/src/threads.h"
#include "core/src/engine/advice.h"
#include "core/src/engine/search.h"
#include "proto/src/complete.h"

namespace saltus {
namespace {

std::unique_ptr<internal::Search> MakeSearch(const Config& config, const Layout& layout,
                                             internal::ConstValues start, const Bounds& bounds) {
  return std::make_unique<internal::Search>(
      Complete(internal::Settings::Of(config), internal::Use::kAskTell, layout.size()), layout,
      start, internal::SearchOptions{.bounds = bounds});
}

std::vector<std::string> NoticesOf(const Config& config, const internal::Search& search) {
  const pb::Config& given = internal::Settings::Of(config).message;
  std::vector<std::string> notices = {
      internal::AdviceForOwnLoop(given, search.space().layout().size()), AdviceOnStart(search)};
  std::erase(notices, "");
  for (const std::string& notice : notices) VLOG(1) << notice;
  return notices;
}

Layout LayoutOf(const Config& config, std::size_t size) {
  return internal::PointLayout(internal::Settings::Of(config).message, size);
}

template <class Real>
void SampleRows(const internal::Search& search, std::span<const Ticket> tickets, View<Real> rows) {
  constexpr double kValuesWorthAThread = 32768;
  const std::size_t size = search.space().layout().size();
  if (rows.size() != tickets.size() * size)
    internal::Refuse("the buffer has size {}, but {} candidates have {}", rows.size(),
                     tickets.size(), tickets.size() * size);
  internal::ParallelFor(
      internal::ThreadsWorthWaking(internal::ThreadBudget(search.settings().message.threads()),
                                   static_cast<double>(rows.size()), kValuesWorthAThread),
      tickets.size(), [&](int /*worker*/, std::size_t i) {
        search.Sample(tickets[i], rows.subspan(i * size, size));
      });
}

}  // namespace

Engine::Engine(const Config& config, const Layout& layout, View<const float> start,
               const Bounds& bounds)
    : search_(MakeSearch(config, layout, start, bounds)), notices_(NoticesOf(config, *search_)) {}
Engine::Engine(const Config& config, const Layout& layout, View<const double> start,
               const Bounds& bounds)
    : search_(MakeSearch(config, layout, start, bounds)), notices_(NoticesOf(config, *search_)) {}
Engine::Engine(const Config& config, View<const float> start, const Bounds& bounds)
    : Engine(config, LayoutOf(config, start.size()), start, bounds) {}
Engine::Engine(const Config& config, View<const double> start, const Bounds& bounds)
    : Engine(config, LayoutOf(config, start.size()), start, bounds) {}
Engine::Engine(std::unique_ptr<internal::Search> search) : search_(std::move(search)) {}
Engine::Engine(Engine&&) noexcept = default;
Engine& Engine::operator=(Engine&&) noexcept = default;
Engine::~Engine() = default;

std::vector<Ticket> Engine::Ask() const { return search_->Pending(); }

void Engine::Sample(Ticket ticket, View<float> candidate) const {
  search_->Sample(ticket, candidate);
}
void Engine::Sample(Ticket ticket, View<double> candidate) const {
  search_->Sample(ticket, candidate);
}
void Engine::SampleBatch(std::span<const Ticket> tickets, View<float> candidates) const {
  SampleRows(*search_, tickets, candidates);
}
void Engine::SampleBatch(std::span<const Ticket> tickets, View<double> candidates) const {
  SampleRows(*search_, tickets, candidates);
}

bool Engine::Tell(Ticket ticket, double fitness) { return search_->Tell(ticket, {&fitness, 1}); }
bool Engine::Tell(Ticket ticket, std::span<const double> outputs) {
  return search_->Tell(ticket, outputs);
}
void Engine::TellPoint(View<const float> point, std::span<const double> outputs) {
  search_->TellPoint(point, outputs);
}
void Engine::TellPoint(View<const double> point, std::span<const double> outputs) {
  search_->TellPoint(point, outputs);
}
std::int64_t Engine::TellLog(std::span<const LogEntry> log) { return search_->TellLog(log); }
std::uint64_t Engine::fingerprint() const { return search_->CurrentFingerprint(); }
bool Engine::ready() const { return search_->Ready(); }
Report Engine::Update() { return search_->Update(); }

void Engine::Save(const std::filesystem::path& path) const {
  search_->Save(path, [](internal::CheckpointWriter& /*checkpoint*/) {});
}
Engine Engine::Load(const std::filesystem::path& path) {
  return Engine(internal::LoadSearch(path, nullptr));
}
Engine Engine::Load(const std::filesystem::path& path, const Config& config) {
  return Engine(internal::LoadSearch(path, &config));
}

const Report& Engine::report() const { return search_->report(); }
const Layout& Engine::layout() const { return search_->space().layout(); }
Config Engine::config() const { return search_->settings().ToConfig(); }
bool Engine::started_in_double() const { return search_->started_in_double(); }

void Engine::Mean(View<float> mean) const { search_->CopyMean(mean); }
void Engine::Mean(View<double> mean) const { search_->CopyMean(mean); }
void Engine::Best(View<float> best) const { search_->CopyBest(best); }
void Engine::Best(View<double> best) const { search_->CopyBest(best); }
Outputs Engine::best_outputs() const {
  return AllOutputs(search_->output_names(), search_->best_trial());
}

Evaluations Engine::Front() const {
  if (!internal::HasFront(search_->settings().message))
    internal::Refuse("this engine has no front, which takes two or more objectives");
  return search_->CopyCollection();
}

Evaluations Engine::Archive() const {
  if (!internal::HasArchive(search_->settings().message))
    internal::Refuse("this engine has no archive, which takes a descriptor");
  return search_->CopyCollection();
}

}  // namespace saltus
