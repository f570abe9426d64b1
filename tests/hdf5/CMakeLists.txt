# HDF5 programs under `spanio run`. The program exports its symbols, so that it can stand in for system calls.
spanio_add_gtest(hdf5_tests MPI LIBRARIES spanio)
set_target_properties(hdf5_tests PROPERTIES ENABLE_EXPORTS ON)
add_dependencies(hdf5_tests spanio_launcher)

set(quick hdf5_tests --gtest_filter=-Large*)
spanio_add_mpi_test(hdf5 LAUNCHER COMMAND ${quick} RANKS 1 2 3 LABELS hdf5)
spanio_add_mpi_test(hdf5 LAUNCHER COMMAND ${quick} RANKS 4 NODES 2 LABELS hdf5)
if(SPANIO_SLOW_TESTS)
    spanio_add_mpi_test(hdf5.large LAUNCHER COMMAND hdf5_tests --gtest_filter=Large* RANKS 2 LABELS hdf5 large
                        TIMEOUT 300)
endif()

add_executable(process process.c)
target_link_libraries(process PRIVATE spanio_hdf5 transfer_count)
spanio_add_script_tests(process process.sh LABELS hdf5 TIMEOUT 30)
