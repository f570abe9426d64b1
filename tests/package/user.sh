# What a user of docs/getting-started.md has at hand.

# example TEXT: the first code block of that page with TEXT in it.
example() {
    awk -v text="$1" '
        /^```/ && inside && index(block, text) { printf "%s", block; found = 1; exit }
        /^```/ { inside = !inside; block = ""; next }
        { block = block $0 "\n" }
        END { if (!found) print "no example with " text >"/dev/stderr"; exit !found }' "$SOURCE/docs/getting-started.md"
}

# run_example TEXT
run_example() {
    local commands
    commands=$(example "$1") && eval "$commands"
}

# program.c, which calls H5Pset_fapl_spanio.
write_program() { cat <(echo '#define LINKED') "$SOURCE/tests/launcher/probe.c" >program.c; }

# build_project CMAKE_ARGUMENT...: a C project of program.c, with the commands on standard input. spanio does its I/O.
build_project() {
    write_program
    cat <(printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(user C)') - >CMakeLists.txt
    cmake -S . -B build "$@"
    cmake --build build --parallel 2
    expect 0 "2 transfers" on_two_ranks build/program
}
