// Reads a read-only file in which a serial writer stored 1 chunk of 10. Stock HDF5 does not supply the fill value.

#include <stdlib.h>

#include "common.h"

enum { CHUNKS = 10, STORED_CHUNK = 3, STORED = 7 };

static void store_one_chunk(const char* path, hid_t space, hsize_t chunk) {
    int* values = allocate(chunk, sizeof(int));
    for (hsize_t k = 0; k < chunk; ++k) values[k] = STORED;
    const hid_t layout = filled_layout(space, &chunk);
    const hid_t file = H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t dataset = H5Dcreate2(file, "data", H5T_NATIVE_INT, space, H5P_DEFAULT, layout, H5P_DEFAULT);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){STORED_CHUNK * chunk}, NULL, &chunk, NULL);
    H5Dwrite(dataset, H5T_NATIVE_INT, H5S_BLOCK, space, H5P_DEFAULT, values);
    H5Dclose(dataset);
    H5Fclose(file);
    H5Pclose(layout);
    free(values);
}

// Ranks take the elements in turn, each into a buffer as large as the dataset.
static long count_wrong(struct Run run, hid_t space, hsize_t chunk, H5FD_mpio_chunk_opt_t chunk_mode) {
    const hsize_t length = CHUNKS * chunk;
    int* values = allocate(length, sizeof(int));
    for (hsize_t k = 0; k < length; ++k) values[k] = UNTOUCHED;

    const hid_t access = mpio_access();
    const hid_t transfer = collective_transfer();
    const hid_t file = H5Fopen(run.path, H5F_ACC_RDONLY, access);
    const hid_t dataset = H5Dopen2(file, "data", H5P_DEFAULT);
    H5Pset_dxpl_mpio_chunk_opt(transfer, chunk_mode);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, &run.rank, &run.ranks, (hsize_t[]){length / run.ranks}, NULL);
    H5Dread(dataset, H5T_NATIVE_INT, space, space, transfer, values);
    H5Dclose(dataset);
    H5Fclose(file);
    H5Pclose(transfer);
    H5Pclose(access);

    long wrong = 0;
    for (hsize_t k = 0; k < length; ++k) {
        const int in_file = k / chunk == STORED_CHUNK ? STORED : FILL;
        wrong += values[k] != (k % run.ranks == run.rank ? in_file : UNTOUCHED);
    }
    free(values);
    return wrong;
}

int main(int argc, char** argv) {
    const struct Run run = start(argc, argv, 50);
    const hsize_t chunk = run.size * run.ranks;
    const hid_t space = H5Screate_simple(1, (hsize_t[]){CHUNKS * chunk}, NULL);
    if (run.rank == 0) store_one_chunk(run.path, space, chunk);
    MPI_Barrier(MPI_COMM_WORLD);

    long wrong = report(run, "all chunks at once", count_wrong(run, space, chunk, H5FD_MPIO_CHUNK_DEFAULT));
    wrong += report(run, "chunk by chunk", count_wrong(run, space, chunk, H5FD_MPIO_CHUNK_MULTI_IO));
    H5Sclose(space);
    return finish(run, wrong);
}
