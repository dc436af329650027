find_package(CLI11 2.1 REQUIRED)

saltus_add_part(cli saltus_tasks nlohmann_json::nlohmann_json)
if(TARGET saltus::mpi)
  target_link_libraries(saltus_cli PRIVATE MPI::MPI_CXX)
  target_compile_definitions(saltus_cli PRIVATE SALTUS_HAS_MPI)
endif()

# The program holds its own copy of the library, so it runs wherever it is put.
add_executable(saltus_program main.cc)
set_target_properties(saltus_program PROPERTIES OUTPUT_NAME saltus)
target_link_libraries(saltus_program PRIVATE saltus_cli CLI11::CLI11)
