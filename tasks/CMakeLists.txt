find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

saltus_add_part(tasks saltus_core ${CSV_LIBRARY})
target_include_directories(saltus_tasks SYSTEM PUBLIC ${CSV_INCLUDE_DIR})
target_link_libraries(saltus_tasks PRIVATE nlohmann_json::nlohmann_json)
