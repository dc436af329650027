# What the library itself needs. scripts/packages names the Debian package of each, and
# environment.yml the conda package.
if(DEFINED ENV{SALTUS_CONDA})
  # Its compiler has a C library of its own, which the system's headers do not fit.
  list(APPEND CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
  list(APPEND CMAKE_IGNORE_PATH /usr/include /usr/share/javascript/chart.js)
endif()
# Eigen refuses a request for any other major version than its own.
find_package(Eigen3 REQUIRED NO_MODULE)
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "Saltus needs Eigen 3.4 or later, but found ${Eigen3_VERSION}")
endif()
find_package(OpenMP REQUIRED COMPONENTS CXX)
# From version 22 on, only Protobuf's own package knows that it needs Abseil. Debian 12 has none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE REQUIRED)
endif()
find_package(ZLIB REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(glog REQUIRED)
find_package(hwy 1.0.3 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

if(SALTUS_WITH_MPI)
  if(PROJECT_IS_TOP_LEVEL)
    set(MPI_CXX_SKIP_MPICXX ON)  # The C++ bindings, which MPI has dropped.
  endif()
  find_package(MPI QUIET COMPONENTS CXX)
endif()
