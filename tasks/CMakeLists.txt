set(robot src/mujoco/checksums.cc src/mujoco/gauges.cc src/mujoco/library.cc src/mujoco/robot.cc
  src/mujoco/sensors.cc)
saltus_add_part(tasks saltus_federation APART src/mujoco/mujoco_task.cc ${robot})
target_include_directories(saltus_tasks PUBLIC ../library/include)
target_link_libraries(saltus_tasks PRIVATE nlohmann_json::nlohmann_json)

if(SALTUS_MUJOCO_LIBRARY)
  target_include_directories(saltus_tasks SYSTEM PUBLIC ${SALTUS_MUJOCO_HEADERS})
  set_property(SOURCE src/mujoco/mujoco_task.cc PROPERTY COMPILE_DEFINITIONS SALTUS_HAS_MUJOCO)
  # A wheel leaves the build folder behind, so it names only its own copy.
  set(library ${SALTUS_MUJOCO_LIBRARY})
  if(SKBUILD AND mujoco_DIR)
    cmake_path(GET library FILENAME library)
  endif()
  set_property(SOURCE src/mujoco/library.cc
    PROPERTY COMPILE_DEFINITIONS SALTUS_MUJOCO_LIBRARY="${library}")
else()
  set_property(SOURCE ${robot} PROPERTY HEADER_FILE_ONLY ON)
endif()
