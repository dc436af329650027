// Two searches side by side, each on half of the ranks: mpirun -n 4 demo_mpi

#include <saltus/mpi.h>
#include <saltus/saltus.h>

#include <cstdio>

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
  int world_rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
  const int group = world_rank % 2;
  MPI_Comm communicator = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, group, world_rank, &communicator);

  const double centre = group + 1;
  const auto result = saltus::Minimize(
      [&](std::span<const double> x) { return (x[0] - centre) * (x[0] - centre); },
      std::vector<double>{0}, saltus::ParseConfig("threads: 1 stop { generations: 300 }"),
      {.ranks = saltus::MpiRanks(communicator)});
  // Every rank of a group has the result.
  if (world_rank < 2) std::printf("group %d found %.2f\n", group, result.best[0]);

  MPI_Comm_free(&communicator);
  MPI_Finalize();
}
