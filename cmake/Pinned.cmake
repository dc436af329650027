# Downloads of fixed releases, checked by their SHA-256.

# conda-forge lacks these three. Where they are not installed, they come from Debian's archive.
set(SALTUS_LIBCSV libc/libcsv/libcsv_3.0.3+dfsg.orig.tar.gz
  06fddfaca720a4be7603bad63eb1833bca5b6c5a69b42b1c518a02cda2a73aef)
set(SALTUS_CHART_JS n/node-chart.js/libjs-chart.js_3.9.1+~0.2.1-2_all.deb
  16456ab02ad662f480ae3f4d0769a069f69133d0a957821925bbdd648ae5390a)
set(SALTUS_RANDOM123 libr/librandom123/librandom123-dev_1.14.0+dfsg-4_all.deb
  47439c9220098f49684be81f700e328f080e0a7028f6bd704ca47e108dff5b19)

# Unpacks a file of that archive into the build folder once, and sets NAME_DIR to the result.
function(saltus_fetch name path sha256)
  set(folder ${PROJECT_BINARY_DIR}/pinned/${name})
  set(${name}_DIR ${folder} PARENT_SCOPE)
  if(EXISTS ${folder}/unpacked)
    return()
  endif()
  # A release moves to the second host when Debian stops supporting it.
  foreach(host IN ITEMS deb archive)
    file(DOWNLOAD https://${host}.debian.org/debian/pool/main/${path} ${folder}/archive
      STATUS status INACTIVITY_TIMEOUT 60)
    file(SHA256 ${folder}/archive found)
    if(found STREQUAL sha256)
      break()
    endif()
    list(APPEND problems "${status}")
  endforeach()
  if(NOT found STREQUAL sha256)
    message(FATAL_ERROR "${name} is not installed, and ${path} could not be downloaded from Debian's "
      "archive (${problems}). Install ${name}, and add its prefix to CMAKE_PREFIX_PATH.")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${folder}/archive DESTINATION ${folder})
  if(EXISTS ${folder}/data.tar.xz)  # It was a .deb.
    file(ARCHIVE_EXTRACT INPUT ${folder}/data.tar.xz DESTINATION ${folder})
  endif()
  file(TOUCH ${folder}/unpacked)
endfunction()

# Has pip download one wheel, unpacks the paths that match the remaining arguments, and sets NAME_DIR.
# If that fails, it warns and leaves NAME_DIR empty.
function(saltus_fetch_wheel name requirement sha256)
  set(folder ${PROJECT_BINARY_DIR}/pinned/${name})
  set(${name}_DIR "" PARENT_SCOPE)
  string(SHA256 stamp "${sha256} ${ARGN}")
  if(NOT EXISTS ${folder}/${stamp})
    find_program(SALTUS_PYTHON_WITH_PIP NAMES ${Python_EXECUTABLE} python3 python)
    file(REMOVE_RECURSE ${folder})
    file(WRITE ${folder}/requirements.txt "${requirement} --hash=sha256:${sha256}\n")
    execute_process(COMMAND ${SALTUS_PYTHON_WITH_PIP} -m pip download --quiet --retries 2 --no-deps
        --disable-pip-version-check --only-binary :all: --python-version 3.12
        --platform manylinux_2_28_${CMAKE_SYSTEM_PROCESSOR} --requirement requirements.txt
      WORKING_DIRECTORY ${folder} RESULT_VARIABLE status ERROR_VARIABLE problem)
    if(NOT status EQUAL 0)
      message(WARNING "pip could not download ${requirement} (${status}):\n${problem}")
      return()
    endif()
    file(GLOB wheel ${folder}/*.whl)
    file(ARCHIVE_EXTRACT INPUT ${wheel} DESTINATION ${folder} PATTERNS ${ARGN} "*/licenses/*")
    file(REMOVE ${wheel})
    file(TOUCH ${folder}/${stamp})
  endif()
  set(${name}_DIR ${folder} PARENT_SCOPE)
endfunction()

# Makes the target saltus_libcsv.
macro(saltus_find_libcsv)
  find_path(CSV_INCLUDE_DIR csv.h)
  find_library(CSV_LIBRARY csv)
  if(CSV_INCLUDE_DIR AND CSV_LIBRARY)
    add_library(saltus_libcsv INTERFACE)
    target_link_libraries(saltus_libcsv INTERFACE ${CSV_LIBRARY})
    target_include_directories(saltus_libcsv SYSTEM INTERFACE ${CSV_INCLUDE_DIR})
  else()
    saltus_fetch(libcsv ${SALTUS_LIBCSV})
    enable_language(C)
    add_library(saltus_libcsv STATIC ${libcsv_DIR}/libcsv-3.0.3/libcsv.c)
    target_include_directories(saltus_libcsv SYSTEM PUBLIC ${libcsv_DIR}/libcsv-3.0.3)
  endif()
endmacro()

# Sets CHART_JS.
macro(saltus_find_chart_js)
  find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js)
  if(NOT CHART_JS)
    saltus_fetch(chartjs ${SALTUS_CHART_JS})
    set(CHART_JS ${chartjs_DIR}/usr/share/javascript/chart.js/chart.min.js)
  endif()
endmacro()

# Sets RANDOM123_INCLUDE_DIR.
macro(saltus_find_random123)
  find_path(RANDOM123_INCLUDE_DIR Random123/philox.h)
  if(NOT RANDOM123_INCLUDE_DIR)
    saltus_fetch(random123 ${SALTUS_RANDOM123})
    set(RANDOM123_INCLUDE_DIR ${random123_DIR}/usr/include)
  endif()
endmacro()
