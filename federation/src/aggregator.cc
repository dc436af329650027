#include "saltus/aggregator.h"

#include <algorithm>
#include <map>

#include "base/src/errors.h"
#include "core/src/engine/saved_search.h"
#include "federation/src/server.h"
#include "proto/src/complete.h"

namespace saltus {

using internal::Quoted;
using internal::Server;
using internal::Settings;

Aggregator::Aggregator(const Config& config, const Layout& layout, View<const float> start)
    : server_(std::make_unique<Server>(Complete(Settings::Of(config), internal::Use::kFederate),
                                       layout, start, /*will_load=*/false)) {}
Aggregator::Aggregator(std::unique_ptr<Server> server) : server_(std::move(server)) {}
Aggregator::Aggregator(Aggregator&&) noexcept = default;
Aggregator& Aggregator::operator=(Aggregator&&) noexcept = default;
Aggregator::~Aggregator() = default;

bool Aggregator::Add(View<const float> values, std::int64_t samples) {
  return server_->Add(values, samples);
}

bool Aggregator::Add(std::span<const TensorValues> tensors, std::int64_t samples) {
  const auto leave_out = [&](std::string_view name, std::string_view fault) {
    server_->AddFailure(fmt::format("its {} {}", Quoted(name), fault));
    return false;
  };
  std::map<std::string_view, std::span<const float>> given;
  for (const TensorValues& tensor : tensors) {
    if (!given.emplace(tensor.name, tensor.values).second)
      return leave_out(tensor.name, "is given twice");
  }
  for (const Layout::Tensor& tensor : server_->split().personal.tensors) given.erase(tensor.name);
  std::vector<float> values(layout().size());
  for (const Layout::Tensor& tensor : server_->split().shared.tensors) {
    const auto found = given.extract(tensor.name);
    if (found.empty()) return leave_out(tensor.name, "is missing");
    if (found.mapped().size() != tensor.size) {
      return leave_out(tensor.name,
                       fmt::format("has size {}, not {}", found.mapped().size(), tensor.size));
    }
    std::copy_n(found.mapped().data(), tensor.size, &values[tensor.offset]);
  }
  if (!given.empty()) return leave_out(given.begin()->first, "is not in the layout");
  return server_->Add(values, samples);
}

void Aggregator::AddFailure() { server_->AddFailure("it gave no answer"); }
const std::string& Aggregator::last_fault() const { return server_->last_fault(); }
RoundSummary Aggregator::Update() { return server_->Update(); }
std::span<const float> Aggregator::weights() const { return server_->weights(); }
const Layout& Aggregator::layout() const { return server_->layout(); }

void Aggregator::Save(const std::filesystem::path& path) const {
  internal::WriteRun(path, pb::HeaderRecord::AGGREGATOR, server_->settings(), {}, layout(),
                     [&](internal::CheckpointWriter& checkpoint) { server_->Save(checkpoint); });
}

Aggregator Aggregator::Load(const std::filesystem::path& path) {
  internal::CheckpointReader checkpoint(path, pb::HeaderRecord::AGGREGATOR);
  const internal::SavedSearch saved = ReadSavedSearch(checkpoint);
  auto server = std::make_unique<Server>(saved.settings, saved.layout, std::span<const float>(),
                                         /*will_load=*/true);
  server->Load(checkpoint);
  checkpoint.Finish();
  return Aggregator(std::move(server));
}

}  // namespace saltus
