#include <fcntl.h>

#include <cstdlib>
#include <regex>
#include <system_error>
#include <thread>

#include "proto/src/strategy_rules.h"
#include "run/src/folder/checkpoint_files.h"
#include "run/src/loop/run_loop.h"
#include "tasks/src/control/environments.h"
#include "tasks/src/functions/functions.h"
#include "tests/support/collectors.h"
#include "tests/support/faults.h"
#include "tests/support/rules.h"
#include "tests/support/support.h"

namespace saltus::test::resume_test {
namespace {

namespace fs = std::filesystem;
using internal::ListCheckpoints;
using testing::HasSubstr;

Config Until(const std::string& text, int generations) {
  const bool has_strategy =
      internal::HasStrategy(internal::Settings::Of(ParseConfig(text)).message);
  Config config =
      ParseConfig((has_strategy ? "population: 8 " : "open_es {} population: 8 ") + text);
  config.Set("stop.generations", std::to_string(generations));
  return config;
}

Result<float> Descend(const std::string& text, int generations, const RunOptions& options = {}) {
  return MinimizeAny(internal::Sphere, RandomFloats(37, 1), Until(text, generations), options);
}

// All that a run leaves, but for its checkpoints and its times.
std::string Outputs(const fs::path& folder) {
  static const std::regex kSeconds("(\n[^,]*,[^,]*,[^,]*,)[^,]*");
  return ReadFile(folder / "weights.safetensors") + ReadFile(folder / "best.safetensors") +
         MembersIn(folder) + std::regex_replace(ReadFile(folder / "metrics.csv"), kSeconds, "$1");
}

class EveryStrategyResumes : public testing::TestWithParam<std::string> {
 protected:
  static std::vector<std::string> Optimizers() {
    if (!internal::RulesOf(internal::Settings::Of(ParseConfig(GetParam())).message).takes_optimizer)
      return {""};
    std::vector<std::string> blocks = kEveryRule;
    for (std::string& block : blocks) block.insert(0, " optimizer {").append("}");
    return blocks;
  }

