# Each way in reaches spanio, and nothing else does.
spanio=$BUILD/bin/spanio
probe=$BUILD/tests/launcher/probe
plugins=$BUILD/lib/hdf5/plugin

test_none() {
    expect 0 "driver mpio, 0 transfers" on_two_ranks "$probe"
    HDF5_PLUGIN_PATH=$plugins expect 0 "driver mpio, 0 transfers" on_two_ranks "$probe"
}

test_launcher() {
    expect 0 "driver mpio, 2 transfers" on_two_ranks "$spanio" run "$probe"
    same "$output" "driver mpio, 2 transfers by spanio"
}

test_variables() {
    HDF5_PLUGIN_PATH=$plugins HDF5_VOL_CONNECTOR=spanio expect 0 "driver mpio, 2 transfers" on_two_ranks "$probe"
}

test_plugin_behind_a_link() {
    ln -s "$plugins/libspanio_connector.so" .
    HDF5_PLUGIN_PATH=$PWD HDF5_VOL_CONNECTOR=spanio expect 0 "2 transfers" on_two_ranks "$probe"
}

test_linked() {
    expect 0 "2 transfers" on_two_ranks "$BUILD/tests/launcher/linked_probe"
    expect 0 "2 transfers" on_two_ranks "$spanio" run "$BUILD/tests/launcher/linked_probe"
}

test_driver_by_name() {
    HDF5_PLUGIN_PATH=$plugins expect 0 "driver spanio" on_two_ranks "$probe" by-name
    HDF5_PLUGIN_PATH=$plugins HDF5_DRIVER=spanio expect 0 "driver spanio" on_two_ranks "$probe" default
}

source "$SOURCE/tests/support/cases.sh"
