# What the mujoco task needs: MuJoCo, and the model files of the shipped configs. Debian 12's MuJoCo
# is too old for today's models, so the build takes its makers' own from their Python package.

find_path(MUJOCO_INCLUDE_DIR mujoco/mujoco.h)
find_library(MUJOCO_LIBRARY mujoco)
set(installed_version 0)
if(EXISTS ${MUJOCO_INCLUDE_DIR}/mujoco/mujoco.h AND EXISTS ${MUJOCO_LIBRARY})
  set(SALTUS_MUJOCO_HEADERS ${MUJOCO_INCLUDE_DIR})
  file(REAL_PATH ${MUJOCO_LIBRARY} SALTUS_MUJOCO_LIBRARY)
  file(STRINGS ${MUJOCO_INCLUDE_DIR}/mujoco/mujoco.h line REGEX "^#define mjVERSION_HEADER")
  string(REGEX MATCH "[0-9]+" installed_version "${line}")
endif()
if(NOT SALTUS_DOWNLOAD_ROBOTS)
  return()
endif()

set(mujoco_x86_64 01a061366563c2222101f8a8cb72d8b6d121fcf050119eec2358b695f8cd1841)
set(mujoco_aarch64 563778aa4bf08a3aa6cb544371dc3e8b7c14d1fd2df338fd30198b1ff3308fa6)
if(installed_version LESS 300 AND DEFINED mujoco_${CMAKE_SYSTEM_PROCESSOR})
  saltus_fetch_wheel(mujoco mujoco-core==4.2.0 ${mujoco_${CMAKE_SYSTEM_PROCESSOR}}
    "mujoco/include/*" "mujoco/libmujoco.so.*")
  if(mujoco_DIR)
    set(SALTUS_MUJOCO_HEADERS ${mujoco_DIR}/mujoco/include)
    file(GLOB SALTUS_MUJOCO_LIBRARY ${mujoco_DIR}/mujoco/libmujoco.so.*)
  endif()
endif()

set(models ant.xml half_cheetah.xml hopper.xml humanoid.xml swimmer.xml walker2d_v5.xml)
list(TRANSFORM models PREPEND gymnasium/envs/mujoco/assets/)
saltus_fetch_wheel(gymnasium gymnasium==1.3.0
  6b8c159a8540dcbcb221722d7efda24d78ebbcbc3bd2ea1c2611aa2a34471fc2 ${models})
