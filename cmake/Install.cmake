# An install holds no path to itself, so it can be moved.

include(CMakePackageConfigHelpers)

install(TARGETS spanio spanio_adio spanio_launcher spanio_mpi spanio_hdf5 EXPORT spanio
        RUNTIME DESTINATION bin LIBRARY DESTINATION lib)
install(TARGETS spanio_connector spanio_driver LIBRARY DESTINATION ${SPANIO_PLUGIN_DIR})

install(DIRECTORY vfd/include/ DESTINATION include)
foreach(header buffer comm datatype error extent file function_ref layout options profile request storage)
    install(FILES adio/${header}.hpp DESTINATION include/spanio/adio)
endforeach()

# find_package(spanio)
string(REGEX MATCH "^[0-9]+" hdf5_major ${ParallelHDF5_VERSION})
math(EXPR hdf5_next_series "${hdf5_major} + 1")
configure_file(cmake/spanioConfig.cmake.in package/spanioConfig.cmake @ONLY)
write_basic_package_version_file(package/spanioConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT spanio NAMESPACE spanio:: FILE spanioTargets.cmake DESTINATION lib/cmake/spanio)
install(FILES ${PROJECT_BINARY_DIR}/package/spanioConfig.cmake ${PROJECT_BINARY_DIR}/package/spanioConfigVersion.cmake
              cmake/FindParallelHDF5.cmake
        DESTINATION lib/cmake/spanio)

# pkg-config. HDF5 does not always have a file of its own that could be required.
set(pc_cflags ${ParallelHDF5_INCLUDE_DIR} ${MPI_C_INCLUDE_DIRS})
list(REMOVE_DUPLICATES pc_cflags)
list(TRANSFORM pc_cflags PREPEND -I)
list(JOIN pc_cflags " " pc_cflags)
set(pc_rpaths ${ParallelHDF5_LIBRARY} ${MPI_C_LIBRARIES})
list(TRANSFORM pc_rpaths REPLACE "(.*)/[^/]*$" "-Wl,-rpath,\\1")
list(REMOVE_DUPLICATES pc_rpaths)
string(JOIN " " pc_libs ${ParallelHDF5_LIBRARY} ${MPI_C_LIBRARIES} ${pc_rpaths} ${SPANIO_RUNTIME_LINK_FLAG})
configure_file(cmake/spanio.pc.in package/spanio.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/spanio.pc DESTINATION lib/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
    string(REPLACE "libmpi.so.12" mpich mpi_flavour ${SPANIO_MPI_SONAME})
    string(REPLACE "libmpi.so.40" openmpi mpi_flavour ${mpi_flavour})
    set(CPACK_GENERATOR TGZ)
    set(CPACK_PACKAGE_FILE_NAME
        spanio-${PROJECT_VERSION}-hdf5-${ParallelHDF5_VERSION}-${mpi_flavour}-${CMAKE_SYSTEM_PROCESSOR})
    set(CPACK_STRIP_FILES ON)
    include(CPack)
endif()
