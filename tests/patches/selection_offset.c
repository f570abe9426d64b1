// Moves irregular selections with H5Soffset_simple. Stock HDF5 transfers the unmoved elements.

#include <stdio.h>

#include "common.h"

enum { ROWS_A_RANK = 4, COLUMNS = 20, POINTS = 4 };

// Each shape covers rows `top` and `top + 1`, and leaves room to move a row and two columns either way.
static void select_runs(hid_t space, hsize_t top) {
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){top, 2}, NULL, (hsize_t[]){1, 3}, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_OR, (hsize_t[]){top, 9}, NULL, (hsize_t[]){2, 1}, NULL);
    H5Sselect_hyperslab(space, H5S_SELECT_OR, (hsize_t[]){top + 1, 12}, NULL, (hsize_t[]){1, 5}, NULL);
}

static void select_points(hid_t space, hsize_t top) {
    H5Sselect_elements(space, H5S_SELECT_SET, POINTS, (hsize_t[]){top, 3, top, 16, top + 1, 2, top + 1, 11});
}

// The shape in each rank's own rows of the file, and likewise in a buffer as large as the dataset.
static long check(struct Run run, const char* shape, void (*select_shape)(hid_t, hsize_t), const hsize_t* chunk) {
    static const struct {
        const char* name;
        hssize_t in_file[2], in_memory[2];
    } moves[] = {
        {"forwards in the file", {1, 2}, {0, 0}},
        {"backwards in the file", {-1, -2}, {0, 0}},
        {"in memory", {0, 0}, {1, -2}},
    };
    const hid_t in_file = H5Screate_simple(2, (hsize_t[]){ROWS_A_RANK * run.ranks, COLUMNS}, NULL);
    select_shape(in_file, ROWS_A_RANK * run.rank + 1);
    const hid_t in_memory = H5Scopy(in_file);

    long wrong = 0;
    for (size_t k = 0; k < sizeof moves / sizeof *moves; ++k) {
        char label[80];
        snprintf(label, sizeof label, "%s %s moved %s", chunk ? "chunked" : "contiguous", shape, moves[k].name);
        H5Soffset_simple(in_file, moves[k].in_file);
        H5Soffset_simple(in_memory, moves[k].in_memory);
        wrong += round_trip(run, label, chunk, in_memory, in_file);
    }
    H5Sclose(in_memory);
    H5Sclose(in_file);
    return wrong;
}

int main(int argc, char** argv) {
    const struct Run run = start(argc, argv, 1);
    const hsize_t chunk[] = {ROWS_A_RANK, COLUMNS};
    long wrong = check(run, "runs", select_runs, NULL);
    wrong += check(run, "runs", select_runs, chunk);
    wrong += check(run, "points", select_points, NULL);
    wrong += check(run, "points", select_points, chunk);
    return finish(run, wrong);
}
