# Unmodified programs give the same file under `spanio run` as without it, and spanio makes their transfers.
spanio=$BUILD/bin/spanio
here=$SOURCE/tests/ecosystem

# witnessed COMMAND...: on two ranks, each of which says how many transfers spanio made for it.
witnessed() { on_two_ranks env LD_PRELOAD="$BUILD/tests/ecosystem/libwitness.so ${LD_PRELOAD-}" "$@"; }

# same_as_stock TRANSFERS COMMAND...: the command takes a file name, and makes at least that many transfers a rank.
same_as_stock() {
    local transfers=$1
    shift
    expect 0 "values right" witnessed "$@" stock.h5
    [[ $output != *witness* ]] || fail "spanio ran unasked" "$output"
    expect 0 "values right" witnessed "$spanio" run "$@" spanio.h5
    same "$(awk -v least="$transfers" '$1 == "witness:" && $2 >= least' <<<"$output" | wc -l) ranks" "2 ranks"
    "$DEPS/bin/h5diff" stock.h5 spanio.h5
}

require_python() {
    "$DEPS/bin/python" -c "import mpi4py, $1; assert $2" 2>/dev/null || skip "no parallel $1 in $DEPS"
}

test_c() {
    same_as_stock 8 "$BUILD/libexec/spanio/demo"
}

test_fortran() {
    local compile=("${FC:-gfortran}" -I"$DEPS/include")
    [[ ! -d $DEPS/include/mod/shared ]] || compile+=(-I"$DEPS/include/mod/shared")
    echo 'use hdf5; use mpi; end' >modules.f90
    "${compile[@]}" -fsyntax-only modules.f90 2>/dev/null || skip "${compile[0]} cannot use the modules in $DEPS"
    local mpi_bindings=mpifort
    [[ -e $DEPS/lib/libmpifort.so ]] || mpi_bindings=mpi_mpifh
    "${compile[@]}" -Wall -Werror -std=f2008 "$here/columns.f90" -o columns \
        -L"$DEPS/lib" -lhdf5_fortran -l$mpi_bindings -Wl,-rpath,"$DEPS/lib",--allow-shlib-undefined
    same_as_stock 2 ./columns
}

test_h5py() {
    require_python h5py "h5py.get_config().mpi"
    same_as_stock 12 "$DEPS/bin/python" "$here/with_h5py.py"
    expect 0 "will load spanio" "$spanio" doctor "$("$DEPS/bin/python" -c 'import h5py; print(h5py.defs.__file__)')"
}

test_netcdf4() {
    require_python netCDF4 netCDF4.__has_parallel4_support__
    same_as_stock 12 "$DEPS/bin/python" "$here/with_netcdf4.py"
    same "$("$spanio" run "$DEPS/bin/ncdump" -n file spanio.h5)" "$("$DEPS/bin/ncdump" -n file stock.h5)"
}

test_benchmark() {
    require_python "h5py, netCDF4" "h5py.get_config().mpi and netCDF4.__has_parallel4_support__"
    PATH=$BUILD/bin:$DEPS/bin:$PATH expect 0 "netCDF4  chunked" "$SOURCE/bench/ecosystem.sh" --mib 1 --repeats 1
}

# A job script sets the variables for all its commands, and most of them never start MPI.
test_serial_tools() {
    on_two_ranks "$BUILD/tests/launcher/probe"
    PATH=$DEPS/bin:$PATH
    local dump listing
    dump=$(h5dump probe.h5)
    listing=$(h5ls --verbose probe.h5)
    eval "$("$spanio" env)"
    same "$(h5dump probe.h5 2>&1)" "$dump"
    same "$(h5ls --verbose probe.h5 2>&1)" "$listing"
    h5repack --filter GZIP=1 probe.h5 packed.h5
    h5copy --input packed.h5 --output copy.h5 --source x --destination x
    h5diff probe.h5 copy.h5
    expect 1 "unable to open file" h5dump absent.h5
}

source "$SOURCE/tests/support/cases.sh"
