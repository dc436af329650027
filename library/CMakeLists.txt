# saltus::saltus is shared and exports only the public API, so that its Protobuf, glog and vector
# width never meet a user's.
set(exports ${PROJECT_SOURCE_DIR}/library/exports.map)

add_library(saltus SHARED)
add_library(saltus::saltus ALIAS saltus)
foreach(part IN LISTS SALTUS_LIBRARY_PARTS)
  target_sources(saltus PRIVATE $<TARGET_OBJECTS:saltus_${part}>)
  target_include_directories(saltus INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${part}/include>)
endforeach()
target_link_libraries(saltus PRIVATE saltus_federation)
target_include_directories(saltus INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(saltus PUBLIC cxx_std_20)
target_link_options(saltus PRIVATE LINKER:--version-script=${exports})
set_target_properties(saltus PROPERTIES
  LINK_DEPENDS ${exports}
  VERSION ${PROJECT_VERSION}
  # Releases keep source compatibility, not binary compatibility.
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Only a header, so the library itself never depends on MPI.
if(SALTUS_WITH_MPI AND MPI_CXX_FOUND)
  add_library(saltus_mpi INTERFACE)
  add_library(saltus::mpi ALIAS saltus_mpi)
  target_link_libraries(saltus_mpi INTERFACE saltus MPI::MPI_CXX)
endif()
