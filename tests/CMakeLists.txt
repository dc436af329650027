find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
saltus_find_random123()

add_executable(saltus_tests)
function(saltus_add_tests stem)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  saltus_add_sources(saltus_tests ${stem} ${sources})
endfunction()
saltus_add_tests(foundations base/*.cc proto/*.cc optimizers/*.cc *.cc)
saltus_add_tests(core core/*.cc)
saltus_add_tests(runs run/*.cc policies/*.cc federation/*.cc tasks/*.cc)
saltus_add_tests(support support/*.cc)
# Tests wait for the compiler far longer than for the processor.
target_compile_options(saltus_tests PRIVATE -O0)
target_include_directories(saltus_tests SYSTEM PRIVATE ${RANDOM123_INCLUDE_DIR})
target_link_libraries(saltus_tests PRIVATE saltus_cli Eigen3::Eigen GTest::gmock GTest::gtest_main
  rapidcheck nlohmann_json::nlohmann_json)
target_compile_definitions(saltus_tests PRIVATE SALTUS_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# support/faults.cc makes these calls fail on demand.
target_link_options(saltus_tests PRIVATE LINKER:--wrap=open,--wrap=write,--wrap=fsync,--wrap=rename)

include(GoogleTest)
gtest_discover_tests(saltus_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
  PROPERTIES TIMEOUT 600)

# The program, the examples, the docs and the package are tested from outside, in Python.
# That takes a Python_EXECUTABLE with tests/requirements.txt, which scripts/test makes.
# Label `plain` marks what cannot run under the sanitizers, and `native` what cannot in an emulator
# or takes too long there.
function(saltus_add_pytest file)
  add_test(NAME ${file} COMMAND ${Python_EXECUTABLE} -B -m pytest -q ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${file} PROPERTIES
    ENVIRONMENT "SALTUS_BUILD_DIR=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_BINARY_DIR}/python"
    LABELS "${ARGN}" TIMEOUT 1800)
endfunction()

if(Python_EXECUTABLE)
  saltus_add_pytest(cli/test_train.py)
  saltus_add_pytest(cli/test_bad_input.py)
  saltus_add_pytest(cli/test_limits.py plain native)
  saltus_add_pytest(cli/test_resume.py)
  saltus_add_pytest(cli/test_kill.py plain native)
  saltus_add_pytest(cli/test_import.py)
  saltus_add_pytest(cli/test_weights_files.py)
  saltus_add_pytest(cli/test_mpi.py plain native)
  saltus_add_pytest(tasks/test_command.py)
  saltus_add_pytest(tasks/test_command_failures.py)
  saltus_add_pytest(tasks/test_command_outputs.py)
  saltus_add_pytest(tasks/test_command_processes.py plain native)
  saltus_add_pytest(tasks/test_table_features.py)
  saltus_add_pytest(tasks/test_table_files.py)
  saltus_add_pytest(tasks/test_table_learning.py plain native)
  saltus_add_pytest(demo/test_configs.py plain native)
  saltus_add_pytest(demo/test_examples.py native)
  saltus_add_pytest(tasks/test_gymnasium.py)
  saltus_add_pytest(package/test_docs.py plain native)
  saltus_add_pytest(package/test_install.py plain native)
  saltus_add_pytest(package/test_fetch_content.py packages)
  saltus_add_pytest(package/test_minimal_build.py packages)
  saltus_add_pytest(package/test_packages.py packages)
  saltus_add_pytest(package/test_wheels.py wheels)
  saltus_add_pytest(cli/test_members.py)
  saltus_add_pytest(cli/test_report.py)
  saltus_add_pytest(cli/test_report_evaluations.py)
  saltus_add_pytest(cli/test_report_in_browser.py slow)
endif()
if(TARGET saltus_python)
  # `scripts/test -L torch` installs this environment, which takes several GB.
  add_test(NAME modules COMMAND ${PROJECT_BINARY_DIR}/torch-venv/bin/python -m pytest -q
    ${CMAKE_CURRENT_SOURCE_DIR}/modules)
  set_tests_properties(modules PROPERTIES LABELS "torch;plain;native" TIMEOUT 1800 ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PYTHONPYCACHEPREFIX=${PROJECT_BINARY_DIR}/pycache")

  # The robots again, on the MuJoCo that Gymnasium uses here, so that the two can be compared.
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import sysconfig; print(sysconfig.get_path('platlib'))"
    OUTPUT_VARIABLE packages OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(GLOB gymnasiums_mujoco ${packages}/mujoco/libmujoco.so.*)
  add_executable(robot_probe)
  set(robot ${PROJECT_SOURCE_DIR}/tasks/src/mujoco)
  saltus_add_sources(robot_probe robot ${CMAKE_CURRENT_SOURCE_DIR}/probes/robot.cc ${robot}/robot.cc
    ${robot}/checksums.cc ${robot}/gauges.cc ${robot}/library.cc ${robot}/sensors.cc
    ${robot}/../shipped.cc)
  target_compile_options(robot_probe PRIVATE -O0)
  # Not as system headers, among which those of a conda environment would come first.
  target_include_directories(robot_probe BEFORE PRIVATE ${packages}/mujoco/include)
  target_compile_definitions(robot_probe PRIVATE SALTUS_MUJOCO_LIBRARY="${gymnasiums_mujoco}")
  target_link_libraries(robot_probe PRIVATE saltus_policies)
  saltus_add_pytest(tasks/test_robots.py plain native)
  add_executable(engine_probe probes/engine.cc)
  target_compile_options(engine_probe PRIVATE -O0 -Wall -Wextra)
  target_link_libraries(engine_probe PRIVATE saltus::saltus)
  saltus_add_pytest(package/test_pairings.py plain native)
  saltus_add_pytest(cli/test_hosts.py slow)
  saltus_add_pytest(python/test_video.py slow)
  saltus_add_pytest(executors slow)
  foreach(name IN ITEMS other_build pinned releases structure)
    saltus_add_pytest(package/test_${name}.py plain)
  endforeach()

  foreach(name IN ITEMS cma engine episodes flaky frozen functions history outputs resume signs values
      variables)
    saltus_add_pytest(python/test_${name}.py plain)
  endforeach()
  foreach(name IN ITEMS actions archives choices constraints engine_parity export fronts
      hard_problems own_strategy many_variables noisy optuna prior processes scipy spaces surrogate
      train workers)
    saltus_add_pytest(python/test_${name}.py plain native)
  endforeach()
endif()
