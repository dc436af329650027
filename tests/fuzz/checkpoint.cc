#include <cstring>

#include "base/src/records.h"
#include "saltus/saltus.h"
#include "tests/fuzz/input_file.h"

namespace {

// Gives each record the checksum that it should have, or no mutation would get past the first.
void Reseal(std::string& bytes) {
  std::uint32_t checksum = 0;
  std::uint32_t length = 0;
  for (std::size_t at = 8; at + 8 <= bytes.size(); at += length + 8) {
    std::memcpy(&length, &bytes[at], 4);
    if (length > bytes.size() - at - 8) return;
    checksum = saltus::internal::Crc32(checksum, std::as_bytes(std::span(&bytes[at], length + 4)));
    std::memcpy(&bytes[at + 4 + length], &checksum, 4);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using saltus::test::AllowRefusal;
  std::string bytes(data, size);
  Reseal(bytes);
  const std::string path = saltus::test::InputFile(bytes);
  AllowRefusal([&] {
    saltus::Engine engine = saltus::Engine::Load(path);
    std::vector<float> candidate(engine.layout().size());
    for (const saltus::Ticket ticket : engine.Ask()) {
      engine.Sample(ticket, candidate);
      engine.Tell(ticket, candidate[0]);
    }
    engine.Update();
  });
  AllowRefusal([&] { saltus::Sampler::Load(path); });
  AllowRefusal([&] { saltus::Aggregator::Load(path).Update(); });
  AllowRefusal([&] {
    std::vector<float> weights(2);
    saltus::Optimizer::Load(path).StepAccumulated({{"w", weights}});
  });
  return 0;
}
