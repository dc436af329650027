#include <clocale>
#include <cstdlib>
#include <locale>

#include "proto/src/complete.h"
#include "proto/src/schema.h"
#include "tests/support/support.h"

namespace saltus::test::config_test {
namespace {

using internal::Settings;
using internal::Use;
using testing::HasSubstr;

pb::Config Parsed(const std::string& text) { return Settings::Of(ParseConfig(text)).message; }
Settings Completed(const std::string& text, Use use = Use::kAskTell) {
  return Complete(Settings::Of(ParseConfig(text)), use);
}

TEST(Config, EmptyTextCompletesToOpenEsWithAdamFor1000Generations) {
  const pb::Config config = Completed("").message;
  EXPECT_TRUE(config.open_es().has_sigma());
  EXPECT_TRUE(config.optimizer().adam().has_beta1());
  EXPECT_EQ(config.stop().generations(), 1000);
  EXPECT_EQ(config.goal(), pb::Config::MAXIMIZE);
  EXPECT_FALSE(Completed("stop { seconds: 5 }").message.stop().has_generations());
}

TEST(Config, CompletingACompleteConfigChangesNothing) {
  for (const char* text :
       {"task { function {} }",
        "task { control { environment: 'pendulum' network { hidden: [3, 4] } } } "
        "optimizer { sgd {} parameter { name: '*.bias' weight_decay: 0.1 } }"}) {
    const std::string once = Completed(text, Use::kTask).ToConfig().ToText();
    EXPECT_EQ(Completed(once, Use::kTask).ToConfig().ToText(), once);
  }
}

TEST(Config, RefusalsNameLineFieldValueAndRule) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"optimizer {\n adam {\n beta1: 1 } }",
       "line 3: optimizer.adam.beta1 = 1: must be at least 0 and below 1"},
      {"optimizer { learning_rate: nan }",
       "optimizer.learning_rate = nan: must be a finite number"},
      {"stop { target: -inf }", "stop.target = -inf: must be a finite number"},
      {"open_es { sigma: 0 }", "open_es.sigma = 0: must be at least 1e-15"},
      {"\npopulation: 7 open_es {}", "line 2: population = 7: must be even"},
      {"population: 2000000000", "at most 16777216; use a smaller population"},
      {"task { function { dimension: 0 } }", "task.function.dimension = 0: must be at least 1"},
      {"task { control { network {\nhidden: [4, 0] } } }",
       "line 2: task.control.network.hidden[1] = 0"},
      {"seed: 1\nopen_es { sigma: 0,25 }", "line 2: a comma inside a number"},
      {"seed: 1\nsigma\n\n: 3", "line 2: unknown field \"sigma\"; the fields of Config are seed,"},
      {"goal: BEST\n\nseed: 1", "line 1: goal = BEST: must be one of MAXIMIZE, MINIMIZE"},
      {"population: 2.5", "population: 2.5"},
      {"seed: -1", "seed: -1"},
      {"seed: 18446744073709551616", "out of range"},
      {"seed: 1 seed: 2", "multiple times"},
      {"optimizer { sgd {} adam {} }", "sgd and adam are both given; choose one rule"},
      {"stop {", "a closing brace is missing"},
      {"task { function { name: sphere } }", "put text in quotes"},
      {"task { function { name: \u201csphere\u201d } }", "curly quote"},
      {"goal: MAXIMIZE task { function {} }", "goal = MAXIMIZE: contradicts task.function"},
      {"repeats: 2 task { control {} }", "use task.control.episodes"},
      {"optimizer { sgd { dampening: 0.5 } }", "dampening = 0.5: needs a momentum"},
      {"optimizer { sgd { momentum: 0.9 dampening: 0.5 nesterov: true } }",
       "cannot go with nesterov"},
      {"optimizer { sgd { nesterov: true } }", "nesterov = true: needs a momentum"},
      {"optimizer { name: 'adam' }", "belongs inside `parameter`"},
      {"optimizer { parameter { learning_rate: 1 } }", "parameter[0]: needs a name"},
      {"optimizer { parameter { name: 'a' sgd {} } }", "one rule, which is adam"},
      {"optimizer { parameter { name: 'a' parameter { name: 'b' } } }", "cannot be set inside"},
      {std::string("\xFF\xFEs\0e\0", 6), "not UTF-8"},
      {std::string((1 << 20) + 1, ' '), "at most 1048576 bytes"},
  };
  for (const auto& row : cases) {
    EXPECT_TRUE(Refuses([&] { ParseConfig(row.first); }, {row.second}));
  }
}

