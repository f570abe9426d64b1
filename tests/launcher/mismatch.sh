# Plugins and `spanio doctor` meet programs that spanio was not built for.
spanio=$BUILD/bin/spanio
tests=$BUILD/tests/launcher

# falls_back PLUGINS REASON: the probe says why once, and runs on stock HDF5. It cannot have the driver.
falls_back() {
    export HDF5_PLUGIN_PATH=$tests/$1
    HDF5_VOL_CONNECTOR=spanio expect 0 "driver mpio, 0 transfers" "$MPIEXEC" -n 1 "$tests/probe"
    same "$(grep -c "^spanio: not loaded into probe: .*$2" <<<"$output")" 1
    expect 1 "$2" "$MPIEXEC" -n 1 "$tests/probe" by-name
}

test_real_hdf5_of_another_series() {
    falls_back other_series "was built for HDF5 1.0.0 (libhdf5.so.999)"
}

test_real_hdf5_of_an_earlier_release() {
    falls_back later_release "was built for HDF5 99.0.0"
}

test_real_hdf5_on_another_mpi() {
    falls_back other_mpi "another MPI library"
}

# link_program ARGUMENT...: a program that starts HDF5.
link_program() {
    echo 'int H5open(void); int main(void) { return H5open(); }' >program.c
    "$CC" program.c "$@" -Wl,-rpath,"$PWD" -ldl -o program
}

# mock_library SONAME ARGUMENT...
mock_library() { "$CC" -shared -fPIC -Wl,-soname,"$1",-rpath,"$PWD" -o "$@" -ldl; }

# refused REASON: the doctor and both plugins give the same reason.
refused() {
    expect 1 "will not load spanio: $1" "$spanio" doctor ./program
    for kind in connector driver; do
        PLUGIN=$BUILD/lib/hdf5/plugin/libspanio_$kind.so expect 1 "not loaded into program: $1" host ./program
    done
}

# A plugin that was built with a sanitizer needs its runtime loaded first.
host() { LD_PRELOAD=$(ldd "$PLUGIN" | awk '/libasan/ { print $3 }') "$@"; }

mock=$SOURCE/tests/launcher/mock_hdf5.c

# parallel_program SONAME VERSION: on an MPI of its own.
parallel_program() {
    echo 'int PMPI_Init(void) { return 0; }' >mpi.c
    mock_library libmpi.so.999 mpi.c
    mock_library "$1" "$mock" -DVERSION="\"$2\"" -DPARALLEL libmpi.so.999
    link_program "$1"
}

test_static() {
    link_program "$mock" -DVERSION="\"$HDF5_VERSION\""
    refused "its HDF5 is linked statically"
}

test_serial() {
    mock_library "$HDF5_SONAME" "$mock" -DVERSION="\"$HDF5_VERSION\""
    link_program "$HDF5_SONAME"
    refused "its HDF5 $HDF5_VERSION is a serial build"
}

test_another_series() {
    parallel_program libhdf5_openmpi.so.103 1.10.8
    refused "it uses HDF5 1.10.8 (libhdf5_openmpi.so.103), and this spanio was built for HDF5 $HDF5_VERSION"
}

test_another_mpi() {
    parallel_program "$HDF5_SONAME" "$HDF5_VERSION"
    refused "it uses another MPI library (libmpi.so.999)"
}

test_missing_library() {
    parallel_program libhdf5.so.999 9.9.9
    rm libhdf5.so.999
    expect 1 "libhdf5.so.999 is not found" "$spanio" doctor ./program
}

source "$SOURCE/tests/support/cases.sh"
