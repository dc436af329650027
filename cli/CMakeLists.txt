saltus_find_chart_js()

saltus_add_part(cli saltus_tasks nlohmann_json::nlohmann_json APART src/export/onnx_model.cc)
target_link_libraries(saltus_cli PRIVATE CLI11::CLI11)
target_compile_options(saltus_cli PRIVATE ${SALTUS_COLD_CODE})

find_path(ONNX_INCLUDE_DIR onnx/onnx_pb.h)
find_library(ONNX_LIBRARY onnx_proto)
if(SALTUS_WITH_ONNX AND ONNX_INCLUDE_DIR AND ONNX_LIBRARY)
  target_include_directories(saltus_cli SYSTEM PRIVATE ${ONNX_INCLUDE_DIR})
  # A static Protobuf must come after it.
  add_library(saltus_onnx UNKNOWN IMPORTED GLOBAL)
  set_target_properties(saltus_onnx PROPERTIES
    IMPORTED_LOCATION ${ONNX_LIBRARY} INTERFACE_LINK_LIBRARIES protobuf::libprotobuf)
  target_link_libraries(saltus_cli PRIVATE saltus_onnx)
  set_property(SOURCE src/export/onnx_model.cc
    PROPERTY COMPILE_DEFINITIONS SALTUS_HAS_ONNX ONNX_ML=1 ONNX_NAMESPACE=onnx)
endif()

# The report page and all that it needs become one string in the program.
set(report ${CMAKE_CURRENT_SOURCE_DIR}/src/report)
file(READ ${report}/page.html page)
foreach(part IN ITEMS ${report}/page.css ${report}/charts.js ${report}/answer.js
    ${report}/members.js ${report}/page.js ${CHART_JS})
  get_filename_component(name ${part} NAME)
  file(READ ${part} text)
  string(REPLACE "{{${name}}}" "${text}" page "${page}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${part} ${report}/page.html)
endforeach()
configure_file(${report}/page_template.cc.in page_template.cc @ONLY)
target_sources(saltus_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_template.cc)

if(SALTUS_BUILD_PROGRAM OR SALTUS_BUILD_TESTS)
  # The program holds its own copy of the library, so it runs wherever it is put.
  add_executable(saltus_program main.cc)
  set_target_properties(saltus_program PROPERTIES OUTPUT_NAME saltus)
  target_link_libraries(saltus_program PRIVATE saltus_cli)
  saltus_link_shipped(${PROJECT_BINARY_DIR})
  if(TARGET saltus::mpi)
    target_link_libraries(saltus_program PRIVATE MPI::MPI_CXX)
    target_compile_definitions(saltus_program PRIVATE SALTUS_HAS_MPI)
  endif()
endif()
