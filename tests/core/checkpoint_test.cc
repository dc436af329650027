#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/src/records.h"
#include "saltus_private/checkpoint.pb.h"
#include "tests/support/rules.h"
#include "tests/support/support.h"

namespace saltus::test::checkpoint_test {
namespace {

const Layout kLayout = {{"a.weight", {2, 2}}, {"a.bias", {1}}};
constexpr std::string_view kConfig =
    "seed: 3 population: 6 quorum: 0.5 open_es { max_staleness: 2 } optimizer { adam {} parameter "
    "{ name: '*.bias' velocity_type: FLOAT16 } }";

double Score(const Engine& engine, Ticket ticket) {
  const Floats x = CandidateOf(engine, ticket);
  return ticket.member == 1 ? NAN : x[0] - x[4] * x[4];
}

void TellSome(Engine& engine, std::initializer_list<Ticket> tickets) {
  for (const Ticket ticket : tickets) engine.Tell(ticket, Score(engine, ticket));
}

// In the middle of its fourth generation, with results that are open, waiting, late and used.
Engine MidGeneration() {
  Engine engine(ParseConfig(kConfig), kLayout, RandomFloats(5, 1));
  for (std::int64_t generation = 0; generation < 3; ++generation) {
    TellSome(engine, {{generation, 0}, {generation, 1}, {generation, 2}});
    engine.Update();
  }
  TellSome(engine, {{3, 2}, {2, 5}});
  engine.Tell({0, 5}, 0);
  return engine;
}

Floats Finish(Engine engine) {
  EXPECT_THAT(engine.Ask(), testing::SizeIs(5));
  EXPECT_TRUE(Refuses([&] { engine.Tell({2, 0}, 0); }, {"told already"}));
  TellSome(engine, {{1, 4}, {3, 0}});
  const Report report = engine.Update();
  EXPECT_EQ(report.generation, 4);
  EXPECT_EQ(report.evaluations, 13);
  EXPECT_EQ(report.failures, 3);
  EXPECT_EQ(report.too_late, 1);
  Floats state(5);
  engine.Best(state);
  const Floats mean = MeanOf(engine);
  state.insert(state.end(), mean.begin(), mean.end());
  return state;
}

using Records = std::vector<pb::Record>;

Records RecordsOf(const std::filesystem::path& path) {
  Records records;
  for (internal::RecordReader reader(path); reader.bytes_left() > 0;)
    EXPECT_TRUE(records.emplace_back().ParseFromString(std::string(reader.Read())));
  return records;
}

// With checksums that fit.
void WriteRecords(const std::filesystem::path& path, const Records& records) {
  internal::WriteAtomically(path, [&](internal::File& file) {
    internal::RecordWriter writer(file);
    for (const pb::Record& record : records) writer.Write(record.SerializeAsString());
    writer.Flush();
  });
}

void Forge(const std::filesystem::path& from, const std::filesystem::path& to,
           const std::function<void(pb::Record&)>& change) {
  Records records = RecordsOf(from);
  std::ranges::for_each(records, change);
  WriteRecords(to, records);
}

Records::iterator SectionIn(Records& records, const std::string& name) {
  return std::ranges::find(records, name, &pb::Record::section);
}

class Checkpoint : public testing::Test {
 protected:
  Checkpoint() { MidGeneration().Save(good_); }

