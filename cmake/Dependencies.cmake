# Finds the compiler and the libraries. If any is missing, one message names them all, with the
# command that installs them. scripts/packages and environment.yml list the same packages.
set(missing_names "")
set(missing_packages "")
macro(saltus_note_missing name debian_packages)
  list(APPEND missing_names "${name}")
  list(APPEND missing_packages ${debian_packages})
endmacro()

function(saltus_stop_if_missing)
  if(NOT missing_names)
    return()
  endif()
  list(JOIN missing_names ", " names)
  list(JOIN missing_packages " " packages)
  # Libraries from conda-forge need its compiler, and then all of them must come from there.
  message(FATAL_ERROR
    "Saltus cannot be built, because these are missing or too old: ${names}.\n"
    "On Debian 12, run:\n"
    "  sudo apt install ${packages}\n"
    "On any other Linux, or without root, run this in an active conda environment:\n"
    "  conda install -c conda-forge gxx cli11 eigen fmt glog libhwy libprotobuf nlohmann_json zlib\n")
endfunction()

# The arguments after the packages go to find_package.
macro(saltus_require name debian_packages package)
  find_package(${package} ${ARGN} QUIET)
  if(NOT ${package}_FOUND)
    saltus_note_missing("${name}" ${debian_packages})
  endif()
endmacro()

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
endif()
if(NOT CMAKE_CXX_COMPILER OR
   (CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11))
  # Libraries cannot be looked for without one. The next try looks for a compiler again.
  unset(CMAKE_CXX_COMPILER CACHE)
  saltus_note_missing("a C++20 compiler" "g++;protobuf-compiler;libprotobuf-dev;libgoogle-glog-dev")
  list(APPEND missing_packages
    libhwy-dev libfmt-dev nlohmann-json3-dev libcli11-dev zlib1g-dev libeigen3-dev python3-dev)
  saltus_stop_if_missing()
endif()

if(CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES MATCHES "-conda-linux-gnu")
  # conda's compiler has a C library of its own, which the system's headers do not fit.
  list(APPEND CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
  list(APPEND CMAKE_IGNORE_PATH /usr/include)
endif()

# Eigen refuses a request for any other major version than its own.
find_package(Eigen3 QUIET NO_MODULE)
if(NOT Eigen3_FOUND OR Eigen3_VERSION VERSION_LESS 3.4)
  saltus_note_missing("Eigen 3.4" libeigen3-dev)
endif()

# From version 22 on, only Protobuf's own package knows that it needs Abseil. Debian 12 has none.
find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE QUIET)
endif()
if(TARGET protobuf::protoc)
  set(SALTUS_PROTOC protobuf::protoc)
else()
  find_program(SALTUS_PROTOC protoc)
endif()
if(NOT Protobuf_FOUND OR NOT SALTUS_PROTOC)
  saltus_note_missing(Protobuf "libprotobuf-dev;protobuf-compiler")
endif()

saltus_require(zlib zlib1g-dev ZLIB)
saltus_require("fmt 9" libfmt-dev fmt 9)
saltus_require(glog libgoogle-glog-dev glog)
saltus_require("Highway 1.0.3" libhwy-dev hwy 1.0.3)
saltus_require("nlohmann/json 3.11" nlohmann-json3-dev nlohmann_json 3.11)
if(NOT SALTUS_BORROW_OPENMP)
  saltus_require(OpenMP libomp-dev OpenMP COMPONENTS CXX)
endif()
if(SALTUS_BUILD_TASKS)
  saltus_require("CLI11 2.1" libcli11-dev CLI11 2.1)
endif()
if(SALTUS_BUILD_PYTHON)
  saltus_require("the headers of Python 3.10 or later" python3-dev
    Python 3.10 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
endif()
saltus_stop_if_missing()

if(SALTUS_WITH_MPI)
  if(PROJECT_IS_TOP_LEVEL)
    set(MPI_CXX_SKIP_MPICXX ON)  # The C++ bindings, which MPI has dropped.
  endif()
  find_package(MPI QUIET COMPONENTS CXX)
endif()
