# Flags for all of the project's own targets.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# As part of a project that names no build type, spanio should still be fast.
add_compile_options($<$<CONFIG:>:-O3>)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Version scripts keep all but the public names local, so calls inside a library may be inlined.
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-fno-semantic-interposition>")

if(SPANIO_WERROR)
    add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Werror>)
endif()
if(SPANIO_SANITIZE)
    add_compile_options(-fsanitize=${SPANIO_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
                        -O1 -g1 -UNDEBUG -D_GLIBCXX_ASSERTIONS)
    add_link_options(-fsanitize=${SPANIO_SANITIZE})
endif()

# HDF5 and MPI may come with a newer C++ runtime than the compiler's, as they do in a conda environment. They find it
# when they are loaded. The checks of the find modules have to link in the same way.
set(SPANIO_RUNTIME_LINK_FLAG -Wl,--allow-shlib-undefined)
string(APPEND CMAKE_EXE_LINKER_FLAGS " ${SPANIO_RUNTIME_LINK_FLAG}")
