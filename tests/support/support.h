#ifndef SALTUS_TESTS_SUPPORT_SUPPORT_H_
#define SALTUS_TESTS_SUPPORT_SUPPORT_H_

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "saltus/saltus.h"

namespace saltus::test {

// Passes if `action` throws std::invalid_argument with each of `words` in its message.
testing::AssertionResult Refuses(const std::function<void()>& action,
                                 std::initializer_list<std::string> words);

// A new folder, removed with all that it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

std::string ReadFile(const std::filesystem::path& path);
void WriteFile(const std::filesystem::path& path, const std::string& bytes);

// Runs `body` on each SIMD target that this machine has, or only on those with FMA.
void OnEveryTarget(const std::function<void()>& body);
void OnEveryFmaTarget(const std::function<void()>& body);
bool TargetHasFma();

// Seeded, and uniform between -1 and 1.
std::vector<float> RandomFloats(std::size_t size, std::uint32_t seed);

// Around the vector widths, the noise block and the tiles.
inline const std::vector<std::size_t> kAwkwardLengths = {
    1, 2, 3, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 65, 1023, 1025, 2047, 2049, 4133};

// The calls to operator new so far, on all threads.
std::int64_t Allocations();

// Tells one fitness for each member, in order, and updates.
Report TellAndUpdate(Engine& engine, const std::vector<double>& fitness);
std::vector<float> MeanOf(const Engine& engine);
std::vector<float> CandidateOf(const Engine& engine, Ticket ticket);

}  // namespace saltus::test

#endif  // SALTUS_TESTS_SUPPORT_SUPPORT_H_
