saltus_find_libcsv()

saltus_add_part(tasks saltus_federation saltus_libcsv APART src/mujoco/mujoco_task.cc src/mujoco/robot.cc
  src/mujoco/checksums.cc)
target_include_directories(saltus_tasks PUBLIC ../library/include)
target_link_libraries(saltus_tasks PRIVATE nlohmann_json::nlohmann_json)

# MuJoCo's own CMake package would also ask for OpenGL.
find_path(MUJOCO_INCLUDE_DIR mujoco/mujoco.h)
find_library(MUJOCO_LIBRARY mujoco)
if(SALTUS_WITH_MUJOCO AND MUJOCO_INCLUDE_DIR AND MUJOCO_LIBRARY)
  target_include_directories(saltus_tasks SYSTEM PUBLIC ${MUJOCO_INCLUDE_DIR})
  target_link_libraries(saltus_tasks PUBLIC ${MUJOCO_LIBRARY})
  set_property(SOURCE src/mujoco/mujoco_task.cc PROPERTY COMPILE_DEFINITIONS SALTUS_HAS_MUJOCO)
else()
  set_property(SOURCE src/mujoco/robot.cc src/mujoco/checksums.cc PROPERTY HEADER_FILE_ONLY ON)
endif()
