# `bench` runs every benchmark. Each adds itself as a dependency.
add_custom_target(bench)

find_package(benchmark QUIET)
if(benchmark_FOUND)
    add_executable(inner_loops inner_loops.cpp)
    target_link_libraries(inner_loops PRIVATE spanio_internal benchmark::benchmark)
    add_custom_target(bench_inner_loops COMMAND inner_loops --benchmark_min_time=0.1s USES_TERMINAL)
    add_dependencies(bench bench_inner_loops)
endif()
