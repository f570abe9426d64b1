# spanio built as a part of another project.
source "$SOURCE/tests/package/user.sh"

test_fetch_content() {
    git init --quiet --initial-branch=main repository
    git -C repository --work-tree="$SOURCE" add --all
    git -C repository -c user.name=test -c user.email=test@example.org commit --quiet --message="The working tree"
    # Unoptimised and with precompiled headers, for the sake of time.
    { example FetchContent && example find_package | grep -v find_package; } |
        build_project -DSPANIO_URL="file://$PWD/repository" -DCMAKE_PREFIX_PATH="$DEPS" \
            -DCMAKE_BUILD_TYPE=None -DSPANIO_PRECOMPILE=ON
    [[ ! -e build/_deps/spanio-build/tests ]]
}

source "$SOURCE/tests/support/cases.sh"
