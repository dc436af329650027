find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cc)
nanobind_add_module(saltus_python NB_STATIC NB_SUPPRESS_WARNINGS NB_DOMAIN saltus)
saltus_add_sources(saltus_python python ${sources})
target_link_libraries(saltus_python PRIVATE saltus_cli)
# Only the module's entry is exported. With no RUNPATH, it cannot make a later import load the
# system's copy of a library in place of its own.
target_link_options(saltus_python PRIVATE LINKER:--exclude-libs,ALL)
set(package ${CMAKE_CURRENT_BINARY_DIR}/saltus)
set_target_properties(saltus_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} SKIP_BUILD_RPATH ON)

if(SKBUILD)
  install(TARGETS saltus_python DESTINATION saltus)
else()
  # This folder of the build can be put on PYTHONPATH.
  file(GLOB modules CONFIGURE_DEPENDS saltus/*.py)
  file(MAKE_DIRECTORY ${package})
  foreach(module IN LISTS modules)
    get_filename_component(name ${module} NAME)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
