saltus_add_part(tasks saltus_core)
