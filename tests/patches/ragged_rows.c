// Times short runs in the rows of a chunked SIZE x SIZE dataset, from a packed buffer. Stock HDF5 maps them to chunks
// element by element.

#include "common.h"

enum { LONGEST_RUN = 64, CHUNKS_AN_AXIS = 8 };

// Cuts a row into runs, deals them to the ranks at random, and selects this rank's.
static hid_t select_row(struct Run run, hsize_t row) {
    const hid_t space = H5Screate_simple(2, (hsize_t[]){run.size, run.size}, NULL);
    H5Sselect_none(space);
    for (hsize_t column = 0; column < run.size;) {
        const hsize_t room = run.size - column;
        const hsize_t length = 1 + draw(room < LONGEST_RUN ? room : LONGEST_RUN);
        if (draw(run.ranks) == run.rank) {
            H5Sselect_hyperslab(space, H5S_SELECT_OR, (hsize_t[]){row, column}, NULL, (hsize_t[]){1, length}, NULL);
        }
        column += length;
    }
    return space;
}

// Joins halves, because adding runs to one selection takes quadratic time.
static hid_t select_rows(struct Run run, hsize_t first, hsize_t count) {
    if (count == 1) return select_row(run, first);
    const hid_t upper = select_rows(run, first, count / 2);
    const hid_t lower = select_rows(run, first + count / 2, count - count / 2);
    if (H5Sget_select_npoints(upper) == 0) {
        H5Sclose(upper);
        return lower;
    }
    if (H5Sget_select_npoints(lower) > 0) H5Smodify_select(upper, H5S_SELECT_OR, lower);
    H5Sclose(lower);
    return upper;
}

int main(int argc, char** argv) {
    const struct Run run = start(argc, argv, 2048);
    const hid_t in_file = select_rows(run, 0, run.size);
    const hsize_t count = (hsize_t)H5Sget_select_npoints(in_file);
    const hid_t in_memory = H5Screate_simple(1, &count, NULL);
    const hsize_t side = (run.size + CHUNKS_AN_AXIS - 1) / CHUNKS_AN_AXIS;

    const long wrong = round_trip(run, "ragged rows", (hsize_t[]){side, side}, in_memory, in_file);
    H5Sclose(in_memory);
    H5Sclose(in_file);
    return finish(run, wrong);
}
