#include "base/src/memory.h"

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <new>

#include "base/src/arithmetic.h"
#include "base/src/errors.h"
#include "base/src/system.h"

namespace saltus::internal {
namespace {

double MemoryLimit(double held) {
  double limit = std::min(PhysicalMemoryBytes(), GroupMemoryLimit());
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur != RLIM_INFINITY)
    limit = std::min(limit, static_cast<double>(space.rlim_cur) - MappedBytes() + held);
  return limit;
}

}  // namespace

void* AllocateAligned(std::size_t bytes) {
  constexpr std::size_t kCacheLines = 128;  // Prefetchers fetch lines in pairs.
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  if (bytes == 0) return nullptr;
  const std::size_t alignment = bytes >= kHugePage ? kHugePage : kCacheLines;
  const std::size_t padded = RoundUp(bytes, alignment);
  void* data = std::aligned_alloc(alignment, padded);
  if (data == nullptr) throw std::bad_alloc();
  if (alignment == kHugePage) PreferHugePages(data, padded);
  return std::memset(data, 0, bytes);
}

std::string FormatBytes(double bytes) {
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB"};
  std::size_t unit = 0;
  for (bytes /= 1024; bytes >= 1024 && unit + 1 < kUnits.size(); bytes /= 1024) ++unit;
  return fmt::format("{:.1f} {}", bytes, kUnits[unit]);
}

void RequireMemory(double bytes, std::string_view what, std::string_view advice, double held) {
  constexpr double kAlwaysFits = 1 << 20;
  if (bytes < kAlwaysFits) return;
  if (const double limit = MemoryLimit(held); bytes > limit) {
    Refuse("{} needs {} of memory ({:.0f} bytes), but this process may use {}; {}", what,
           FormatBytes(bytes), bytes, FormatBytes(limit), advice);
  }
}

}  // namespace saltus::internal
