// The environments of saltus/_games.py, as the library's.

#include "base/src/errors.h"
#include "policies/src/networks/spaces.h"
#include "policies/src/training/job_player.h"
#include "proto/src/complete.h"
#include "python/src/binding.h"

namespace saltus::internal {

namespace {

// Lives only while the GIL is held.
class PythonEnvironment final : public Environment {
 public:
  explicit PythonEnvironment(const nb::object& game)
      : spec_(nb::cast<EnvironmentSpec>(game.attr("spec"))),
        reset_(game.attr("reset")),
        step_(game.attr("step")),
        outputs_(game.attr("outputs")) {
    spec_.slow = true;
  }

  EnvironmentSpec Spec() const override { return spec_; }

  void Reset(std::uint64_t seed, Mode /*mode*/, std::span<float> observation) override {
    Observe(reset_(seed), observation);
  }

  StepResult Step(std::span<const float> action, std::span<float> observation) override {
    nb::list values;
    for (const float value : action) values.append(value);
    const nb::object result = step_(values);
    Observe(result[0], observation);
    return {.reward = nb::cast<double>(result[1]), .terminated = nb::cast<bool>(result[2])};
  }

  Outputs EpisodeOutputs() const override { return nb::cast<Outputs>(outputs_()); }

 private:
  static void Observe(nb::handle given, std::span<float> observation) {
    const auto values = nb::cast<Array<const float>>(given);
    if (values.size() != observation.size())
      Refuse("the environment gave an observation of size {}, but its space has size {}",
             values.size(), observation.size());
    std::copy_n(values.data(), values.size(), observation.begin());
  }

  EnvironmentSpec spec_;
  nb::object reset_;
  nb::object step_;
  nb::object outputs_;
};

// Python reads and writes the batch through views, which it gets at each reset.
class PythonVector final : public BatchEnvironment {
 public:
  PythonVector(const nb::object& game, std::size_t slots)
      : spec_(nb::cast<EnvironmentSpec>(game.attr("spec"))),
        slots_(slots),
        reset_(game.attr("reset")),
        step_(game.attr("step")),
        outputs_(game.attr("outputs")) {}

  EnvironmentSpec Spec() const override { return spec_; }

  void Reset(std::span<const std::uint64_t> seeds, Mode /*mode*/, const Batch& batch) override {
    const auto columns = [&]<class T>(T* rows, std::size_t count) {
      return nb::cast(nb::ndarray<nb::numpy, T>(rows, {slots_, count}, nb::handle(),
                                                {1, static_cast<std::int64_t>(batch.stride)}),
                      nb::rv_policy::reference);
    };
    reset_(std::vector(seeds.begin(), seeds.begin() + static_cast<std::ptrdiff_t>(slots_)),
           nb::make_tuple(columns(batch.observations, spec_.observations),
                          columns(batch.actions, spec_.actions.size()), columns(batch.rewards, 1),
                          columns(batch.done, 1), columns(batch.running, 1)));
  }
  void Step(const Batch& /*batch*/) override { step_(); }
  Outputs EpisodeOutputs(std::size_t slot) const override {
    return nb::cast<Outputs>(outputs_(slot));
  }

 private:
  EnvironmentSpec spec_;
  std::size_t slots_;
  nb::object reset_;
  nb::object step_;
  nb::object outputs_;
};

using ImageFields = std::tuple<std::int64_t, std::int64_t, std::int64_t, bool, bool, std::int64_t>;

void MakeSpec(EnvironmentSpec* self, std::int64_t observations,
              const std::vector<ImageFields>& images, std::int64_t choices, std::vector<float> low,
              std::vector<float> high, std::vector<std::int64_t> choices_of) {
  // Gymnasium ends its episodes itself.
  EnvironmentSpec spec{
      observations, {choices, std::move(low), std::move(high), std::move(choices_of)}, INT64_MAX};
  for (const auto& [channels, height, width, channels_last, bytes, first] : images)
    spec.images.push_back({channels, height, width, channels_last, bytes, first});
  RequireValid(spec);
  new (self) EnvironmentSpec(std::move(spec));
}

// Without `slots`, the game is a plain one.
void MakePlayer(JobPlayer* self, const Config& config, const nb::object& game,
                std::optional<std::size_t> slots, std::int64_t usual_steps,
                const nb::object& notify) {
  const pb::Config complete = Complete(Settings::Of(config), Use::kTrain).message;
  const auto tell = [=](const std::string& message) { notify(message); };
  if (!slots) {
    new (self) JobPlayer(complete, FactoryOfGame(game), 1, usual_steps, tell);
    return;
  }
  const BatchEnvironmentFactory factory = [=] {
    return std::make_unique<PythonVector>(game, *slots);
  };
  new (self) JobPlayer(complete, factory, *slots, usual_steps, tell);
}

}  // namespace

EnvironmentFactory FactoryOfGame(const nb::object& game) {
  return [=] { return std::make_unique<PythonEnvironment>(game); };
}

void BindEnvironments(nb::module_& module) {
  nb::class_<EnvironmentSpec>(module, "Spec").def("__init__", &MakeSpec);
  nb::class_<JobPlayer>(module, "Player")
      .def("__init__", &MakePlayer, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg())
      .def(
          "play",
          [](JobPlayer& player, const nb::bytes& jobs, const nb::bytes& shared,
             const RemoteSampler* sampler) {
            return Bytes(player.Play(ViewOf(jobs), sampler, ViewOf(shared)));
          },
          nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace saltus::internal
