#ifndef SALTUS_TESTS_SUPPORT_FAULTS_H_
#define SALTUS_TESTS_SUPPORT_FAULTS_H_

#include <cerrno>
#include <string>

namespace saltus::test {

// While it lives, one call of "open", "write", "fsync" or "rename" fails, by default as on a full
// disk: the one after `skip` that succeed.
class Fault {
 public:
  Fault(const std::string& call, int skip, int error = ENOSPC);
  Fault(const Fault&) = delete;
  Fault& operator=(const Fault&) = delete;
  ~Fault();

  // Whether there were enough calls for one to fail.
  static bool happened();
  // The calls since the fault was set, each followed by a space.
  static const std::string& calls();
};

}  // namespace saltus::test

#endif  // SALTUS_TESTS_SUPPORT_FAULTS_H_
