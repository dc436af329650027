saltus_find_libcsv()
saltus_add_part(run saltus_core saltus_libcsv nlohmann_json::nlohmann_json)
