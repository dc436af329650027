#ifndef SALTUS_TESTS_FUZZ_INPUT_FILE_H_
#define SALTUS_TESTS_FUZZ_INPUT_FILE_H_

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace saltus::test {

// The path of a file in memory that holds these bytes, until the next call.
inline std::string InputFile(std::string_view bytes) {
  static const int kDescriptor = memfd_create("input", 0);
  if (ftruncate(kDescriptor, 0) != 0 ||
      pwrite(kDescriptor, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    std::abort();
  return "/proc/self/fd/" + std::to_string(kDescriptor);
}

// It is this process's own. The caller removes it.
inline std::filesystem::path EmptyFolder() {
  auto folder = std::filesystem::temp_directory_path() / ("fuzz-" + std::to_string(getpid()));
  std::filesystem::remove_all(folder);
  std::filesystem::create_directory(folder);
  return folder;
}

inline void WriteInput(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

// A refusal is a right answer. Any other exception is a finding.
template <class Action>
void AllowRefusal(Action action) {
  try {
    action();
  } catch (const std::invalid_argument&) {
    return;
  }
}

}  // namespace saltus::test

#endif  // SALTUS_TESTS_FUZZ_INPUT_FILE_H_
