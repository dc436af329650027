find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS kernels/*.cc)
add_executable(saltus_kernels ${sources})
target_link_libraries(saltus_kernels PRIVATE saltus_tasks benchmark::benchmark)
target_compile_definitions(saltus_kernels PRIVATE SALTUS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

find_package(pagmo REQUIRED)
add_executable(pagmo_peer pagmo_peer.cc)
target_link_libraries(pagmo_peer PRIVATE Pagmo::pagmo)
target_compile_features(pagmo_peer PRIVATE cxx_std_20)
