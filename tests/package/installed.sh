# An install that has been moved, used as docs/getting-started.md says.
source "$SOURCE/tests/package/user.sh"

# Naming the component keeps CMake from replacing the manifest of a real install.
install_and_move() {
    cmake --install "$BUILD" --prefix "$PWD/first" --component Unspecified >/dev/null
    mv first spanio
    HOME=$PWD
    PATH=$HOME/spanio/bin:$(dirname "$MPIEXEC"):$PATH
}

exported() { nm --dynamic --defined-only --demangle --format=just-symbols "spanio/lib/$1" | sort; }

test_demo() {
    install_and_move
    expect 0 "speed-up" run_example demo.sh
    same "$(grep -c "values right" <<<"$output")" 2
}

test_ways_in() {
    install_and_move
    cp "$BUILD/tests/launcher/probe" program
    expect 0 "2 transfers" run_example "spanio run"
    expect 0 "2 transfers" run_example "spanio env"
    expect 0 "will load spanio" run_example "spanio doctor"
    LD_DEBUG=files expect 0 "calling init: $(pwd -P)/spanio/lib/hdf5/plugin/../../libspanio.so" run_example "spanio run"
}

test_find_package() {
    install_and_move
    example find_package | build_project -DCMAKE_PREFIX_PATH="$HOME/spanio"
}

# All installed headers are complete, and all that the example needs is exported.
test_adio() {
    install_and_move
    (cd spanio/include/spanio && printf '#include <%s>\n' adio/*) >headers.cpp
    cat >CMakeLists.txt <<EOF
cmake_minimum_required(VERSION 3.21)
project(user CXX)
find_package(spanio REQUIRED)
add_executable(program headers.cpp "$SOURCE/examples/adio_columns.cpp")
target_link_libraries(program PRIVATE spanio::adio)
EOF
    cmake -S . -B build -DCMAKE_PREFIX_PATH="$HOME/spanio"
    cmake --build build
    on_two_ranks build/program
    [[ $(ldd build/program) != *libhdf5* ]]
}

test_pkg_config() {
    command -v pkg-config || skip "no pkg-config"
    install_and_move
    write_program
    run_example pkg-config
    expect 0 "2 transfers" on_two_ranks ./program
}

test_exported_symbols() {
    install_and_move
    same "$(exported libspanio.so | grep -Ev '^(spanio_\w+|H5P\w+_spanio)$')" ""
    same "$(exported libspanio_adio.so | grep -Ev '^(typeinfo (name )?for )?spanio::adio::')" ""
    same "$(exported libspanio_adio.so | grep -F Engine)" ""
    for kind in connector driver; do
        same "$(exported "hdf5/plugin/libspanio_$kind.so")" $'H5PLget_plugin_info\nH5PLget_plugin_type'
    done
    local declared
    declared=$(grep -ohP '\b(spanio_\w+|H5P\w+_spanio)(?=\()' spanio/include/*.h | sort -u)
    same "$(comm -13 <(exported libspanio.so) - <<<"$declared")" ""
}

test_archive() {
    cpack --config "$BUILD/CPackConfig.cmake" -B "$PWD"
    tar -xf spanio-*.tar.gz
    expect 0 "speed-up" spanio-*/libexec/spanio/demo.sh
}

source "$SOURCE/tests/support/cases.sh"
