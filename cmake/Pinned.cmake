# conda-forge lacks three small things. Where they are not installed, the build takes these releases
# from Debian's archive.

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
  endforeach()
  if(NOT found STREQUAL sha256)
    message(FATAL_ERROR "${name} is not installed, and ${path} could not be downloaded from Debian's "
      "archive (${status}). Install ${name}, and add its prefix to CMAKE_PREFIX_PATH.")
  endif()
  file(ARCHIVE_EXTRACT INPUT ${folder}/archive DESTINATION ${folder})
  if(EXISTS ${folder}/data.tar.xz)  # It was a .deb.
    file(ARCHIVE_EXTRACT INPUT ${folder}/data.tar.xz DESTINATION ${folder})
  endif()
  file(TOUCH ${folder}/unpacked)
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
    saltus_fetch(libcsv libc/libcsv/libcsv_3.0.3+dfsg.orig.tar.gz
      06fddfaca720a4be7603bad63eb1833bca5b6c5a69b42b1c518a02cda2a73aef)
    enable_language(C)
    add_library(saltus_libcsv STATIC ${libcsv_DIR}/libcsv-3.0.3/libcsv.c)
    target_include_directories(saltus_libcsv SYSTEM PUBLIC ${libcsv_DIR}/libcsv-3.0.3)
  endif()
endmacro()

# Sets CHART_JS.
macro(saltus_find_chart_js)
  find_file(CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js)
  if(NOT CHART_JS)
    saltus_fetch(chartjs n/node-chart.js/libjs-chart.js_3.9.1+~0.2.1-2_all.deb
      16456ab02ad662f480ae3f4d0769a069f69133d0a957821925bbdd648ae5390a)
    set(CHART_JS ${chartjs_DIR}/usr/share/javascript/chart.js/chart.min.js)
  endif()
endmacro()

# Sets RANDOM123_INCLUDE_DIR.
macro(saltus_find_random123)
  find_path(RANDOM123_INCLUDE_DIR Random123/philox.h)
  if(NOT RANDOM123_INCLUDE_DIR)
    saltus_fetch(random123 libr/librandom123/librandom123-dev_1.14.0+dfsg-4_all.deb
      47439c9220098f49684be81f700e328f080e0a7028f6bd704ca47e108dff5b19)
    set(RANDOM123_INCLUDE_DIR ${random123_DIR}/usr/include)
  endif()
endmacro()
