execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cc)
if(SKBUILD_SABI_COMPONENT)
  set(abi STABLE_ABI)
endif()
nanobind_add_module(saltus_python ${abi} NB_STATIC NB_SUPPRESS_WARNINGS NB_DOMAIN saltus)
saltus_add_sources(saltus_python python ${sources})
target_link_libraries(saltus_python PRIVATE saltus_cli)
# Only the module's entry is exported, so no other module meets its Protobuf or its C++ library.
target_link_options(saltus_python PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set(package ${CMAKE_CURRENT_BINARY_DIR}/saltus)
# Its RUNPATH names no system folder, where a later import could find a wrong copy of a library.
set_target_properties(saltus_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} SKIP_BUILD_RPATH ON)

if(SKBUILD)
  set_target_properties(saltus_python PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS saltus_python DESTINATION saltus)
  set(licenses ${SKBUILD_METADATA_DIR}/licenses)
  saltus_install_shipped(saltus/ ${licenses})
  # scripts/wheels names the prefix of the libraries that it has built.
  if(SALTUS_BUNDLED)
    if(NOT mujoco_DIR OR NOT gymnasium_DIR)
      message(FATAL_ERROR "A wheel needs MuJoCo and the robots' models")
    endif()
    install(DIRECTORY ${SALTUS_BUNDLED}/licenses/ DESTINATION ${licenses})
    file(GLOB texts ${NB_DIR}/../nanobind-*.dist-info/licenses/*)
    install(FILES ${texts} DESTINATION ${licenses}/nanobind)
    # nanobind contains robin-map, whose licence is the first comment of its header.
    file(STRINGS ${NB_DIR}/ext/robin_map/include/tsl/robin_map.h comment REGEX "^ \\*" LIMIT_COUNT 21)
    list(JOIN comment "\n" comment)
    file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/robin-map/LICENSE "${comment}\n")
    install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/robin-map DESTINATION ${licenses})
  endif()
else()
  # This folder of the build can be put on PYTHONPATH.
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/saltus)
  file(GLOB_RECURSE modules RELATIVE ${source} CONFIGURE_DEPENDS saltus/*.py)
  saltus_link_shipped(${package})
  foreach(module IN LISTS modules)
    get_filename_component(folder ${package}/${module} DIRECTORY)
    file(MAKE_DIRECTORY ${folder})
    file(CREATE_LINK ${source}/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
