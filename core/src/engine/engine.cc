#include "saltus/engine.h"

#include "core/src/engine/search.h"
#include "proto/src/complete.h"

namespace saltus {
namespace {

std::unique_ptr<internal::Search> MakeSearch(const Config& config, const Layout& layout,
                                             internal::ConstValues start) {
  return std::make_unique<internal::Search>(
      Complete(internal::Settings::Of(config), internal::Use::kAskTell, layout.size()), layout,
      start);
}

Layout LayoutOf(const Config& config, std::size_t size) {
  return internal::PointLayout(internal::Settings::Of(config).message, size);
}

}  // namespace

Engine::Engine(const Config& config, const Layout& layout, View<const float> start)
    : search_(MakeSearch(config, layout, start)) {}
Engine::Engine(const Config& config, const Layout& layout, View<const double> start)
    : search_(MakeSearch(config, layout, start)) {}
Engine::Engine(const Config& config, View<const float> start)
    : Engine(config, LayoutOf(config, start.size()), start) {}
Engine::Engine(const Config& config, View<const double> start)
    : Engine(config, LayoutOf(config, start.size()), start) {}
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

bool Engine::Tell(Ticket ticket, double fitness) { return search_->Tell(ticket, fitness); }
std::int64_t Engine::TellLog(std::span<const LogEntry> log) { return search_->TellLog(log); }
std::uint64_t Engine::fingerprint() const { return search_->CurrentFingerprint(); }
bool Engine::ready() const { return search_->Ready(); }
Report Engine::Update() { return search_->Update(); }

void Engine::Save(const std::filesystem::path& path) const { search_->Save(path); }
Engine Engine::Load(const std::filesystem::path& path) {
  return Engine(internal::LoadSearch(path, nullptr));
}
Engine Engine::Load(const std::filesystem::path& path, const Config& config) {
  return Engine(internal::LoadSearch(path, &config));
}

const Report& Engine::report() const { return search_->report(); }
const Layout& Engine::layout() const { return search_->layout(); }

void Engine::Mean(View<float> mean) const { search_->CopyMean(mean); }
void Engine::Mean(View<double> mean) const { search_->CopyMean(mean); }
void Engine::Best(View<float> best) const { search_->CopyBest(best); }
void Engine::Best(View<double> best) const { search_->CopyBest(best); }

}  // namespace saltus
