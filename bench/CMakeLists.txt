# `bench` builds every benchmark and then runs them in turn, so that none disturbs another.
add_custom_target(bench)
function(add_to_bench program)
    add_dependencies(bench ${program})
    add_custom_command(TARGET bench POST_BUILD COMMAND ${ARGN} USES_TERMINAL VERBATIM)
endfunction()

find_package(benchmark QUIET)
if(benchmark_FOUND)
    add_executable(inner_loops inner_loops.cpp)
    target_link_libraries(inner_loops PRIVATE spanio_internal benchmark::benchmark)
    add_to_bench(inner_loops inner_loops --benchmark_min_time=0.1s)
endif()

# The programs that compare.py starts. Only their set-up is their own, so they are compiled with little optimisation.
add_library(bench_workload STATIC patterns.cpp workload.cpp)
target_include_directories(bench_workload PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(bench_workload PUBLIC -O1)
target_link_libraries(bench_workload PUBLIC spanio_mpi)

add_executable(with_hdf5 with_hdf5.cpp)
target_link_libraries(with_hdf5 PRIVATE bench_workload spanio::spanio)
add_dependencies(with_hdf5 spanio_launcher)

# Only beside HDF5, because a PnetCDF from elsewhere may be built on another MPI library.
find_library(PNETCDF_LIBRARY pnetcdf HINTS ${ParallelHDF5_PREFIX}/lib NO_DEFAULT_PATH)
find_path(PNETCDF_INCLUDE_DIR pnetcdf.h HINTS ${ParallelHDF5_PREFIX}/include NO_DEFAULT_PATH)
if(PNETCDF_LIBRARY AND PNETCDF_INCLUDE_DIR)
    add_executable(with_pnetcdf with_pnetcdf.cpp)
    target_include_directories(with_pnetcdf SYSTEM PRIVATE ${PNETCDF_INCLUDE_DIR})
    target_link_libraries(with_pnetcdf PRIVATE bench_workload ${PNETCDF_LIBRARY})
    add_dependencies(bench with_pnetcdf)
endif()

add_executable(planner planner.cpp)
target_link_libraries(planner PRIVATE bench_workload spanio_adio_internal)
add_to_bench(planner planner 10000)

add_executable(restart restart.cpp)
target_compile_options(restart PRIVATE -O1)
target_link_libraries(restart PRIVATE spanio::spanio)
add_to_bench(restart ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:restart>)
if(SPANIO_BUILD_TESTS)
    spanio_add_mpi_test(bench.restart COMMAND restart . 0.05 1 RANKS 2 LABELS bench)
endif()

find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
if(NOT Python3_FOUND)
    return()
endif()
set(compare ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/compare.py --build ${PROJECT_BINARY_DIR}
            --mpiexec "${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG}")
add_to_bench(with_hdf5 ${compare} --repeats 2)

if(SPANIO_BUILD_TESTS)
    set(smoke ${compare} --repeats 1 --mib 0.05 --at-most 3)
    spanio_add_test(bench.cases LABELS bench COMMAND ${smoke} --ways launcher --ranks 3 --
        runs+24B+fresh+multi mask+deflate+1B halo+float+independent points+chunked sparse append)
    spanio_add_test(bench.ways LABELS bench COMMAND ${smoke} patches --ways stock variables linked driver --fsync on
        --stripes 2x1 --hint cb_nodes=1 --csv smoke.csv)
    spanio_add_test(bench.planner LABELS bench COMMAND planner 1000 1 cyclic)
    set_property(TEST bench.planner PROPERTY PASS_REGULAR_EXPRESSION "cyclic . 1000 . two-phase")
    if(TARGET with_pnetcdf)
        spanio_add_test(bench.pnetcdf LABELS bench COMMAND ${smoke} halo+float --ways pnetcdf)
    endif()
endif()
