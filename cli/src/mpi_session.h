#ifndef SALTUS_CLI_SRC_MPI_SESSION_H_
#define SALTUS_CLI_SRC_MPI_SESSION_H_

#include "saltus/ranks.h"

namespace saltus::internal {

bool HasMpi();

// MPI, from MPI_Init_thread to MPI_Finalize. Refuses if the program was built without it.
class MpiSession {
 public:
  MpiSession();
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;
  ~MpiSession();

  const Ranks& ranks() const { return ranks_; }

 private:
  Ranks ranks_;
};

}  // namespace saltus::internal

#endif  // SALTUS_CLI_SRC_MPI_SESSION_H_
