# Builds the libraries that a manylinux wheel holds, and installs them with their licences into
# CMAKE_INSTALL_PREFIX. Ready-made builds need a newer C++ library than such a wheel may ask for.
# They are built in Debian 12's versions, so a wheel computes as the ordinary build does.
cmake_minimum_required(VERSION 3.22)
project(saltus_wheel_libraries LANGUAGES C CXX)
include(CMakePackageConfigHelpers)
include(ExternalProject)
include(../Pinned.cmake)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INSTALL_MESSAGE NEVER)

# Sets `source` to the unpacked folder, and installs the licence files there that match `licenses`.
macro(unpack name licenses path sha256)
  saltus_fetch(${name} ${path} ${sha256})
  file(GLOB source ${${name}_DIR}/*/README*)
  list(GET source 0 source)
  cmake_path(GET source PARENT_PATH source)
  file(GLOB texts ${source}/${licenses})
  if(NOT texts)
    message(FATAL_ERROR "${name} has no ${licenses}")
  endif()
  install(FILES ${texts} DESTINATION licenses/${name})
endmacro()

# Builds and installs `source` with its own CMake files.
function(build name)
  ExternalProject_Add(${name} SOURCE_DIR ${source} USES_TERMINAL_BUILD ON
    LOG_CONFIGURE ON LOG_BUILD ON LOG_INSTALL ON LOG_OUTPUT_ON_FAILURE ON
    CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=${CMAKE_INSTALL_PREFIX} -DCMAKE_INSTALL_LIBDIR=lib
      -DCMAKE_BUILD_TYPE=Release "-DCMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG"
      -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DCMAKE_POLICY_VERSION_MINIMUM=3.5
      -DCMAKE_EXPORT_NO_PACKAGE_REGISTRY=ON -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF ${ARGN})
endfunction()

unpack(cli11 LICENSE c/cli11/cli11_2.1.2+ds.orig.tar.xz
  8143d20b688e98ccce8e24562d3b68e5f47c12e896c42c7ca8553dbde5bed55d)
build(cli11 -DCLI11_BUILD_TESTS=OFF -DCLI11_BUILD_EXAMPLES=OFF -DCLI11_BUILD_DOCS=OFF)

unpack(eigen COPYING.* e/eigen3/eigen3_3.4.0.orig.tar.bz2
  b4c198460eba6f28d34894e3a5710998818515104d6e74e5cc331ce31e46e626)
build(eigen -DEIGEN_BUILD_DOC=OFF -DCMAKE_Fortran_COMPILER=NOTFOUND)

unpack(fmt LICENSE* f/fmtlib/fmtlib_9.1.0+ds1.orig.tar.gz
  84ce1c2d0be3a9863935137969dcec6970125caac032f82474640bfc81463583)
build(fmt -DFMT_DOC=OFF -DFMT_TEST=OFF)

unpack(glog COPYING g/google-glog/google-glog_0.6.0.orig.tar.gz
  8a83bf982f37bb70825df71a9709fa90ea9f4447fb3c099e1d720a439d88bad6)
build(glog -DWITH_GFLAGS=OFF -DWITH_GTEST=OFF -DWITH_UNWIND=OFF)

unpack(highway LICENSE* h/highway/highway_1.0.3.orig.tar.gz
  566fc77315878473d9a6bd815f7de78c73734acdcb745c3dde8579560ac5440e)
build(highway -DHWY_ENABLE_CONTRIB=OFF -DHWY_ENABLE_EXAMPLES=OFF -DHWY_ENABLE_TESTS=OFF)
# This release installs no CMake package of its own.
write_basic_package_version_file(hwy-config-version.cmake VERSION 1.0.3 COMPATIBILITY ExactVersion)
file(CONFIGURE OUTPUT hwy-config.cmake CONTENT [[
add_library(hwy::hwy STATIC IMPORTED)
set_target_properties(hwy::hwy PROPERTIES IMPORTED_LOCATION "@CMAKE_INSTALL_PREFIX@/lib/libhwy.a"
  INTERFACE_INCLUDE_DIRECTORIES "@CMAKE_INSTALL_PREFIX@/include")
]])
install(FILES ${PROJECT_BINARY_DIR}/hwy-config.cmake ${PROJECT_BINARY_DIR}/hwy-config-version.cmake
  DESTINATION lib/cmake/hwy)

unpack(nlohmann_json LICENSE.MIT n/nlohmann-json3/nlohmann-json3_3.11.2.orig.tar.gz
  d69f9deb6a75e2580465c6c4c5111b89c4dc2fa94e3a85fcd2ffcd9a143d9273)
build(nlohmann_json -DJSON_BuildTests=OFF)

# The compiler of schemas, protoc, is not bundled, so it comes from conda.
unpack(protobuf LICENSE p/protobuf/protobuf_3.21.12.orig.tar.gz
  930c2c3b5ecc6c9c12615cf5ad93f1cd6e12d0aba862b572e076259970ac3a53)
build(protobuf -Dprotobuf_BUILD_TESTS=OFF -Dprotobuf_BUILD_PROTOC_BINARIES=OFF
  -Dprotobuf_WITH_ZLIB=OFF)
set(protobuf_headers ${source}/src)

# Of ONNX, Saltus needs only the schema.
saltus_fetch_wheel(onnx onnx==1.24.0
  da67a0d13099bcaf833890bc173e1a5b69687259188e8f56f7e497e2a2156c78 onnx/onnx-ml.proto onnx/onnx_pb.h)
file(GLOB texts ${onnx_DIR}/*.dist-info/licenses/*)
install(FILES ${texts} DESTINATION licenses/onnx)
add_custom_command(OUTPUT onnx/onnx-ml.pb.cc onnx/onnx-ml.pb.h
  COMMAND protoc -I${onnx_DIR} --cpp_out=. onnx/onnx-ml.proto VERBATIM)
add_library(onnx_proto STATIC onnx/onnx-ml.pb.cc)
target_include_directories(onnx_proto SYSTEM PRIVATE ${PROJECT_BINARY_DIR} ${protobuf_headers})
install(FILES ${onnx_DIR}/onnx/onnx_pb.h ${PROJECT_BINARY_DIR}/onnx/onnx-ml.pb.h
  DESTINATION include/onnx)

# Its licence, the LGPL, asks that users can replace it, so it stays a file of its own.
unpack(libcsv COPYING.LESSER ${SALTUS_LIBCSV})
add_library(csv SHARED ${source}/libcsv.c)
install(FILES ${source}/csv.h DESTINATION include)
install(TARGETS csv onnx_proto DESTINATION lib)

saltus_fetch(chartjs ${SALTUS_CHART_JS})
install(FILES ${chartjs_DIR}/usr/share/javascript/chart.js/chart.min.js DESTINATION include)
install(FILES ${chartjs_DIR}/usr/share/doc/libjs-chart.js/copyright DESTINATION licenses/chart.js)

# The C++ library is linked statically, under the GPL's version 3 and this exception to it.
file(GLOB exception $ENV{SALTUS_CONDA}/share/licenses/libstdc++/*)
file(GLOB gpl ${eigen_DIR}/*/COPYING.GPL)
install(FILES ${exception} ${gpl} DESTINATION licenses/libstdc++)
