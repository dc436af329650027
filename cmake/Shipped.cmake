# Installs what the program and the Python package look for at run time (tasks/src/shipped.h), with
# the licences of the other projects' files among it. `prefix` is empty or ends in a slash.
function(saltus_install_shipped prefix licenses)
  set(shared ${prefix}share/saltus)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/demo/configs DESTINATION ${shared} PATTERN models EXCLUDE)
  if(gymnasium_DIR)
    install(DIRECTORY ${gymnasium_DIR}/gymnasium/envs/mujoco/assets/
      DESTINATION ${shared}/configs/models)
  endif()
  if(mujoco_DIR)
    install(FILES ${SALTUS_MUJOCO_LIBRARY} DESTINATION ${prefix}lib/saltus)
  endif()
  foreach(name IN ITEMS gymnasium mujoco)
    if(${name}_DIR)
      file(GLOB texts ${${name}_DIR}/*.dist-info/licenses/*)
      install(FILES ${texts} DESTINATION ${licenses}/${name})
    endif()
  endforeach()
endfunction()

# In the build folder, the same names lead to the source tree's configs.
function(saltus_link_shipped prefix)
  file(MAKE_DIRECTORY ${prefix}/share/saltus)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/demo/configs ${prefix}/share/saltus/configs SYMBOLIC)
endfunction()
