#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/src/records.h"
#include "saltus/saltus.h"
#include "tests/fuzz/input_file.h"

namespace {

// Gives each line the checksum that it should have, or no mutation would get past it.
void WriteResealed(std::string_view text, const std::filesystem::path& path) {
  constexpr std::size_t kStampSize = 9;
  std::ofstream file(path, std::ios::binary);
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    if (line.size() > kStampSize) {
      line.erase(0, kStampSize);
      file << fmt::format("{:08x} ", saltus::internal::Crc32(0, std::as_bytes(std::span(line))));
    }
    file << line << (lines.eof() ? "" : "\n");
  }
}

}  // namespace

// Resumes a run of which only the config and the journal are left.
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  static const saltus::Config kConfig = saltus::ParseConfig(R"(
      seed: 1 population: 4 threads: 1 journal: true stop { generations: 2 }
      variable { name: 'rate' lower: 1e-3 upper: 1 log: true }
      variable { name: 'count' lower: 1 upper: 9 integer: true }
      variable { name: 'kind' choice: ['1', '4', '2'] })");
  const auto sum = [](std::span<const double> x) { return x[0] + x[1] + x[2]; };
  const auto folder = std::filesystem::temp_directory_path() / fmt::format("journal-{}", getpid());
  const auto run = [&] {
    saltus::Minimize(sum, std::vector<double>(), kConfig, {.folder = folder, .resume = true});
  };
  run();
  for (const char* name : {"generation-000000002.ckpt", "weights.safetensors"})
    std::filesystem::remove(folder / name);
  WriteResealed({data, size}, folder / "journal.txt");
  saltus::test::AllowRefusal(run);
  std::filesystem::remove_all(folder);
  return 0;
}
