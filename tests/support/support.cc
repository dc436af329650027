#include "tests/support/support.h"

#include <hwy/targets.h>

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>
#include <stdexcept>

#include "base/src/simd.h"

namespace saltus::test {

testing::AssertionResult Refuses(const std::function<void()>& action,
                                 std::initializer_list<std::string> words) {
  try {
    action();
  } catch (const std::invalid_argument& error) {
    const std::string message = error.what();
    for (const std::string& word : words) {
      if (message.find(word) == std::string::npos) {
        return testing::AssertionFailure() << "no '" << word << "' in: " << message;
      }
    }
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "nothing was refused";
}

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "saltus-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot create " + name);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ReadFile(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

void WriteFile(const std::filesystem::path& path, const std::string& bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

bool TargetHasFma() {
  const std::string name = internal::SimdTargetName();
  return name != "EMU128" && name != "SSE4";
}

void OnEveryTarget(const std::function<void()>& body) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    SCOPED_TRACE(internal::SimdTargetName());
    body();
  }
  hwy::SetSupportedTargetsForTest(0);
}

void OnEveryFmaTarget(const std::function<void()>& body) {
  OnEveryTarget([&] {
    if (TargetHasFma()) body();
  });
}

std::vector<float> RandomFloats(std::size_t size, std::uint32_t seed) {
  std::mt19937 generator(seed);
  std::vector<float> values(size);
  for (float& value : values) value = static_cast<float>(generator() >> 8) * 0x1p-23F - 1;
  return values;
}

Report TellAndUpdate(Engine& engine, const std::vector<double>& fitness) {
  for (const Ticket ticket : engine.Ask()) engine.Tell(ticket, fitness.at(ticket.member));
  return engine.Update();
}

std::vector<float> MeanOf(const Engine& engine) {
  std::vector<float> mean(engine.layout().size());
  engine.Mean(mean);
  return mean;
}

std::vector<float> CandidateOf(const Engine& engine, Ticket ticket) {
  std::vector<float> candidate(engine.layout().size());
  engine.Sample(ticket, candidate);
  return candidate;
}

}  // namespace saltus::test
