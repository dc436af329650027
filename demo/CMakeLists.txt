# The examples link the shared library, as a user's program does.
file(GLOB examples CONFIGURE_DEPENDS *.cc)
foreach(source IN LISTS examples)
  get_filename_component(name ${source} NAME_WE)
  add_executable(demo_${name} ${source})
  target_compile_options(demo_${name} PRIVATE -Wall -Wextra)
  target_link_libraries(demo_${name} PRIVATE saltus::saltus)
endforeach()
