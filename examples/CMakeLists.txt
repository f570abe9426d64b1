# Each source is one program, which a test runs without arguments on two ranks under `spanio run`. It links the spanio
# libraries whose headers it includes, and otherwise nothing but HDF5.
file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    file(STRINGS ${source} includes REGEX "^#include")
    if(includes MATCHES "adio/")
        set(library spanio::adio)
    elseif(includes MATCHES "spanio\\.h")
        set(library spanio::spanio)
    else()
        set(library spanio_hdf5)
    endif()

    add_executable(example_${name} ${source})
    target_link_libraries(example_${name} PRIVATE ${library} m)
    set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
    add_dependencies(example_${name} spanio_launcher)
    if(SPANIO_BUILD_TESTS)
        spanio_add_mpi_test(example.${name} LAUNCHER COMMAND example_${name} RANKS 2 LABELS example)
    endif()
endforeach()

# The demo is installed too, and finds the launcher from its own place.
set(demo_dir libexec/spanio)
set_target_properties(example_demo PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${demo_dir} INSTALL_RPATH_USE_LINK_PATH ON)
configure_file(demo.sh ${PROJECT_BINARY_DIR}/${demo_dir}/demo.sh COPYONLY)
install(TARGETS example_demo DESTINATION ${demo_dir})
install(PROGRAMS demo.sh DESTINATION ${demo_dir})
if(PROJECT_IS_TOP_LEVEL)
    add_custom_target(demo USES_TERMINAL DEPENDS example_demo
        COMMAND ${CMAKE_COMMAND} -E env MPIEXEC=${MPIEXEC_EXECUTABLE} ${PROJECT_BINARY_DIR}/${demo_dir}/demo.sh)
endif()

if(SPANIO_BUILD_TESTS)
    spanio_add_mpi_test(example.tiles LAUNCHER COMMAND example_tiled_checkpoint write RANKS 4 LABELS example)
    spanio_add_mpi_test(example.restart LAUNCHER COMMAND example_tiled_checkpoint restart RANKS 3 LABELS example)
    set_tests_properties(example.tiles.np4 PROPERTIES FIXTURES_SETUP tiles DEPENDS example.tiled_checkpoint.np2)
    set_tests_properties(example.restart.np3 PROPERTIES FIXTURES_REQUIRED tiles)
endif()
