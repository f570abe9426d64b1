# Finds MPI, a parallel HDF5 and the optional parts. `spanio_hdf5` is HDF5 together with its MPI.

include(CheckSymbolExists)
include(CMakePushCheckState)

list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
set(hint "Name a prefix that holds one with `make DEPS=PREFIX` or -DCMAKE_PREFIX_PATH=PREFIX.")

find_package(ParallelHDF5 1.14.6 QUIET)
if(NOT ParallelHDF5_FOUND)
    message(FATAL_ERROR "spanio needs a parallel HDF5, 1.14.6 or later. ${ParallelHDF5_NOT_FOUND_MESSAGE} ${hint}")
endif()

find_package(MPI 3 COMPONENTS C)
if(NOT MPI_C_FOUND)
    message(FATAL_ERROR "spanio needs the MPI-3 library that HDF5 was built with, and found none. ${hint}")
endif()

# The values of one kind of entry, such as SONAME or NEEDED, in the dynamic sections of the given libraries.
function(spanio_read_dynamic_section result entry)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${ARGN} OUTPUT_VARIABLE headers ERROR_QUIET)
    string(REGEX MATCHALL " ${entry} +[^\n]+" values "${headers}")
    list(TRANSFORM values REPLACE "^ ${entry} +" "")
    set(${result} ${values} PARENT_SCOPE)
endfunction()

spanio_read_dynamic_section(SPANIO_HDF5_SONAME SONAME ${ParallelHDF5_LIBRARY})
spanio_read_dynamic_section(mpi_of_hdf5 NEEDED ${ParallelHDF5_LIBRARY})
list(FILTER mpi_of_hdf5 INCLUDE REGEX "^libmpi")
list(FILTER mpi_of_hdf5 EXCLUDE REGEX "cxx|fort|f90|mpifh|usempi|gtl")
# Empty where the compiler itself links MPI.
spanio_read_dynamic_section(mpi_found SONAME ${MPI_C_LIBRARIES})
set(candidates ${mpi_of_hdf5} ${mpi_found})
list(POP_FRONT candidates SPANIO_MPI_SONAME)
if(NOT SPANIO_HDF5_SONAME OR NOT SPANIO_MPI_SONAME)
    message(FATAL_ERROR "spanio needs HDF5 and MPI as shared libraries; check ${ParallelHDF5_LIBRARY} with objdump -p.")
endif()
if(mpi_found AND NOT SPANIO_MPI_SONAME IN_LIST mpi_found)
    message(FATAL_ERROR "${ParallelHDF5_LIBRARY} was built with ${SPANIO_MPI_SONAME}, but the MPI found is "
                        "${MPI_C_LIBRARIES}. Name the right one with -DMPI_C_COMPILER=PATH/mpicc.")
endif()

cmake_push_check_state(RESET)
set(SPANIO_HAVE_PREAD 1)
set(CMAKE_REQUIRED_DEFINITIONS -D_DEFAULT_SOURCE)
foreach(call pread pwrite preadv pwritev)
    check_symbol_exists(${call} "unistd.h;sys/uio.h" spanio_found_${call})
    if(SPANIO_FORCE_LSEEK OR NOT spanio_found_${call})
        set(SPANIO_HAVE_PREAD 0)
    endif()
endforeach()
cmake_pop_check_state()

# MPI's C++ bindings are deprecated, and would need a library of their own.
add_library(spanio_mpi INTERFACE)
set_target_properties(spanio_mpi PROPERTIES EXPORT_NAME mpi)
target_link_libraries(spanio_mpi INTERFACE MPI::MPI_C)
target_compile_definitions(spanio_mpi INTERFACE MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
target_link_options(spanio_mpi INTERFACE ${SPANIO_RUNTIME_LINK_FLAG})

add_library(spanio_hdf5 INTERFACE)
set_target_properties(spanio_hdf5 PROPERTIES EXPORT_NAME hdf5)
target_link_libraries(spanio_hdf5 INTERFACE ParallelHDF5::hdf5 spanio_mpi)

set(SPANIO_HAVE_LIBDEFLATE 0)
if(SPANIO_USE_LIBDEFLATE)
    find_package(libdeflate CONFIG QUIET)
    if(TARGET libdeflate::libdeflate_shared)
        set(SPANIO_HAVE_LIBDEFLATE 1)
    endif()
endif()

message(STATUS "spanio: HDF5 ${ParallelHDF5_VERSION}, pread ${SPANIO_HAVE_PREAD}, libdeflate ${SPANIO_HAVE_LIBDEFLATE}")
