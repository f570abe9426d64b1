# adio on real files, without HDF5. The program exports its symbols, so that it can stand in for system calls.
spanio_add_gtest(adio_tests MPI LIBRARIES spanio_adio_internal)
set_target_properties(adio_tests PROPERTIES ENABLE_EXPORTS ON)

set(files adio_tests --gtest_filter=-Datatype.*:Faults.*:Large.*)
spanio_add_mpi_test(adio.files COMMAND ${files} RANKS 1 2 3 4 LABELS adio)
spanio_add_mpi_test(adio.files COMMAND ${files} RANKS 3 4 NODES 2 LABELS adio)
spanio_add_mpi_test(adio.files COMMAND ${files} RANKS 4 NODES 3 LABELS adio)

spanio_add_mpi_test(adio.datatypes COMMAND adio_tests --gtest_filter=Datatype.* RANKS 1 LABELS adio)
spanio_add_mpi_test(adio.large COMMAND adio_tests --gtest_filter=Large.* RANKS 2 LABELS adio)

spanio_add_mpi_test(adio.faults COMMAND adio_tests --gtest_filter=Faults.* RANKS 2 LABELS adio)
# Two ranks on one node and one on another; where MPI cannot pretend that, three on one.
if(SPANIO_CAN_PRETEND_NODES)
    set(uneven NODES 2)
endif()
spanio_add_mpi_test(adio.faults COMMAND adio_tests --gtest_filter=Faults.*-*Allocation* RANKS 3 ${uneven} LABELS adio)
