saltus_add_part(policies saltus_run)
