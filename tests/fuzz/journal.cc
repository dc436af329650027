#include "saltus/saltus.h"
#include "tests/fuzz/input_file.h"
#include "tests/fuzz/reseal.h"

// Resumes a run of which only the config and the journal are left.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const saltus::Config kConfig = saltus::ParseConfig(R"(
      seed: 1 population: 4 threads: 1 journal: true stop { generations: 2 }
      variable { name: 'rate' lower: 1e-3 upper: 1 log: true }
      variable { name: 'count' lower: 1 upper: 9 integer: true }
      variable { name: 'kind' choice: ['1', '4', '2'] })");
  const auto sum = [](std::span<const double> x) { return x[0] + x[1] + x[2]; };
  const auto folder = saltus::test::EmptyFolder();
  const auto run = [&] {
    saltus::Minimize(sum, std::vector<double>(), kConfig, {.folder = folder, .resume = true});
  };
  run();
  for (const char* name : {"generation-000000002.ckpt", "weights.safetensors"})
    std::filesystem::remove(folder / name);
  saltus::test::WriteInput(folder / "journal.txt", saltus::test::ResealedJournal({data, size}));
  saltus::test::AllowRefusal(run);
  std::filesystem::remove_all(folder);
  return 0;
}
