# The module finds libspanio two folders above itself, in the build tree as in an install.
set(module_dir lib/python/spanio)
foreach(file __init__.py _library.py py.typed)
    configure_file(spanio/${file} ${PROJECT_BINARY_DIR}/${module_dir}/${file} COPYONLY)
    install(FILES spanio/${file} DESTINATION ${module_dir})
endforeach()

# Python cannot host a sanitizer's runtime.
if(NOT SPANIO_BUILD_TESTS OR SPANIO_SANITIZE)
    return()
endif()

# Only a Python beside HDF5 has an h5py that was built on it.
find_program(SPANIO_PYTHON python3 HINTS ${ParallelHDF5_INCLUDE_DIR}/../bin NO_DEFAULT_PATH)
execute_process(COMMAND ${SPANIO_PYTHON} -c "import h5py, pytest; assert h5py.get_config().mpi"
                RESULT_VARIABLE lacks_h5py OUTPUT_QUIET ERROR_QUIET)
if(lacks_h5py)
    return()
endif()

set(common LABELS python ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/lib/python PYTHONDONTWRITEBYTECODE=1)
set(pytest ${SPANIO_PYTHON} -m pytest -q -x -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/tests)
spanio_add_mpi_test(python LAUNCHER COMMAND ${pytest} RANKS 1 3 ${common})
spanio_add_mpi_test(python.stock COMMAND ${pytest} RANKS 2 ${common})
spanio_add_mpi_test(example.python LAUNCHER
    COMMAND ${SPANIO_PYTHON} ${PROJECT_SOURCE_DIR}/examples/land_mask.py RANKS 2 ${common})
