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
target_link_libraries(spanio_mpi INTERFACE MPI::MPI_C)
target_compile_definitions(spanio_mpi INTERFACE MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)

add_library(spanio_hdf5 INTERFACE)
target_link_libraries(spanio_hdf5 INTERFACE ParallelHDF5::hdf5 spanio_mpi)

set(SPANIO_HAVE_LIBDEFLATE 0)
if(SPANIO_USE_LIBDEFLATE)
    find_package(libdeflate CONFIG QUIET)
    if(TARGET libdeflate::libdeflate_shared)
        set(SPANIO_HAVE_LIBDEFLATE 1)
    endif()
endif()

message(STATUS "spanio: HDF5 ${ParallelHDF5_VERSION}, pread ${SPANIO_HAVE_PREAD}, libdeflate ${SPANIO_HAVE_LIBDEFLATE}")
