saltus_add_part(run saltus_core)
