# The product. The build tree has the layout of an install, so the launcher and the plugins work in both.

set(SPANIO_PLUGIN_DIR lib/hdf5/plugin)

file(GLOB adio_sources CONFIGURE_DEPENDS adio/*.cpp)
file(GLOB core_sources CONFIGURE_DEPENDS driver/*.cpp vfd/*.cpp)
file(GLOB launcher_sources CONFIGURE_DEPENDS vfd/launcher/*.cpp)

# Each source is compiled once, into an archive that tests and benchmarks link to reach the internals.
add_library(spanio_adio_internal STATIC ${adio_sources})
target_include_directories(spanio_adio_internal PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(spanio_adio_internal PUBLIC spanio_mpi)

add_library(spanio_internal STATIC ${core_sources})
target_include_directories(spanio_internal PUBLIC ${PROJECT_SOURCE_DIR}/vfd/include)
target_compile_definitions(spanio_internal PUBLIC SPANIO_VERSION="${PROJECT_VERSION}")
target_link_libraries(spanio_internal PUBLIC spanio_adio_internal spanio_hdf5 ${CMAKE_DL_LIBS}
                      $<${SPANIO_HAVE_LIBDEFLATE}:libdeflate::libdeflate_shared>)

if(SPANIO_PRECOMPILE)
    foreach(archive spanio_adio_internal spanio_internal)
        target_precompile_headers(${archive} PRIVATE <algorithm> <array> <functional> <map> <memory> <mutex> <numeric>
            <optional> <span> <stdexcept> <string> <unordered_map> <variant> <vector>)
    endforeach()
endif()

set_property(SOURCE adio/posix_storage.cpp PROPERTY COMPILE_DEFINITIONS SPANIO_HAVE_PREAD=${SPANIO_HAVE_PREAD})
set_property(SOURCE driver/deflate.cpp PROPERTY COMPILE_DEFINITIONS SPANIO_HAVE_LIBDEFLATE=${SPANIO_HAVE_LIBDEFLATE})

# Limits the names that `target` exports to those in cmake/exports/`list`.map.
function(spanio_export_only target list)
    set(script ${PROJECT_SOURCE_DIR}/cmake/exports/${list}.map)
    target_link_options(${target} PRIVATE LINKER:--version-script=${script} LINKER:-Bsymbolic-functions)
    set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()

# Makes the shared library `target`, known to users as spanio::`name`, from all objects of `archive`.
function(spanio_add_library target name archive)
    add_library(${target} SHARED $<TARGET_OBJECTS:${archive}>)
    add_library(spanio::${name} ALIAS ${target})
    target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:${archive}>)
    spanio_export_only(${target} ${name})
    set_target_properties(${target} PROPERTIES
        EXPORT_NAME ${name}
        LINKER_LANGUAGE CXX
        VERSION ${PROJECT_VERSION}
        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
        INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

spanio_add_library(spanio_adio adio spanio_adio_internal)
target_include_directories(spanio_adio INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}> $<INSTALL_INTERFACE:include/spanio>)
target_compile_features(spanio_adio INTERFACE cxx_std_20)
target_link_libraries(spanio_adio PUBLIC spanio_mpi)

spanio_add_library(spanio spanio spanio_internal)
target_include_directories(spanio INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/vfd/include> $<INSTALL_INTERFACE:include>)
target_link_libraries(spanio PUBLIC spanio_hdf5)
# HDF5 unloads plugins while it, and MPI, still hold their callbacks.
target_link_options(spanio PRIVATE LINKER:-z,nodelete)

# spanio_add_stack(<target> <HDF5's soname> <HDF5's version> <MPI's soname>)
#
# What the plugins and the launcher know of the libraries that spanio needs. They see their headers and link neither.
function(spanio_add_stack target hdf5_soname hdf5_version mpi_soname)
    add_library(${target} STATIC ${PROJECT_SOURCE_DIR}/vfd/plugins/stack.c ${PROJECT_SOURCE_DIR}/vfd/plugins/loader.c)
    target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
    target_include_directories(${target} SYSTEM PUBLIC ${ParallelHDF5_INCLUDE_DIR} ${MPI_C_INCLUDE_DIRS})
    target_compile_definitions(${target} PRIVATE _GNU_SOURCE SPANIO_SONAME="$<TARGET_SONAME_FILE_NAME:spanio>"
        SPANIO_HDF5_SONAME="${hdf5_soname}" SPANIO_HDF5_VERSION="${hdf5_version}" SPANIO_MPI_SONAME="${mpi_soname}")
    target_link_libraries(${target} PUBLIC ${CMAKE_DL_LIBS})
endfunction()

# spanio_add_plugin(<target> <connector or driver> <stack> <directory>)
function(spanio_add_plugin target kind stack directory)
    add_library(${target} MODULE ${PROJECT_SOURCE_DIR}/vfd/plugins/${kind}.c)
    target_link_libraries(${target} PRIVATE ${stack})
    target_link_options(${target} PRIVATE LINKER:-z,nodelete)
    spanio_export_only(${target} plugin)
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${directory})
endfunction()

spanio_add_stack(spanio_stack ${SPANIO_HDF5_SONAME} ${ParallelHDF5_VERSION} ${SPANIO_MPI_SONAME})
spanio_add_plugin(spanio_connector connector spanio_stack ${PROJECT_BINARY_DIR}/${SPANIO_PLUGIN_DIR})
spanio_add_plugin(spanio_driver driver spanio_stack ${PROJECT_BINARY_DIR}/${SPANIO_PLUGIN_DIR})

add_executable(spanio_launcher ${launcher_sources})
add_executable(spanio::launcher ALIAS spanio_launcher)
# adio's bare archive, without MPI: the launcher has to start where MPI's libraries cannot be found.
target_link_libraries(spanio_launcher PRIVATE spanio_stack $<TARGET_FILE:spanio_adio_internal>)
target_compile_definitions(spanio_launcher PRIVATE
    SPANIO_VERSION="${PROJECT_VERSION}" SPANIO_PLUGIN_DIR="${SPANIO_PLUGIN_DIR}")
set_target_properties(spanio_launcher PROPERTIES
    OUTPUT_NAME spanio EXPORT_NAME launcher RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Whoever builds the launcher gets all that it loads.
add_dependencies(spanio_connector spanio)
add_dependencies(spanio_driver spanio)
add_dependencies(spanio_launcher spanio_connector spanio_driver)
