# A small harness for tests in bash. A script defines functions named test_*, sources this file last, and is called
# with the name of one. That one runs in a new working directory, and fails at its first failing command.
set -euo pipefail

fail() {
    printf 'FAILED: %s\n' "$@" >&2
    exit 1
}

# expect STATUS TEXT COMMAND...: the command ends with STATUS and prints TEXT, on either stream. Sets $output.
expect() {
    local wanted=$1 text=$2 status=0
    shift 2
    output=$("$@" 2>&1) || status=$?
    [[ $status == "$wanted" ]] || fail "$* ended with $status, not $wanted" "$output"
    [[ $output == *"$text"* ]] || fail "$* did not print: $text" "$output"
}

# skip REASON: for want of an optional tool.
skip() {
    [[ -z ${FORBID_SKIPS-} ]] || fail "cannot run: $1"
    echo "skipped: $1"
    exit 77
}

on_two_ranks() { "$MPIEXEC" -n 2 "$@"; }

same() { [[ $1 == "$2" ]] || fail "got: $1" "not: $2"; }

unset HDF5_PLUGIN_PATH HDF5_VOL_CONNECTOR HDF5_PLUGIN_PRELOAD HDF5_DRIVER SPANIO_REPORT
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
"test_$1"
