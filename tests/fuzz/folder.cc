// Replaces one file of a stored run, and gives the folder to every reader. An input is the file's
// path below the fixtures, a line break, and its contents. No task is trained, so no command runs.

#include <map>

#include "cli/src/report/page.h"
#include "demo/differential_evolution.h"
#include "saltus/saltus.h"
#include "tests/fuzz/input_file.h"
#include "tests/fuzz/reseal.h"

namespace saltus::test {
namespace {

namespace fs = std::filesystem;

const fs::path kFixtures = fs::path(SALTUS_SOURCE_DIR) / "tests/fixtures";

const std::map<std::string, fs::path>& StoredFiles() {
  static const auto kFiles = [] {
    std::map<std::string, fs::path> files;
    for (const fs::path& path : fs::recursive_directory_iterator(kFixtures)) {
      if (fs::exists(path.parent_path() / "config.txtpb"))
        files[path.lexically_relative(kFixtures).string()] = path;
    }
    return files;
  }();
  return kFiles;
}

Outputs Measure(std::span<const double> x) { return {{"cost", x[0] * x[0]}, {"size", x[1]}}; }

void SearchFrom(const fs::path& stored, const fs::path& folder) {
  Config config = LoadConfig(stored / "config.txtpb");
  config.Set("stop.generations", "6");
  config.Set("threads", "1");
  Config with_prior = config;
  with_prior.Set("prior[0].path", folder.string());
  AllowRefusal([&] { Minimize(Measure, std::vector<double>(), with_prior); });
  AllowRefusal([&] {
    Minimize(Measure, std::vector<double>(), config, {.folder = folder, .resume = true});
  });
}

void ReplayLog(const fs::path& stored, const fs::path& folder) {
  std::uint32_t checksum = 0;
  std::ifstream(stored.parent_path() / "checksum.txt") >> checksum;
  const WeightlessLog log(folder);
  log.Replay({.checksum = checksum, .apply = [](const WeightStep& /*step*/) { return true; }});
}

void ReadAll(const fs::path& stored, const fs::path& folder) {
  const auto act = [](Policy policy) {
    std::vector<float> action(policy.actions().size());
    policy.Act(std::vector<float>(policy.observations(), 1), action);
  };
  AllowRefusal([&] { LoadHistory(folder); });
  AllowRefusal([&] { LoadMembers(folder); });
  AllowRefusal([&] { act(Policy::Load(folder)); });
  AllowRefusal([&] { act(Policy::LoadMember(folder, 0)); });
  AllowRefusal([&] { ReplayLog(stored, folder); });
  AllowRefusal([&] { internal::WriteReport(std::array{folder}, folder / "report.html"); });
  if (stored.parent_path().filename() == "functions") SearchFrom(stored, folder);
}

}  // namespace
}  // namespace saltus::test

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace saltus::test;  // NOLINT(google-build-using-namespace)
  [[maybe_unused]] static const bool kRegistered = (differential_evolution::Register(), true);
  const std::string input(data, size);
  const std::size_t end = input.find('\n');
  const auto file = StoredFiles().find(input.substr(0, end));
  if (end == std::string::npos || file == StoredFiles().end()) return 0;
  const fs::path& path = file->second;
  std::string bytes = input.substr(end + 1);
  if (path.extension() == ".ckpt") bytes = ResealedCheckpoint(bytes);
  if (path.filename() == "journal.txt") bytes = ResealedJournal(bytes);

  const fs::path folder = EmptyFolder();
  fs::copy(path.parent_path(), folder);
  WriteInput(folder / path.filename(), bytes);
  ReadAll(path.parent_path(), folder);
  fs::remove_all(folder);
  return 0;
}