  static void RunEveryOptimizer(const fs::path& folder, int generations) {
    for (std::size_t rule = 0; rule < Optimizers().size(); ++rule) {
      const std::string text = GetParam() + Optimizers()[rule];
      RunOptions options{.folder = folder / std::to_string(rule) / "function", .resume = true};
      // A noisy run that reaches its limit pays for an estimate, so it is stopped short of that.
      const bool noisy = IsNoisy(text);
      options.observers = {[&](const Report& report) {
        return noisy && report.generation == generations ? Verdict::kStop : Verdict::kContinue;
      }};
      Descend(text, noisy ? 10 : generations, options);
      if (!TrainsNetworks(GetParam())) continue;
      TrainAny([] { return std::make_unique<internal::Pendulum>(); },
               Until(text + " task { control { test_every: 3 test_episodes: 2 "
                            "network { normalize: true } } }",
                     generations),
               {.folder = folder / std::to_string(rule) / "policy", .resume = true});
    }
  }
};

// The test starts its own program again, which finds the folder in a variable.
TEST_P(EveryStrategyResumes, InANewProcessToTheSameBytesWithEveryOptimizer) {
  if (const char* parted = std::getenv("SALTUS_TEST_RESUME")) return RunEveryOptimizer(parted, 10);
  const TemporaryFolder folder;
  RunEveryOptimizer(folder / "whole", 10);
  RunEveryOptimizer(folder / "parted", 5);
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  // A build for another processor names a script that runs this program in an emulator.
  const char* const emulated = std::getenv("SALTUS_TESTS_PROGRAM");
  const fs::path self = emulated != nullptr ? emulated : fs::read_symlink("/proc/self/exe");
  const std::string command = "SALTUS_TEST_RESUME='" + (folder / "parted").string() + "' '" +
                              self.string() + "' --gtest_filter=" + test.test_suite_name() + "." +
                              test.name() + " >/dev/null";
  ASSERT_EQ(std::system(command.c_str()), 0);
  for (std::size_t rule = 0; rule < Optimizers().size(); ++rule) {
    for (const char* kind : {"function", "policy"}) {
      if (kind == std::string("policy") && !TrainsNetworks(GetParam())) continue;
      const fs::path run = fs::path(std::to_string(rule)) / kind;
      EXPECT_EQ(ListCheckpoints(folder / "parted" / run).size(), 2U);
      EXPECT_TRUE(Outputs(folder / "parted" / run) == Outputs(folder / "whole" / run))
          << Optimizers()[rule] << kind;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, EveryStrategyResumes, testing::ValuesIn(EveryStrategyAndCollector()));

class Resume : public testing::Test {
 protected:
  Resume() { Descend("", 6, {.folder = folder_ / "whole"}); }

  void ExpectToEndAsTheWholeRun(const fs::path& run) {
    Descend("", 6, {.folder = run, .resume = true, .notices = [&](const std::string& notice) {
                      notices_ += notice;
                    }});
    EXPECT_TRUE(Outputs(run) == Outputs(folder_ / "whole"));
  }

  TemporaryFolder folder_;
  fs::path run_ = folder_ / "run";
  std::string notices_;
};

TEST_F(Resume, AFailureAtAnyStepOfAnySaveIsReportedAndLosesNothing) {
  for (const std::string call : {"open", "write", "fsync", "rename"}) {
    for (int skip = 0;; ++skip) {
      SCOPED_TRACE(call + " " + std::to_string(skip));
      const fs::path run = folder_ / (call + std::to_string(skip));
      Descend("", 2, {.folder = run});
      try {
        const Fault fault(call, skip);
        Descend("checkpoint { every_generations: 1 keep: 1 }", 4, {.folder = run, .resume = true});
        ASSERT_FALSE(Fault::happened());
        ASSERT_GE(skip, 4);
        break;
      } catch (const std::system_error& error) {
        EXPECT_THAT(error.what(),
                    testing::AllOf(HasSubstr("No space left"), HasSubstr(run.string())));
      }
      EXPECT_GE(Engine::Load(ListCheckpoints(run).at(0)).report().generation, 2);
      ExpectToEndAsTheWholeRun(run);
    }
  }
}

TEST_F(Resume, MetricsAndThenTheCheckpointReachTheDiskBeforeItsName) {
  const Fault never("none", 0);
  Descend("", 1, {.folder = run_});
  EXPECT_THAT(Fault::calls(), HasSubstr("write fsync open write fsync rename open fsync "
                                        "open write write write fsync rename open fsync"));
}

TEST_F(Resume, FallsBackFromADamagedCheckpointAndSaysSo) {
  Descend("checkpoint { every_seconds: 0 keep: 3 }", 5, {.folder = run_});
  const std::vector<fs::path> checkpoints = ListCheckpoints(run_);
  ASSERT_EQ(checkpoints.size(), 3U);
  fs::resize_file(checkpoints[0], fs::file_size(checkpoints[0]) - 1);
  WriteFile(checkpoints[1], "");
  ExpectToEndAsTheWholeRun(run_);
  EXPECT_THAT(notices_, testing::AllOf(HasSubstr("000000005.ckpt: it is cut short"),
                                       HasSubstr("resuming after generation 3")));
  EXPECT_TRUE(fs::exists(checkpoints[0].string() + ".damaged"));
}

TEST_F(Resume, NeverStartsOverAWorkThatItCannotLoad) {
  Descend("", 3, {.folder = run_});
  const std::string outputs = Outputs(run_);
  const auto resume = [&] { Descend("", 6, {.folder = run_, .resume = true}); };
  WriteFile(ListCheckpoints(run_)[0], "rubbish!!!");
  EXPECT_TRUE(Refuses(resume, {"no checkpoint", "000000003.ckpt"}));
  fs::remove(ListCheckpoints(run_)[0]);
  EXPECT_TRUE(Refuses(resume, {"weights but no checkpoint"}));
  EXPECT_TRUE(Outputs(run_) == outputs);
}

TEST_F(Resume, RefusesAnotherProblemByName) {
  Descend("", 3, {.folder = run_});
  const std::string config = ReadFile(run_ / "config.txtpb");
  for (const auto& row :
       {std::pair{"seed: 1", "seed: is 1 now, but 0"},
        std::pair{"open_es { sigma: 0.2 }", "open_es.sigma"},
        std::pair{"optimizer { sgd {} }", "optimizer.sgd: is given now, but adam"},
        std::pair{"cma_es {}", "cma_es: is given now, but open_es"}}) {
    EXPECT_TRUE(
        Refuses([&] { Descend(row.first, 6, {.folder = run_, .resume = true}); }, {row.second}));
  }
  EXPECT_TRUE(Refuses(
      [&] {
        Minimize(internal::Sphere, Floats(3), Until("", 6), {.folder = run_, .resume = true});
      },
      {"another problem", "[37]", "[3]"}));
  EXPECT_TRUE(Refuses([] { Descend("", 1, {.resume = true}); }, {"needs a folder"}));
  EXPECT_EQ(ReadFile(run_ / "config.txtpb"), config);
}

TEST_F(Resume, AnEngineLoadsARunsCheckpointWithItsConfig) {
  const auto result =
      Train([] { return std::make_unique<internal::Pendulum>(); }, Until("", 2), {.folder = run_});
  const Engine engine = Engine::Load(ListCheckpoints(run_)[0], LoadConfig(run_ / "config.txtpb"));
  EXPECT_THAT(MeanOf(engine), testing::ElementsAreArray(result.policy.weights().data(), 4));
  EXPECT_FALSE(Engine::Load(ListCheckpoints(folder_ / "whole")[0], Until("", 7)).stopped());
}

// Another machine on NFS sees no lock on the folder.
TEST_F(Resume, ALockOnTheFoldersFileKeepsARunOut) {
  fs::create_directory(run_);
  {
    internal::File theirs(run_ / "saltus.lock", O_WRONLY | O_CREAT);
    ASSERT_TRUE(theirs.TryLock());
    EXPECT_TRUE(Refuses([&] { Descend("", 1, {.folder = run_}); }, {"in use by another run"}));
    EXPECT_TRUE(theirs.IsAtItsPath());
  }
  const auto try_to_lock = [&](const Report& /*report*/) {
    EXPECT_FALSE(internal::File(run_ / "saltus.lock", O_WRONLY).TryLock());
    return Verdict::kContinue;
  };
  Descend("", 1, {.folder = run_, .observers = {try_to_lock}});
  EXPECT_FALSE(fs::exists(run_ / "saltus.lock"));
}

// It does nothing but note when it is saved.
class IdleStepper final : public internal::Stepper {
 public:
  void Start() override {}
  bool Step(const std::atomic<bool>& /*interrupt*/) override {
    if (++report_.generation == 20) report_.stop_reason = StopReason::kGenerations;
    return true;
  }
  const Report& report() const override { return report_; }
  bool CanSave() const override { return true; }
  void Save(const fs::path& path) const override {
    WriteFile(path, "");
    saved.push_back(report_.generation);
  }
  void Load(const fs::path& /*path*/) override {}

  mutable std::vector<std::int64_t> saved;

 private:
  Report report_;
};

TEST_F(Resume, TheIntervalBetweenSavesStartsWhenASaveHasEnded) {
  const RunOptions options{.folder = run_};
  const internal::Launch launch(Until("checkpoint { every_seconds: 1 every_generations: 15 }", 20),
                                internal::Use::kMinimize, options, internal::Team::Alone(), 1);
  IdleStepper stepper;
  internal::RunLoop(stepper, launch, [&](const fs::path& /*folder*/) {
    if (stepper.saved.size() == 1) std::this_thread::sleep_for(std::chrono::milliseconds(1100));
  });
  EXPECT_THAT(stepper.saved, testing::Not(testing::Contains(16)));
  EXPECT_THAT(stepper.saved, testing::IsSupersetOf({15, 20}));
}

TEST_F(Resume, WeightsFollowTheCheckpointsAndATypedConfigIsKept) {
  fs::create_directory(run_);
  const std::string typed = "open_es {} population: 8 goal: MINIMIZE  # Mine.\n";
  WriteFile(run_ / "config.txtpb", typed);
  Descend("checkpoint { every_generations: 6 }", 9,
          {.folder = run_, .resume = true, .observers = {[&](const Report& report) {
                                             if (report.generation == 8) {
                                               EXPECT_TRUE(
                                                   ReadFile(run_ / "weights.safetensors") ==
                                                   ReadFile(folder_ / "whole/weights.safetensors"));
                                             }
                                             return Verdict::kContinue;
                                           }}});
  EXPECT_EQ(ReadFile(run_ / "config.txtpb.typed"), typed);
}

TEST_F(Resume, TakesANewRateAndAddsUpTotals) {
  const auto first = Descend("", 3, {.folder = run_});
  const auto second =
      Descend("threads: 3 optimizer { learning_rate: 0 }", 6, {.folder = run_, .resume = true});
  EXPECT_EQ(second.mean, first.mean);
  EXPECT_EQ(second.evaluations, 48);
  EXPECT_GE(second.seconds, first.seconds);
  EXPECT_THAT(ReadFile(run_ / "config.txtpb"), HasSubstr("learning_rate: 0\n"));
  EXPECT_EQ(Descend("", 6, {.folder = run_, .resume = true}).seconds, second.seconds);
}

TEST_F(Resume, GoesOnAfterAnExceptionOrAnInterrupt) {
  std::atomic<bool> interrupt = false;
  const auto objective = [&](std::span<const float> x, const Context& context) {
    if (context.ticket == Ticket{2, 3} && !interrupt) throw std::out_of_range("3");
    return internal::Sphere(x);
  };
  EXPECT_THROW(Minimize(objective, RandomFloats(37, 1), Until("", 6), {.folder = run_}),
               std::out_of_range);
  EXPECT_EQ(Engine::Load(ListCheckpoints(run_).at(0)).report().generation, 2);

  const auto interrupting = [&](std::span<const float> x, const Context& context) {
    if (context.ticket == Ticket{4, 3}) interrupt = true;
    return internal::Sphere(x);
  };
  const auto result = Minimize(interrupting, RandomFloats(37, 1), Until("", 6),
                               {.folder = run_, .resume = true, .interrupt = &interrupt});
  EXPECT_EQ(ToString(result.stop_reason), "interrupted");
  EXPECT_EQ(result.generations, 4);
  ExpectToEndAsTheWholeRun(run_);
}

TEST_F(Resume, ARunThatFailedOrDivergedGoesOnOnceItsCauseIsMended) {
  Minimize([](std::span<const float> /*x*/) { return kNoValue; }, RandomFloats(37, 1), Until("", 9),
           {.folder = run_});
  EXPECT_EQ(Descend("", 9, {.folder = run_, .resume = true}).generations, 9);

  const RunOptions other = {.folder = folder_ / "other", .resume = true};
  const std::string wild = "optimizer { learning_rate: 1e30 weight_decay: 1 sgd {} }";
  const std::int64_t generations = Descend(wild, 9, other).generations;
  EXPECT_EQ(Descend(wild, 9, other).stop_reason, StopReason::kDiverged);
  EXPECT_EQ(Descend(wild, 9, other).generations, generations);
  EXPECT_EQ(
      Descend("optimizer { learning_rate: 0.5 weight_decay: 1 sgd {} }", 9, other).generations, 9);
}

}  // namespace
}  // namespace saltus::test::resume_test
