# The launcher's commands.
spanio=$BUILD/bin/spanio
plugins=$(readlink -f "$BUILD/lib/hdf5/plugin")

# copy_launcher DIRECTORY: as much of an install as the launcher looks for.
copy_launcher() {
    mkdir -p "$1/bin" "$1/lib/hdf5"
    cp "$spanio" "$1/bin"
    cp -r "$plugins" "$1/lib/hdf5"
}

test_help_and_version() {
    expect 0 "Usage: spanio run" "$spanio" --help
    expect 0 "Usage: spanio run" "$spanio" run -h
    [[ $("$spanio" --version) =~ ^spanio\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

test_bad_usage() {
    expect 2 "a command is needed" "$spanio"
    expect 2 "unknown command 'walk'" "$spanio" walk
    expect 2 "run needs a program" "$spanio" run --report
    expect 2 "unknown option '--fast'" "$spanio" run --fast true
    expect 2 "table or json, not 'xml'" "$spanio" run --report=xml true
    expect 2 "--report is an option of run" "$spanio" env --report
    expect 2 "doctor takes one program" "$spanio" doctor a b
}

test_run_passes_arguments_and_status() {
    same "$("$spanio" run printf '<%s>' --help 'a b' '' --report)" "<--help><a b><><--report>"
    expect 7 "" "$spanio" run -- sh -c 'exit 7'
    expect 127 "cannot run './absent': No such file" "$spanio" run ./absent
    touch text
    expect 126 "Permission denied" "$spanio" run ./text
}

test_report() {
    expect 1 "" "$spanio" run printenv SPANIO_REPORT
    same "$("$spanio" run --report printenv SPANIO_REPORT)" table
    same "$("$spanio" run --report=json printenv SPANIO_REPORT)" json
}

test_plugin_path_is_kept() {
    same "$(HDF5_PLUGIN_PATH=/a:/b "$spanio" run printenv HDF5_PLUGIN_PATH)" "$plugins:/a:/b"
    same "$(HDF5_PLUGIN_PATH=/a "$spanio" run "$spanio" run printenv HDF5_PLUGIN_PATH)" "$plugins:/a"
}

test_default_plugin_path_is_kept() {
    local default
    default=$("$BUILD/tests/launcher/plugin_paths")
    [[ $default == /* ]]
    same "$("$spanio" run "$BUILD/tests/launcher/plugin_paths")" "$plugins"$'\n'"$default"
}

test_other_connector_is_not_replaced() {
    export HDF5_VOL_CONNECTOR="async under_vol=0"
    expect 125 "another connector, 'async'" "$spanio" run touch ran
    [[ ! -e ran ]]
    expect 125 "another connector, 'async'" "$spanio" env
    expect 1 "another connector, 'async'" "$spanio" doctor
    same "$(HDF5_VOL_CONNECTOR='' "$spanio" run printenv HDF5_VOL_CONNECTOR)" spanio
}

test_plugins_turned_off() {
    HDF5_PLUGIN_PRELOAD=:: expect 125 "turns all HDF5 plugins off" "$spanio" run true
}

test_env_quotes_paths() {
    local odd
    odd="$(pwd -P)/it's \$(touch ran) [a] \"b\""
    copy_launcher "$odd"
    export HDF5_PLUGIN_PATH=/filters
    eval "$("$odd/bin/spanio" env)"
    same "$(printenv HDF5_PLUGIN_PATH HDF5_VOL_CONNECTOR)" "$odd/lib/hdf5/plugin:/filters"$'\nspanio'
    [[ ! -e ran ]]
    expect 0 "prepend-path HDF5_PLUGIN_PATH \"$(pwd -P)/it's \\\$(touch ran) \\[a\\] \\\"b\\\"/lib/hdf5/plugin\"" \
        "$odd/bin/spanio" env --module
}

test_launcher_finds_its_plugins() {
    ln -s "$spanio" link
    expect 0 "$plugins:" ./link env
    cp "$spanio" alone
    expect 125 "no plugins in" ./alone run true
    copy_launcher a:b
    expect 125 "a path with a colon" a:b/bin/spanio run true
}

test_doctor() {
    expect 0 "built for    HDF5 " "$spanio" doctor
    expect 0 "verdict      will load spanio" "$spanio" doctor "$BUILD/tests/launcher/probe"
    PATH=$BUILD/tests/launcher:$PATH expect 0 "will load spanio" "$spanio" doctor probe
    expect 1 "cannot tell: it is not linked with HDF5" "$spanio" doctor sh
    expect 1 "no such program: absent" "$spanio" doctor absent
    cp "$BUILD/tests/launcher/probe" './-a $(touch ran)'
    expect 0 "will load spanio" "$spanio" doctor -- '-a $(touch ran)'
    [[ ! -e ran ]]
}

test_doctor_sees_the_file_system() {
    (cd /dev/shm && expect 0 "file system  local, in /dev/shm" "$spanio" doctor)
    (cd /proc && expect 0 "file system  unknown, in /proc" "$spanio" doctor)
}

test_launcher_needs_neither_hdf5_nor_mpi() {
    same "$(ldd "$spanio" "$plugins"/*.so | grep -E 'lib(hdf5|mpi)')" ""
}

source "$SOURCE/tests/support/cases.sh"
