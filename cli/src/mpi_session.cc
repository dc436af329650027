#include "cli/src/mpi_session.h"

#include <cstdio>

#include "base/src/errors.h"

#ifdef SALTUS_HAS_MPI
#include "saltus/mpi.h"
#endif

namespace saltus::internal {

#ifdef SALTUS_HAS_MPI

bool HasMpi() { return true; }

MpiSession::MpiSession() {
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
  ranks_ = MpiRanks(MPI_COMM_WORLD);
}

MpiSession::~MpiSession() {
  // The launcher kills all ranks when one exits with an error, so rank 0 must have spoken by then.
  std::fflush(nullptr);
  MPI_Barrier(MPI_COMM_WORLD);
  ranks_.reset();
  MPI_Finalize();
}

#else

bool HasMpi() { return false; }

MpiSession::MpiSession() {
  Refuse("--mpi: this program was built without MPI; install libopenmpi-dev, and build it again");
}

MpiSession::~MpiSession() = default;

#endif

}  // namespace saltus::internal
