#include "run/src/loop/shared_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <string>

#include "base/src/files.h"
#include "base/src/system.h"

namespace saltus::internal {
namespace {

class MemoryFile {
 public:
  MemoryFile() : descriptor_(OpenMemoryFile()) {
    if (descriptor_ < 0) ThrowFileError(errno, "create", "a file in memory");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  std::filesystem::path path() const { return LinkToDescriptor(descriptor_); }

 private:
  int descriptor_;
};

}  // namespace

void ShareFile(Team& team, const std::filesystem::path& path,
               FunctionRef<void(const std::filesystem::path&)> use) {
  if (team.alone() || !team.Any(!path.empty())) return;
  constexpr std::size_t kChunkBytes = 1 << 22;
  const MemoryFile copy;
  File file(team.leads() ? path : copy.path(), team.leads() ? O_RDONLY : O_WRONLY);
  for (std::string chunk;;) {
    chunk.resize(team.leads() ? kChunkBytes : 0);
    chunk.resize(file.Read(std::as_writable_bytes(std::span(chunk))));
    chunk = std::move(team.ShareBytes(chunk).front());
    if (chunk.empty()) break;
    if (!team.leads()) file.Write(chunk);
  }
  if (!team.leads()) use(copy.path());
}

}  // namespace saltus::internal
