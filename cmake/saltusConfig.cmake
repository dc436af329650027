# The library's own dependencies are all private.
include(${CMAKE_CURRENT_LIST_DIR}/saltusTargets.cmake)

# saltus::mpi is a header, so it takes whichever MPI the project that uses it finds.
if(NOT saltus_FIND_COMPONENTS OR "mpi" IN_LIST saltus_FIND_COMPONENTS)
  find_package(MPI QUIET COMPONENTS CXX)
  set(saltus_mpi_FOUND ${MPI_CXX_FOUND})
  if(MPI_CXX_FOUND AND NOT TARGET saltus::mpi)
    add_library(saltus::mpi INTERFACE IMPORTED)
    target_link_libraries(saltus::mpi INTERFACE saltus::saltus MPI::MPI_CXX)
  elseif(NOT MPI_CXX_FOUND AND saltus_FIND_REQUIRED_mpi)
    set(saltus_FOUND FALSE)
    set(saltus_NOT_FOUND_MESSAGE "saltus::mpi needs MPI; on Debian, install libopenmpi-dev")
  endif()
endif()
