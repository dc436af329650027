# How Saltus's own code is compiled. Nothing here reaches a project that links it.
add_library(saltus_options INTERFACE)
target_compile_features(saltus_options INTERFACE cxx_std_20)
target_include_directories(saltus_options INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(saltus_options INTERFACE fmt::fmt glog::glog hwy::hwy)
target_compile_options(saltus_options INTERFACE
  -Wall -Wextra
  # Results are the same bits everywhere only if the compiler neither fuses nor reorders arithmetic.
  -fno-fast-math -ffp-contract=off -fno-math-errno
  # A parent project without a build type would otherwise get kernels that are 50 times slower.
  $<$<CONFIG:>:-O3>)
target_compile_definitions(saltus_options INTERFACE
  SALTUS_VERSION="${PROJECT_VERSION}"
  # Every target is built even under -march=native, so that SALTUS_SIMD still works. Kernels keep
  # vectors in arrays and need at least four lanes, which rules out SVE and Highway's scalar target.
  HWY_COMPILE_ALL_ATTAINABLE
  HWY_BROKEN_EMU128=0
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# One folder as a static library, saltus_NAME, with every source under its src/.
function(saltus_add_part name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cc)
  add_library(saltus_${name} STATIC ${sources})
  target_link_libraries(saltus_${name} PUBLIC saltus_options ${ARGN})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(saltus_${name} PUBLIC include)
  endif()
endfunction()

if(SALTUS_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -O1 -g1 -D_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitizers})
endif()
