include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/saltus)

install(TARGETS saltus EXPORT saltus INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
foreach(part IN LISTS SALTUS_LIBRARY_PARTS ITEMS library)
  install(DIRECTORY ${part}/include/ TYPE INCLUDE)
endforeach()
if(TARGET saltus_program)
  install(TARGETS saltus_program)
endif()
install(DIRECTORY proto/saltus DESTINATION ${CMAKE_INSTALL_DATADIR}/saltus/proto)
saltus_install_shipped("" ${CMAKE_INSTALL_DOCDIR}/licenses)
install(DIRECTORY docs/ TYPE DOC)

install(EXPORT saltus NAMESPACE saltus:: FILE saltusTargets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(saltusConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/saltusConfig.cmake ${PROJECT_BINARY_DIR}/saltusConfigVersion.cmake
  DESTINATION ${package_dir})
