# adio on real files, without HDF5. The program exports its symbols, so that it can stand in for system calls.
spanio_add_gtest(adio_tests MPI LIBRARIES spanio_adio_internal)
if(TARGET adio_tests)
    set_target_properties(adio_tests PROPERTIES ENABLE_EXPORTS ON)
    spanio_add_mpi_test(adio COMMAND adio_tests RANKS 1 2 3 4 LABELS adio)
    spanio_add_mpi_test(adio COMMAND adio_tests RANKS 2 3 4 NODES 2 LABELS adio)
endif()
