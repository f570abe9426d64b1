# Plain HDF5 programs, one for each fault that patches/ mends. Under spanio none of the faults may show.
add_library(patches_common STATIC common.c)
target_link_libraries(patches_common PUBLIC spanio_hdf5)

function(add_fault_program name)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE patches_common)
    add_dependencies(${name} spanio_launcher)
    spanio_add_mpi_test(patches.${name} LAUNCHER COMMAND ${name} ${name}.h5 ${ARGN} RANKS 2 LABELS patches)
endfunction()

add_fault_program(shuffled_points 4096)
add_fault_program(missing_chunks)
add_fault_program(selection_offset)
add_fault_program(ragged_rows 100)
