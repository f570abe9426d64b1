# Finds HDF5's shared C library, and accepts only a parallel one. Gives the target ParallelHDF5::hdf5, and
# ParallelHDF5_VERSION, ParallelHDF5_PREFIX, ParallelHDF5_INCLUDE_DIR and ParallelHDF5_LIBRARY.
#
# CMake's own FindHDF5 prefers any HDF5 with a package file to the prefix that the user named, and needs the compiler
# that h5pcc was made for.

find_program(ParallelHDF5_WRAPPER h5pcc)
cmake_path(GET ParallelHDF5_WRAPPER PARENT_PATH _hdf5_bin)
set(_hdf5_hints ${HDF5_ROOT} $ENV{HDF5_ROOT} ${_hdf5_bin}/..)
find_path(ParallelHDF5_INCLUDE_DIR H5pubconf.h HINTS ${_hdf5_hints}
          PATH_SUFFIXES include hdf5/openmpi hdf5/mpich hdf5/serial)
find_library(ParallelHDF5_LIBRARY NAMES libhdf5_parallel.so libhdf5.so NAMES_PER_DIR HINTS ${_hdf5_hints}
             PATH_SUFFIXES lib lib64 hdf5/openmpi hdf5/mpich hdf5/serial)
mark_as_advanced(ParallelHDF5_WRAPPER ParallelHDF5_INCLUDE_DIR ParallelHDF5_LIBRARY)

set(ParallelHDF5_IS_PARALLEL FALSE)
set(_hdf5_problem "Found no shared HDF5 library.")
if(ParallelHDF5_INCLUDE_DIR AND ParallelHDF5_LIBRARY)
    cmake_path(GET ParallelHDF5_LIBRARY PARENT_PATH _hdf5_library_dir)
    cmake_path(GET _hdf5_library_dir PARENT_PATH ParallelHDF5_PREFIX)
    file(READ ${ParallelHDF5_INCLUDE_DIR}/H5pubconf.h _hdf5_configuration)
    string(REGEX MATCH "\n#define H5_VERSION \"([0-9.]+)" _ "${_hdf5_configuration}")
    set(ParallelHDF5_VERSION ${CMAKE_MATCH_1})
    if(_hdf5_configuration MATCHES "\n#define H5_HAVE_PARALLEL 1")
        set(ParallelHDF5_IS_PARALLEL TRUE)
        set(_hdf5_problem "Found HDF5 ${ParallelHDF5_VERSION} in ${ParallelHDF5_INCLUDE_DIR}.")
    else()
        set(_hdf5_problem "Found a serial HDF5 ${ParallelHDF5_VERSION} in ${ParallelHDF5_INCLUDE_DIR}.")
    endif()
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(ParallelHDF5
    REQUIRED_VARS ParallelHDF5_LIBRARY ParallelHDF5_INCLUDE_DIR ParallelHDF5_IS_PARALLEL
    VERSION_VAR ParallelHDF5_VERSION
    HANDLE_VERSION_RANGE)

if(NOT ParallelHDF5_FOUND)
    set(ParallelHDF5_NOT_FOUND_MESSAGE ${_hdf5_problem})
    # The next run looks again.
    unset(ParallelHDF5_INCLUDE_DIR CACHE)
    unset(ParallelHDF5_LIBRARY CACHE)
elseif(NOT TARGET ParallelHDF5::hdf5)
    add_library(ParallelHDF5::hdf5 SHARED IMPORTED)
    set_target_properties(ParallelHDF5::hdf5 PROPERTIES
        IMPORTED_LOCATION ${ParallelHDF5_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${ParallelHDF5_INCLUDE_DIR})
endif()
