cmake_minimum_required(VERSION 3.20)
project(spanio VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(HDF5_PREFER_PARALLEL ON)
find_package(MPI REQUIRED COMPONENTS C)
find_package(HDF5 1.14.6 REQUIRED COMPONENTS C)

file(GLOB adio_sources CONFIGURE_DEPENDS adio/*.cpp)
add_library(spanio_adio STATIC ${adio_sources})
target_include_directories(spanio_adio PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(spanio_adio PUBLIC MPI::MPI_C)