TEST(Config, DeepNestingIsRefused) {
  std::string text = "optimizer {";
  for (int i = 0; i < 50000; ++i) text += "parameter {";
  EXPECT_TRUE(Refuses([&] { ParseConfig(text); }, {"too deep"}));
}

TEST(Config, WhatAUseWouldIgnoreIsRefused) {
  EXPECT_TRUE(Refuses([] { Completed("population: 7"); }, {"population = 7", "even"}));
  EXPECT_TRUE(Refuses([] { Completed("repeats: 3"); }, {"repeats = 3"}));
  EXPECT_TRUE(Refuses([] { Completed("stop { steps: 9 }"); }, {"stop.steps = 9"}));
  EXPECT_TRUE(Refuses([] { Completed("stop { steps: 9 }", Use::kMinimize); }, {"stop.steps = 9"}));
  EXPECT_TRUE(Refuses([] { Engine(ParseConfig("stop { evaluations: 9 }"), std::vector<float>(1)); },
                      {"at least 64"}));
  EXPECT_TRUE(Refuses([] { Completed("goal: MAXIMIZE", Use::kMinimize); }, {"goal", "Minimize"}));
  EXPECT_TRUE(Refuses([] { Completed("goal: MINIMIZE", Use::kTrain); }, {"goal", "Train"}));
  EXPECT_TRUE(
      Refuses([] { Completed("task { control { environment: 'cartpole' } }", Use::kTrain); },
              {"must be left out"}));
  EXPECT_TRUE(Refuses([] { Completed("", Use::kTask); }, {"task: is needed"}));
}

TEST(Config, TextAsEditorsSaveItReadsTheSame) {
  const std::string clean = ParseConfig(
                                "seed: 10 goal: MINIMIZE open_es { sigma: 0.25 mirrored: false } "
                                "stop { evaluations: 100000 }")
                                .ToText();
  const std::string rest =
      "goal: MINIMIZE open_es { sigma: 0.25 mirrored: false } stop { evaluations: 100000 }";
  const std::string stop = " stop { evaluations: 1e5 }";
  const std::string other_stop = " stop { evaluations: 0.1e+6 }";
  for (const std::string& text : std::vector<std::string>{
           "\xEF\xBB\xBFseed: 10\r\n" + rest, "# caf\u00e9\rseed:\t10\r" + rest,
           "# caf\xE9 'a\n\nseed: 010 " + rest,
           "SEED: +10 Goal: # it's\n minimize Open_ES: { Sigma: .25; mirrored: FALSE }," + stop,
           "seed: 10.0 goal: MINIMIZE open_es { sigma: 25E-2 mirrored: False }" + other_stop}) {
    EXPECT_EQ(ParseConfig(text).ToText(), clean) << text;
  }
}

TEST(Config, StringsAndLargeSeedsAreKeptExactly) {
  EXPECT_EQ(Parsed("seed: 18446744073709551615").seed(), 18446744073709551615U);
  EXPECT_EQ(Parsed("seed: 1.234567890123456789e18").seed(), 1234567890123456789U);
  EXPECT_EQ(Parsed("seed: 0x1E").seed(), 30U);
  EXPECT_EQ(
      Parsed(R"(optimizer { parameter { name: "A\"#1e5 010" } })").optimizer().parameter(0).name(),
      "A\"#1e5 010");
}

TEST(Config, LoadNamesTheFile) {
  const TemporaryFolder folder;
  WriteFile(folder / "r\u00e9glage.txtpb", "\nthreads: -1\n");
  EXPECT_TRUE(Refuses([&] { LoadConfig(folder / "r\u00e9glage.txtpb"); },
                      {"r\u00e9glage.txtpb:2: threads = -1"}));
  EXPECT_TRUE(Refuses([&] { LoadConfig(folder / "absent"); }, {"absent", "No such file"}));
  EXPECT_TRUE(Refuses([&] { LoadConfig(folder / "."); }, {"Is a directory"}));
}

