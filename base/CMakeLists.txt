saltus_add_part(base OpenMP::OpenMP_CXX ZLIB::ZLIB)
