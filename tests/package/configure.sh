# What `make` asks of a machine, and what it says if that is missing.
source "$SOURCE/tests/package/user.sh"

make_here() { env -u MAKEFLAGS -u DEPS "$(command -v make)" -C "$SOURCE" BUILD="$PWD/build" "$@"; }

# mock_hdf5 LINE...: a prefix with those lines in H5pubconf.h.
mock_hdf5() {
    mkdir -p mock/include mock/lib
    printf '%s\n' '' "$@" >mock/include/H5pubconf.h
    touch mock/lib/libhdf5.so
}

# refused TEXT: CMake wraps its messages, so spaces and line ends count as the same.
refused() {
    expect 2 "" make_here install DEPS="$PWD/mock" PREFIX="$PWD/prefix"
    expect 0 "spanio needs a parallel HDF5, 1.14.6 or later. $1" tr -s ' \n' ' ' <<<"$output"
}

test_serial_hdf5() {
    mock_hdf5 '#define H5_VERSION "2.2.0"' '/* #undef H5_HAVE_PARALLEL */'
    refused "Found a serial HDF5 2.2.0 in $PWD/mock/include"
}

test_old_hdf5() {
    mock_hdf5 '#define H5_VERSION "1.10.8"' '#define H5_HAVE_PARALLEL 1'
    refused "Found HDF5 1.10.8 in $PWD/mock/include"
}

test_neither_deps_nor_conda() {
    expect 2 "Set DEPS to the prefix of a parallel HDF5, or put micromamba" make_here --dry-run --always-make CONDA=
}

# The commands of the documented install, and the first of them with every optional package hidden.
test_install_needs_no_test_tools() {
    make() { make_here --dry-run "$@"; }
    HOME=$PWD HDF5_ROOT=$DEPS expect 0 "--prefix \"$PWD/spanio\"" run_example "make install"
    unset -f make
    [[ $output != *conda*create* ]]
    local hidden=(-DCMAKE_DISABLE_FIND_PACKAGE_{GTest,rapidcheck,benchmark,libdeflate,Python,Python3,PkgConfig}"=ON")
    expect 0 "libdeflate 0" make_here configure DEPS="$DEPS" CMAKE_FLAGS="${hidden[*]}"
}

source "$SOURCE/tests/support/cases.sh"
