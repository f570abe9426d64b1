# HDF5 programs under `spanio run`. The program exports its symbols, so that it can stand in for system calls.
spanio_add_gtest(hdf5_tests MPI LIBRARIES spanio)
set_target_properties(hdf5_tests PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(hdf5_tests spanio_launcher)
spanio_add_mpi_test(hdf5 LAUNCHER COMMAND hdf5_tests RANKS 1 2 3 4 LABELS hdf5)
spanio_add_mpi_test(hdf5 LAUNCHER COMMAND hdf5_tests RANKS 3 4 NODES 2 LABELS hdf5)
