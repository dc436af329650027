#ifndef SALTUS_BASE_SRC_SYSTEM_H_
#define SALTUS_BASE_SRC_SYSTEM_H_

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <filesystem>
#include <span>
#include <vector>

// All that Saltus needs beyond standard C++ and POSIX. base/src/linux implements it, and a port to
// another system starts with a folder beside that one.
namespace saltus::internal {

// The tightest limits of the process's control groups and their parents, in cgroup v1 and v2.
// They are infinite without one. `root` holds proc and sys.
double GroupCoreLimit(const std::filesystem::path& root = "/");
double GroupMemoryLimit(const std::filesystem::path& root = "/");

// The numbers of the cores that the calling thread may run on.
std::vector<int> AllowedCores();
// Moves the calling thread to these cores, unless there are none. It is async-signal-safe.
void UseCores(std::span<const int> cores);

// The size of a core's data cache of level 1 or 2, or 0 if that is unknown.
std::size_t DataCacheBytes(int level);
double PhysicalMemoryBytes();
// The address space that the process has taken.
double MappedBytes();
// Only a hint.
void PreferHugePages(void* data, std::size_t bytes);

// The program or shared library that this code is part of. It is empty if that is unknown.
std::filesystem::path OwnBinary();
// A link that opens the descriptor's file, and that points to the file's present name.
std::filesystem::path LinkToDescriptor(int descriptor);
// A file that has no name and is on no disk. Returns its descriptor, or -1 and sets errno.
int OpenMemoryFile();
// A pipe, or with `two_way` a pair of sockets that keep messages apart. No command inherits either
// end. Returns false and sets errno if there is no room.
bool OpenChannel(bool two_way, std::array<int, 2>& ends);

// Has this process killed when its parent ends. It is async-signal-safe.
void DieWithParent();

// A guard is a process between Saltus and a command. It starts the command in a process group of
// its own, and kills all that the command started once the command ends or its line to Saltus
// closes. The kernel closes that line when Saltus dies, so this also works after a SIGKILL.
struct GuardOrders {
  const char* program;
  char* const* argv;
  char* const* variables;
  const char* folder;
  // The command's standard output and error, and the guard's end of the line. All other files
  // close.
  int output;
  int errors;
  int line;
  std::vector<int> cores;  // As for UseCores.
};

// What a guard, or a command that could not start, sends on the line.
struct GuardReport {
  int error;   // An errno, if the command could not start.
  int status;  // Otherwise as from waitpid.
};

// Returns the guard's id, or -1 and sets errno.
pid_t StartGuard(const GuardOrders& orders);

}  // namespace saltus::internal

#endif  // SALTUS_BASE_SRC_SYSTEM_H_
