saltus_add_part(proto saltus_base protobuf::libprotobuf)
target_compile_options(saltus_proto PRIVATE ${SALTUS_COLD_CODE})

# The library compiles a copy of the schema under another package, file name and option number.
# The message saltus.Config would clash with the class saltus::Config, and Protobuf aborts a
# program that registers one file twice, as it would for a user who generates the installed schema.
set(generated ${PROJECT_BINARY_DIR}/generated)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS saltus/config.proto)
file(READ saltus/config.proto schema)
string(REPLACE "package saltus;" "package saltus.pb;" schema "${schema}")
string(REPLACE "spec = 51200;" "spec = 51201;" schema "${schema}")
file(CONFIGURE OUTPUT ${generated}/saltus_private/config.proto CONTENT "${schema}" @ONLY)

configure_file(src/checkpoint.proto ${generated}/saltus_private/checkpoint.proto COPYONLY)
configure_file(src/evokit.proto ${generated}/saltus_private/evokit.proto COPYONLY)

get_target_property(protobuf_headers protobuf::libprotobuf INTERFACE_INCLUDE_DIRECTORIES)
list(GET protobuf_headers 0 protobuf_headers)
foreach(name IN ITEMS config checkpoint evokit)
  set(stem ${generated}/saltus_private/${name})
  add_custom_command(OUTPUT ${stem}.pb.cc ${stem}.pb.h
    COMMAND ${SALTUS_PROTOC} -I${generated} -I${protobuf_headers} --cpp_out=${generated}
            ${stem}.proto
    DEPENDS ${stem}.proto VERBATIM)
  target_sources(saltus_proto PRIVATE ${stem}.pb.cc ${stem}.pb.h)
endforeach()
target_include_directories(saltus_proto SYSTEM PUBLIC ${generated})

if(SALTUS_BUILD_TESTS)
  add_executable(saltus_config_reference tools/print_reference.cc)
  target_link_libraries(saltus_config_reference PRIVATE saltus_proto)
endif()
