#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <string>

#include "base/src/system.h"

namespace saltus::internal {

std::filesystem::path OwnBinary() {
  static const char kInThisBinary = 0;
  Dl_info symbol{};
  void* found = nullptr;
  if (dladdr1(&kInThisBinary, &symbol, &found, RTLD_DL_LINKMAP) == 0) return {};
  // The loader has no name for the program itself.
  const char* const name = static_cast<const link_map*>(found)->l_name;
  std::error_code unknown;
  return std::filesystem::canonical(*name != '\0' ? name : "/proc/self/exe", unknown);
}

std::filesystem::path LinkToDescriptor(int descriptor) {
  return "/proc/self/fd/" + std::to_string(descriptor);
}

int OpenMemoryFile() { return memfd_create("saltus", MFD_CLOEXEC); }

bool OpenChannel(bool two_way, std::array<int, 2>& ends) {
  return (two_way ? socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data())
                  : pipe2(ends.data(), O_CLOEXEC)) == 0;
}

}  // namespace saltus::internal
