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
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_EMU128))")

# For folders whose code takes no time to speak of, where a quick build matters more.
set(SALTUS_COLD_CODE $<$<CONFIG:,Release>:-O1> $<$<CONFIG:Sanitized>:-O0>)

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Adds sources to a target. Most of a source's compile time goes into its headers, so with
# SALTUS_UNITY_BUILD they are compiled as two files: STEM_kernels.cc has the SIMD kernels, and
# STEM_others.cc the rest. CMake's own unity build cannot join kernels, which Highway includes again
# for each SIMD target.
function(saltus_add_sources target stem)
  if(NOT SALTUS_UNITY_BUILD)
    target_sources(${target} PRIVATE ${ARGN})
    return()
  endif()
  foreach(source IN LISTS ARGN)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
    file(STRINGS ${source} is_kernel REGEX "^#include <hwy/foreach_target.h>" LIMIT_COUNT 1)
    if(is_kernel)
      string(APPEND kernels "#include \"${name}\"\n")
    else()
      string(APPEND others "#include \"${name}\"\n")
    endif()
  endforeach()
  if(kernels)
    # Each kernel names itself for Highway, so the name is set again after them.
    set(again "#undef HWY_TARGET_INCLUDE\n#define HWY_TARGET_INCLUDE \"${stem}_kernels.cc\"\n")
    set(kernels "${again}#include <hwy/foreach_target.h>\n${kernels}${again}")
  endif()
  foreach(kind IN ITEMS others kernels)
    if(${kind})
      file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${stem}_${kind}.cc CONTENT "${${kind}}")
      target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${stem}_${kind}.cc)
    endif()
  endforeach()
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# One folder as a static library, saltus_NAME, with every source under its src/. The libraries that
# it links follow the name. Sources after APART are compiled on their own, so they may have options.
function(saltus_add_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "" APART)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cc)
  foreach(source IN LISTS part_APART)
    list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/${source})
  endforeach()
  add_library(saltus_${name} STATIC ${part_APART})
  saltus_add_sources(saltus_${name} ${name} ${sources})
  target_link_libraries(saltus_${name} PUBLIC saltus_options ${part_UNPARSED_ARGUMENTS})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(saltus_${name} PUBLIC include)
  endif()
endfunction()

if(SALTUS_SANITIZE)
  set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_compile_options(${sanitizers} -Og -g1 -D_GLIBCXX_ASSERTIONS)
  add_link_options(${sanitizers})
endif()
