# How a process starts and ends.
spanio=$BUILD/bin/spanio
process=$BUILD/tests/hdf5/process
export SPANIO_ROUTE=two-phase # the route that takes shared memory

file_is_right() { expect 0 "0, 1, 2, 3, 4, 5, 6, 7" "$@" "$DEPS/bin/h5dump" --dataset data test.h5; }

test_hdf5_starts_before_mpi() {
    expect 0 "" on_two_ranks "$spanio" run "$process" hdf5-first
    same "$output" "the close failed on 0 ranks"
    file_is_right
}

test_file_left_open_at_finalize() {
    expect 0 "" on_two_ranks "$spanio" run "$process" left-open
    same "$output" ""
    file_is_right
}

test_file_left_open_when_hdf5_closes() {
    expect 0 "" on_two_ranks "$spanio" run "$process" library-closed
    file_is_right
}

test_serial_tool_under_the_launcher() {
    on_two_ranks "$spanio" run "$process"
    file_is_right "$spanio" run
}

test_failed_close_ends_cleanly() {
    expect 0 "the close failed on 2 ranks" on_two_ranks "$spanio" run "$process" full-disk
    [[ $output == *"File too large"* ]] || fail "the cause is not named" "$output"
}

test_killed_job_leaves_its_data_and_nothing_else() {
    # Each rank notes its process id, by which the system lists the shared memory that it made.
    # shellcheck disable=SC2016
    ! on_two_ranks bash -c 'echo $$ >>ranks; exec "$@"' - "$spanio" run "$process" killed &>/dev/null ||
        fail "the job was not killed"
    same "$(awk 'NR == FNR { rank[$1]; next } $5 in rank' ranks /proc/sysvipc/shm)" ""
    same "$(find /dev/shm -name '*spanio*')" ""
    same "$(echo *)" "ranks test.h5"
    file_is_right
}

source "$SOURCE/tests/support/cases.sh"
