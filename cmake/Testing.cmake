# How tests are built and registered.

find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

set(SPANIO_TEST_TIMEOUT 120 CACHE STRING "Seconds after which a test counts as deadlocked")
set(SPANIO_TEST_SEED 1 CACHE STRING "Seed of the property tests")

execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE mpiexec_version ERROR_QUIET)
set(SPANIO_TEST_ENVIRONMENT RC_PARAMS=seed=${SPANIO_TEST_SEED})
if(SPANIO_SANITIZE)
    set(suppress suppressions=${PROJECT_SOURCE_DIR}/tests/support)
    list(APPEND SPANIO_TEST_ENVIRONMENT
         ASAN_OPTIONS=${suppress}/address.supp:verify_asan_link_order=0:allocator_may_return_null=1
         LSAN_OPTIONS=${suppress}/leaks.supp:print_suppressions=0
         UBSAN_OPTIONS=print_stacktrace=1)
endif()

# Tests run more ranks than a small machine has cores, so a waiting rank must give way.
set(give_way_source ${PROJECT_SOURCE_DIR}/tests/support/give_way.c)
add_library(spanio_give_way MODULE ${give_way_source})
target_compile_options(spanio_give_way PRIVATE -fno-sanitize=all)
target_link_options(spanio_give_way PRIVATE -fno-sanitize=all)
target_link_libraries(spanio_give_way PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(spanio_launcher spanio_give_way)
if(mpiexec_version MATCHES "HYDRA")
    set(SPANIO_CAN_PRETEND_NODES ON)
    list(APPEND SPANIO_TEST_ENVIRONMENT UCX_TLS=self,sm LD_PRELOAD=$<TARGET_FILE:spanio_give_way>)
else()
    set(SPANIO_CAN_PRETEND_NODES OFF)
    list(APPEND SPANIO_TEST_ENVIRONMENT
         OMPI_MCA_btl=self,sm OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_rmaps_base_oversubscribe=1
         PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe PRTE_MCA_hwloc_default_binding_policy=none
         OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)
endif()

# spanio_add_gtest(<target> [MPI] LIBRARIES <library>...)
#
# One GoogleTest program from all sources in the current directory. With MPI it gets the main of tests/support.
function(spanio_add_gtest target)
    cmake_parse_arguments(PARSE_ARGV 1 arg "MPI" "" "LIBRARIES")
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
    # Linked as well as preloaded, for those who start the program by hand.
    add_executable(${target} ${sources} $<$<BOOL:${arg_MPI}>:${give_way_source}>)
    add_dependencies(${target} spanio_give_way)
    target_link_libraries(${target} PRIVATE
        $<$<NOT:$<BOOL:${arg_MPI}>>:GTest::gtest_main> spanio_test_support ${arg_LIBRARIES})
endfunction()

# spanio_add_test(<name> COMMAND <word>... [ENVIRONMENT <name=value>...] [LABELS <label>...] [TIMEOUT <seconds>])
#
# A test with a timeout, in an environment where mpiexec works.
function(spanio_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "" "TIMEOUT" "COMMAND;ENVIRONMENT;LABELS")
    if(NOT arg_TIMEOUT)
        set(arg_TIMEOUT ${SPANIO_TEST_TIMEOUT})
    endif()
    add_test(NAME ${name} COMMAND ${arg_COMMAND})
    set_property(TEST ${name} PROPERTY TIMEOUT ${arg_TIMEOUT})
    set_property(TEST ${name} PROPERTY SKIP_RETURN_CODE 77)
    set_property(TEST ${name} PROPERTY LABELS ${arg_LABELS})
    set_property(TEST ${name} PROPERTY ENVIRONMENT ${SPANIO_TEST_ENVIRONMENT} ${arg_ENVIRONMENT})
endfunction()

# spanio_add_mpi_test(<name> COMMAND <program> <argument>... RANKS <count>... [NODES <count>] [LAUNCHER]
#                     [ENVIRONMENT ...] [LABELS ...] [TIMEOUT ...])
#
# One test for each rank count, named <name>.np<ranks>[.nodes<nodes>]. The program is a target or a path. LAUNCHER
# puts `spanio run` before it. NODES pretends that many nodes, and is left out where MPI cannot.
function(spanio_add_mpi_test name)
    cmake_parse_arguments(PARSE_ARGV 1 arg "LAUNCHER" "NODES;TIMEOUT" "COMMAND;RANKS;ENVIRONMENT;LABELS")
    list(POP_FRONT arg_COMMAND program)
    if(TARGET ${program})
        set(program $<TARGET_FILE:${program}>)
    endif()
    if(arg_LAUNCHER)
        list(PREPEND program $<TARGET_FILE:spanio_launcher> run)
    endif()
    set(suffix "")
    if(arg_NODES)
        if(NOT SPANIO_CAN_PRETEND_NODES)
            return()
        endif()
        set(suffix .nodes${arg_NODES})
        list(APPEND arg_ENVIRONMENT MPIR_CVAR_NUM_CLIQUES=${arg_NODES})
    endif()
    foreach(ranks IN LISTS arg_RANKS)
        set(test ${name}.np${ranks}${suffix})
        spanio_add_test(${test}
            COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS} ${program} ${arg_COMMAND}
            ENVIRONMENT ${arg_ENVIRONMENT} LABELS ${arg_LABELS} TIMEOUT ${arg_TIMEOUT})
        set_property(TEST ${test} PROPERTY PROCESSORS ${ranks})
    endforeach()
endfunction()

# spanio_add_script_tests(<name> <script> [ENVIRONMENT ...] [LABELS ...] [TIMEOUT ...])
#
# One test, <name>.<case>, for each function test_<case> of a script that uses tests/support/cases.sh.
function(spanio_add_script_tests name script)
    cmake_path(ABSOLUTE_PATH script)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
    file(STRINGS ${script} cases REGEX "^test_[a-z0-9_]+\\(\\) {$")
    list(TRANSFORM cases REPLACE "^test_([a-z0-9_]+).*" "\\1")
    foreach(case IN LISTS cases)
        spanio_add_test(${name}.${case} COMMAND bash ${script} ${case} ${ARGN}
            ENVIRONMENT SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} MPIEXEC=${MPIEXEC_EXECUTABLE}
                        DEPS=${ParallelHDF5_PREFIX} CC=${CMAKE_C_COMPILER} CXX=${CMAKE_CXX_COMPILER})
    endforeach()
endfunction()
