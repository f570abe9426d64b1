// Times SIZE points a rank, in no order. Stock HDF5's time grows with the square of SIZE.

#include <stdlib.h>

#include "common.h"

int main(int argc, char** argv) {
    const struct Run run = start(argc, argv, 262144);

    // Ranks take the elements in turn. Each new one goes to a random place in the list.
    hsize_t* points = allocate(run.size, sizeof(hsize_t));
    for (hsize_t k = 0; k < run.size; ++k) {
        const hsize_t place = draw(k + 1);
        points[k] = points[place];
        points[place] = k * run.ranks + run.rank;
    }
    const hsize_t length = run.size * run.ranks;
    const hid_t in_file = H5Screate_simple(1, &length, NULL);
    const hid_t in_memory = H5Screate_simple(1, &run.size, NULL);
    H5Sselect_elements(in_file, H5S_SELECT_SET, run.size, points);
    free(points);

    const long wrong = round_trip(run, "shuffled points", NULL, in_memory, in_file);
    H5Sclose(in_memory);
    H5Sclose(in_file);
    return finish(run, wrong);
}
