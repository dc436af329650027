// The linker's --wrap sends the library's system calls here.

#include "tests/support/faults.h"

#include <sys/types.h>

namespace saltus::test {
namespace {

std::string failing_call;
std::string seen;
int calls_to_skip = 0;
int given_error = 0;

bool Fails(const char* call) {
  if (failing_call.empty()) return false;
  seen.append(call).append(" ");
  if (failing_call != call || calls_to_skip-- != 0) return false;
  errno = given_error;
  return true;
}

}  // namespace

Fault::Fault(const std::string& call, int skip, int error) {
  given_error = error;
  failing_call = call;
  calls_to_skip = skip;
  seen.clear();
}

Fault::~Fault() { failing_call.clear(); }
bool Fault::happened() { return calls_to_skip < 0; }
const std::string& Fault::calls() { return seen; }

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
int __real_open(const char* path, int flags, mode_t mode);
ssize_t __real_write(int descriptor, const void* bytes, size_t size);
int __real_fsync(int descriptor);
int __real_rename(const char* from, const char* to);

int __wrap_open(const char* path, int flags, mode_t mode) {
  return Fails("open") ? -1 : __real_open(path, flags, mode);
}
ssize_t __wrap_write(int descriptor, const void* bytes, size_t size) {
  if (!Fails("write")) return __real_write(descriptor, bytes, size);
  __real_write(descriptor, bytes, size / 2);  // A disk fills up in the middle of something.
  errno = ENOSPC;
  return -1;
}
int __wrap_fsync(int descriptor) { return Fails("fsync") ? -1 : __real_fsync(descriptor); }
int __wrap_rename(const char* from, const char* to) {
  return Fails("rename") ? -1 : __real_rename(from, to);
}
}
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace saltus::test
