# The ways into spanio, the launcher's commands, and plugins in a program that they were not built for.

add_executable(probe probe.c)
target_link_libraries(probe PRIVATE spanio_hdf5 transfer_count)
add_executable(linked_probe probe.c)
target_link_libraries(linked_probe PRIVATE spanio)
target_compile_definitions(linked_probe PRIVATE LINKED)

add_executable(plugin_paths plugin_paths.c)
target_link_libraries(plugin_paths PRIVATE spanio_hdf5)

# Plugins that believe they were built for other libraries than the probe's.
function(add_foreign_plugins name)
    spanio_add_stack(${name}_stack ${ARGN})
    foreach(kind connector driver)
        spanio_add_plugin(${name}_${kind} ${kind} ${name}_stack ${CMAKE_CURRENT_BINARY_DIR}/${name})
    endforeach()
endfunction()
add_foreign_plugins(other_series libhdf5.so.999 1.0.0 ${SPANIO_MPI_SONAME})
add_foreign_plugins(later_release ${SPANIO_HDF5_SONAME} 99.0.0 ${SPANIO_MPI_SONAME})
add_foreign_plugins(other_mpi ${SPANIO_HDF5_SONAME} ${ParallelHDF5_VERSION} libmpi.so.999)

spanio_add_script_tests(launcher commands.sh LABELS launcher TIMEOUT 30)
spanio_add_script_tests(way_in ways_in.sh LABELS launcher TIMEOUT 30)
spanio_add_script_tests(mismatch mismatch.sh LABELS launcher TIMEOUT 30
    ENVIRONMENT HDF5_SONAME=${SPANIO_HDF5_SONAME} HDF5_VERSION=${ParallelHDF5_VERSION})
