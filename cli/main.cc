// The saltus program. It alone links MPI.

#include <glog/logging.h>

#include <cstdio>

#include "cli/src/command_line.h"

#ifdef SALTUS_HAS_MPI
#include "saltus/mpi.h"

namespace {

saltus::Ranks StartMpi() {
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &level);
  const auto finish = [](saltus::internal::Transport* transport) {
    // The launcher kills all ranks when one exits with an error, so rank 0 must have spoken by
    // then.
    std::fflush(nullptr);
    MPI_Barrier(MPI_COMM_WORLD);
    delete transport;
    MPI_Finalize();
  };
  return {new saltus::internal::MpiTransport(MPI_COMM_WORLD), finish};
}

constexpr saltus::internal::StartMpi kStartMpi = StartMpi;

}  // namespace
#else
constexpr saltus::internal::StartMpi kStartMpi = nullptr;
#endif

int main(int argc, char** argv) {
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(argv[0]);
  return saltus::internal::RunCommandLine({argv + 1, argv + argc}, kStartMpi);
}
