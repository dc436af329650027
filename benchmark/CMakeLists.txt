find_package(benchmark REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS kernels/*.cc)
add_executable(saltus_kernels ${sources})
target_link_libraries(saltus_kernels PRIVATE saltus_tasks benchmark::benchmark_main)
target_compile_definitions(saltus_kernels PRIVATE SALTUS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