TEST(Config, SetReplacesValuesListsAndBlocks) {
  Config config =
      ParseConfig("optimizer { adam { beta1: 0.5 } } task { control { network { hidden: [8] } } }");
  const Config before = config;
  config.Set("stop.generations", "1e3");
  config.Set("task.control.network.hidden", "[1, 2]");
  config.Set("task.control.network.hidden", "3,4");
  config.Set("task.control.network.activation", "relu");
  config.Set("task.control.environment", "a \"b\" $(date)");
  config.Set("optimizer.sgd", "{ momentum: 0.9 }");
  config.Set("optimizer.parameter[0].learning_rate", "1");
  config.Set("optimizer.parameter[0]", "{ name: '*.bias' }");
  config.Set("optimizer.parameter[0].weight_decay", "0");
  EXPECT_EQ(config.ToText(), ParseConfig(R"pb(
                               optimizer {
                                 sgd { momentum: 0.9 }
                                 parameter { name: "*.bias" weight_decay: 0 }
                               }
                               stop { generations: 1000 }
                               task {
                                 control {
                                   environment: "a \"b\" $(date)"
                                   network {
                                     hidden: [ 3, 4 ]
                                     activation: RELU
                                   }
                                 }
                               }
                             )pb")
                                 .ToText());
  EXPECT_THAT(before.ToText(), HasSubstr("beta1: 0.5"));
}

TEST(Config, ARefusedSetChangesNothing) {
  Config config = ParseConfig("seed: 3");
  const std::vector<std::array<std::string, 3>> cases = {
      {"stop.generation", "5", "unknown field \"generation\""},
      {"open_es.sigma", "-1", "open_es.sigma = -1"},
      {"open_es.sigma", "0,25", "comma"},
      {"seed", "", "cannot set seed"},
      {"seed", "1 threads: 2", "more than one value"},
      {"seed.x", "1", "has no fields"},
      {"optimizer.parameter[1].name", "a", "index from [0] to [0]"},
      {"optimizer.parameter[x].name", "a", "takes an index"},
      {"", "1", "unknown field"}};
  for (const auto& row : cases) {
    EXPECT_TRUE(Refuses([&] { config.Set(row[0], row[1]); }, {row[2]}));
    EXPECT_EQ(config.ToText(), "seed: 3\n");
  }
}

TEST(Config, EveryFieldIsDocumentedAndEveryDefaultIsInRange) {
  const auto& file = *pb::Config::GetDescriptor()->file();
  for (int i = 0; i < file.message_type_count(); ++i) {
    const internal::Descriptor& type = *file.message_type(i);
    for (int f = 0; f < type.field_count() && type.name() != "FieldSpec"; ++f) {
      const internal::Field& field = *type.field(f);
      const pb::FieldSpec& spec = internal::SpecOf(field);
      EXPECT_FALSE(spec.doc().empty()) << field.full_name();
      EXPECT_EQ(spec.has_max_items(), field.is_repeated()) << field.full_name();
      if (!field.has_default_value() || field.cpp_type() != internal::Field::CPPTYPE_DOUBLE)
        continue;
      EXPECT_TRUE(!spec.has_min() || field.default_value_double() >= spec.min())
          << field.full_name();
      EXPECT_TRUE(!spec.has_max() || field.default_value_double() <= spec.max())
          << field.full_name();
    }
  }
}

TEST(Config, NumbersIgnoreADecimalCommaLocale) {
  const TemporaryFolder folder;
  const std::string compile =
      "localedef -i de_DE -f ISO-8859-1 '" + (folder / "de_DE").string() + "'";
  ASSERT_EQ(std::system(compile.c_str()), 0);
  setenv("LOCPATH", (folder / "").c_str(), 1);
  std::locale::global(std::locale("de_DE"));
  ASSERT_STREQ(std::localeconv()->decimal_point, ",");

  const Config config =
      ParseConfig("population: 1000 open_es { sigma: 0.25 } stop { generations: 1 }");
  EXPECT_THAT(config.ToText(), HasSubstr("sigma: 0.25\n"));
  Minimize([](std::span<const float> /*x*/) { return 1.5; }, std::vector<float>{1}, config,
           {.folder = folder / "run"});
  std::locale::global(std::locale::classic());
  EXPECT_THAT(ReadFile(folder / "run/metrics.csv"),
              testing::ContainsRegex("\n1,1000,0,[0-9.e-]+,1.5,1.5,,,0.25,0\n"));
}

}  // namespace
}  // namespace saltus::test::config_test
