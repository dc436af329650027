#include "saltus/saltus.h"
#include "tests/fuzz/input_file.h"
#include "tests/fuzz/reseal.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using saltus::test::AllowRefusal;
  const std::string path = saltus::test::InputFile(saltus::test::ResealedCheckpoint({data, size}));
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
