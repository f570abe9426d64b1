# Test code takes longer to optimise than to run. The product that it links keeps its own flags.
add_compile_options(-Og)

# Helpers for all test programs. An archive, so a program takes only those that it uses, `main` among them.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(spanio_test_support STATIC ${support_sources})
target_include_directories(spanio_test_support PUBLIC ${PROJECT_SOURCE_DIR} PRIVATE ${ParallelHDF5_INCLUDE_DIR})
target_link_libraries(spanio_test_support PUBLIC GTest::gtest GTest::gmock rapidcheck spanio_mpi ${CMAKE_DL_LIBS})

add_library(transfer_count INTERFACE)
target_include_directories(transfer_count INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(transfer_count INTERFACE SPANIO_SONAME="$<TARGET_SONAME_FILE_NAME:spanio>")
target_link_libraries(transfer_count INTERFACE ${CMAKE_DL_LIBS})

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
    cmake_path(GET suite PARENT_PATH directory)
    add_subdirectory(${directory})
endforeach()