  TemporaryFolder folder_;
  std::filesystem::path good_ = folder_ / "good.ckpt";
  std::filesystem::path bad_ = folder_ / "bad.ckpt";
  std::function<void()> load_bad_ = [this] { Engine::Load(bad_); };
};

TEST_F(Checkpoint, GoesOnFromTheMiddleOfAGeneration) {
  EXPECT_EQ(Engine::Load(good_).fingerprint(), MidGeneration().fingerprint());
  EXPECT_EQ(Finish(Engine::Load(good_)), Finish(MidGeneration()));
  Engine::Load(good_).Save(bad_);
  EXPECT_TRUE(ReadFile(bad_) == ReadFile(good_));
}

TEST_F(Checkpoint, EachPartHasASectionAndTheDistributionIsFirst) {
  std::vector<std::string> names;
  for (const pb::Record& record : RecordsOf(good_)) {
    if (record.has_section()) names.push_back(record.section());
  }
  EXPECT_THAT(names,
              testing::ElementsAre("distribution", "optimizer", "best", "best_tested", "results"));
  EXPECT_EQ(RecordsOf(good_).front().header().format_version(), 2U);
}

TEST_F(Checkpoint, AnEngineCarriesASectionThatItDoesNotKnowWhereverItIs) {
  Records newer(3);
  newer[0].set_section("from the future");
  newer[1].set_chunk("some bytes");
  ASSERT_TRUE(newer[2].ParseFromString("\xf8\x06\x07"));  // Field 111, which the schema lacks.
  Records expected = RecordsOf(good_);
  expected.insert(expected.end() - 1, newer.begin(), newer.end());
  WriteRecords(folder_ / "expected", expected);
  for (const std::string before : {"distribution", "optimizer", "results", "the end"}) {
    Records records = RecordsOf(good_);
    records.insert(std::min(SectionIn(records, before), records.end() - 1), newer.begin(),
                   newer.end());
    WriteRecords(bad_, records);
    EXPECT_EQ(Sampler::Load(bad_).fingerprint(), MidGeneration().fingerprint());
    EXPECT_EQ(Finish(Engine::Load(bad_)), Finish(MidGeneration()));
    Engine::Load(bad_).Save(bad_);
    EXPECT_TRUE(ReadFile(bad_) == ReadFile(folder_ / "expected")) << before;
  }
}

TEST_F(Checkpoint, SectionsMayComeInAnyOrderButNoneMayBeMissing) {
  for (const std::string first : {"optimizer", "best", "best_tested", "results"}) {
    Records records = RecordsOf(good_);
    std::rotate(SectionIn(records, "distribution"), SectionIn(records, first), records.end() - 1);
    WriteRecords(bad_, records);
    Engine::Load(bad_).Save(bad_);
    EXPECT_TRUE(ReadFile(bad_) == ReadFile(good_)) << first;

    SectionIn(records, first)->set_section("another");
    WriteRecords(bad_, records);
    EXPECT_TRUE(Refuses(load_bad_, {"damaged", "list of sections"})) << first;
  }
}

TEST_F(Checkpoint, EveryTruncationAndEveryFlippedBitIsRefused) {
  const std::string bytes = ReadFile(good_);
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    WriteFile(bad_, bytes.substr(0, i));
    ASSERT_TRUE(Refuses(load_bad_, {"bad.ckpt", "damaged"})) << "cut at " << i;
    for (int bit = 0; bit < 8; ++bit) {
      std::string flipped = bytes;
      flipped[i] = static_cast<char>(flipped[i] ^ (1 << bit));
      WriteFile(bad_, flipped);
      ASSERT_TRUE(Refuses(load_bad_, {"bad.ckpt", "damaged"})) << "flipped in " << i;
    }
  }
  WriteFile(bad_, bytes + '\0');
  EXPECT_TRUE(Refuses(load_bad_, {"damaged"}));
}

TEST_F(Checkpoint, AForgedLengthIsRefusedBeforeItIsAllocated) {
  // Each is refused for what the file lacks, and not for what this machine lacks.
  Forge(good_, bad_, [](pb::Record& record) {
    if (record.has_shape()) record.mutable_shape()->set_extent(0, 1LL << 31);
  });
  EXPECT_TRUE(Refuses(load_bad_, {"promises more than it holds"}));
  EXPECT_TRUE(Refuses([&] { Sampler::Load(bad_); }, {"promises more than it holds"}));
  Forge(good_, bad_, [](pb::Record& record) {
    if (record.has_config()) record.set_config("population: 16000000");
  });
  EXPECT_TRUE(Refuses(load_bad_, {"promises more than it holds"}));
  Forge(good_, bad_, [](pb::Record& record) {
    if (record.has_search()) record.mutable_search()->set_tensors(1ULL << 60);
  });
  EXPECT_TRUE(Refuses(load_bad_, {"damaged"}));
  WriteFile(bad_, ReadFile(good_).replace(8, 4, "\xFF\xFF\xFF\x7F"));
  EXPECT_TRUE(Refuses(load_bad_, {"impossible length"}));

  Optimizer optimizer = Make("adam {}");
  Floats weights(3);
  optimizer.Declare({{"w", weights}});
  optimizer.Save(good_);
  Forge(good_, bad_, [](pb::Record& record) {
    if (record.has_tensor()) record.mutable_tensor()->set_size(1ULL << 33);
  });
  EXPECT_TRUE(Refuses([&] { Optimizer::Load(bad_); }, {"promises more than it holds"}));
}

TEST_F(Checkpoint, ANewerOrOtherFileIsRefusedByName) {
  Forge(good_, bad_, [](pb::Record& record) {
    if (record.has_header()) record.mutable_header()->set_format_version(99);
  });
  EXPECT_TRUE(Refuses(load_bad_, {"bad.ckpt", "format version 99"}));
  Forge(good_, bad_, [](pb::Record& record) {
    if (record.has_search()) record.mutable_search()->set_noise_version(7);
  });
  EXPECT_TRUE(Refuses(load_bad_, {"noise stream 7"}));
  EXPECT_TRUE(Refuses([&] { Optimizer::Load(good_); }, {"a search, not an optimizer"}));
}

TEST_F(Checkpoint, LoadTakesAConfigThatDiffersOnlyAsAResumeMay) {
  Config config = ParseConfig(kConfig);
  config.Set("optimizer.learning_rate", "0");
  config.Set("stop.generations", "3");
  Engine frozen = Engine::Load(good_, config);
  EXPECT_TRUE(frozen.stopped());
  TellSome(frozen, {{3, 0}});
  frozen.Update();
  EXPECT_EQ(MeanOf(frozen), MeanOf(MidGeneration()));
  config.Set("seed", "4");
  EXPECT_TRUE(
      Refuses([&] { Engine::Load(good_, config); }, {"seed: is 4 now, but 3 in", "good.ckpt"}));
}

TEST_F(Checkpoint, LargeArraysStreamInChunks) {
  const Engine engine(Config(), RandomFloats(200001, 1));
  engine.Save(bad_);
  std::size_t longest = 0;
  Forge(bad_, good_,
        [&](pb::Record& record) { longest = std::max(longest, record.ByteSizeLong()); });
  EXPECT_LT(longest, 300000U);
  EXPECT_TRUE(MeanOf(Engine::Load(good_)) == MeanOf(engine));
}

// Files in tests/fixtures are never rewritten. A new format version adds its own.
TEST(OldFiles, ASearchInFormat1GoesOn) {
  const char* path = SALTUS_SOURCE_DIR "/tests/fixtures/search-format-1.ckpt";
  EXPECT_THAT(Finish(Engine::Load(path)),
              testing::Pointwise(testing::FloatNear(1e-5), Finish(MidGeneration())));
  EXPECT_EQ(Sampler::Load(path).generation(), 3);
}

TEST(OldFiles, ASearchInFormat2GoesOn) {
  const char* path = SALTUS_SOURCE_DIR "/tests/fixtures/search-format-2.ckpt";
  EXPECT_THAT(Finish(Engine::Load(path)),
              testing::Pointwise(testing::FloatNear(1e-5), Finish(MidGeneration())));
  EXPECT_EQ(Sampler::Load(path).generation(), 3);
}

TEST(OldFiles, AMinimisedResultInFormat1KeepsItsSign) {
  // It minimises over two members, and was told 3 for the first.
  Engine engine = Engine::Load(SALTUS_SOURCE_DIR "/tests/fixtures/minimize-format-1.ckpt");
  engine.Tell({0, 1}, 5);
  const Report report = engine.Update();
  EXPECT_EQ(report.fitness_best, 3);
  EXPECT_EQ(report.fitness_mean, 4);
}

TEST(OldFiles, APolicyInFormat1Loads) {
  const Policy policy =
      Policy::Load(SALTUS_SOURCE_DIR "/tests/fixtures/policy-format-1.safetensors");
  EXPECT_EQ(policy.actions(), Continuous(1, -2, 2));
  EXPECT_EQ(policy.layout().size(), 11U);  // A 3-2-1 network.
}

TEST(OldFiles, AnOptimizerInFormat1GoesOn) {
  // It holds SGD at rate 1 with momentum 0.5, a velocity of (2, 4), and an accumulated (1, 1).
  const char* path = SALTUS_SOURCE_DIR "/tests/fixtures/optimizer-format-1.ckpt";
  Floats weights(2);
  Optimizer::Load(path).StepAccumulated({{"w", weights}});
  EXPECT_THAT(weights, testing::ElementsAre(-2, -3));
}

TEST(OldFiles, AnAggregatorInFormat1GoesOn) {
  // It holds weights (1, 2), SGD at rate 1 with momentum 0.5 whose last step was (2, 0), a private
  // weight of 7, and a change of (4, 0) from one sample.
  Aggregator aggregator =
      Aggregator::Load(SALTUS_SOURCE_DIR "/tests/fixtures/aggregator-format-1.ckpt");
  aggregator.Add(Floats{1, 6, 0}, 3);
  EXPECT_EQ(aggregator.Update().samples, 4);
  EXPECT_THAT(Floats(aggregator.weights().begin(), aggregator.weights().end()),
              testing::ElementsAre(3, 5, 7));
}

}  // namespace
}  // namespace saltus::test::checkpoint_test
