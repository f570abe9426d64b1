// An ordinary parallel HDF5 program that knows nothing of spanio. As in a climate model, each rank owns scattered runs
// of the columns of a grid. It writes some variables, reads them back, checks them, and prints the times.
//
//     mpiexec -n 2 demo [FILE]

#include <hdf5.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { levels = 64, columns = 32768, variables = 4, longest_run = 16 };

#define CHECK(call) check(call, #call)

static hid_t check(hid_t result, const char* what) {
    if (result < 0) {
        fprintf(stderr, "demo: %s failed\n", what);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    return result;
}

/// The columns that one rank holds, at all levels.
struct Share {
    hsize_t count;
    hsize_t column[columns];
    hid_t in_file;
    hid_t in_memory;
    double* values;
};

static double value_at(int variable, hsize_t level, hsize_t column) {
    return (double)(((hsize_t)variable * levels + level) * columns + column);
}

/// Deals runs of 1 to `longest` columns to the ranks in turn.
static void deal(struct Share* share, hsize_t longest) {
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    share->count = 0;
    share->in_file = CHECK(H5Screate_simple(2, (hsize_t[]){levels, columns}, NULL));
    CHECK(H5Sselect_none(share->in_file));
    uint32_t random = 1;
    for (hsize_t first = 0, length = 0, run = 0; first < columns; first += length, ++run) {
        random = random * 1664525 + 1013904223;
        length = 1 + (random >> 16) % longest;
        if (length > columns - first) length = columns - first;
        if (run % ranks != (hsize_t)rank) continue;
        CHECK(H5Sselect_hyperslab(share->in_file, H5S_SELECT_OR, (hsize_t[]){0, first}, NULL, (hsize_t[]){1, 1},
                                  (hsize_t[]){levels, length}));
        for (hsize_t k = 0; k < length; ++k) share->column[share->count++] = first + k;
    }
    share->in_memory = CHECK(H5Screate_simple(2, (hsize_t[]){levels, share->count}, NULL));
    share->values = calloc(levels * share->count + 1, sizeof(double));
    check(share->values != NULL ? 0 : -1, "calloc");
}

static void release(struct Share* share) {
    H5Sclose(share->in_file);
    H5Sclose(share->in_memory);
    free(share->values);
}

static double synchronised_time(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

static double write_variable(hid_t dataset, int variable, hid_t transfer, const struct Share* share) {
    for (hsize_t level = 0; level < levels; ++level)
        for (hsize_t k = 0; k < share->count; ++k)
            share->values[level * share->count + k] = value_at(variable, level, share->column[k]);
    const double start = synchronised_time();
    CHECK(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, share->in_memory, share->in_file, transfer, share->values));
    return synchronised_time() - start;
}

static double read_variable(hid_t dataset, int variable, hid_t transfer, const struct Share* share) {
    for (hsize_t k = 0; k < levels * share->count; ++k) share->values[k] = -1;
    const double start = synchronised_time();
    CHECK(H5Dread(dataset, H5T_NATIVE_DOUBLE, share->in_memory, share->in_file, transfer, share->values));
    const double seconds = synchronised_time() - start;
    for (hsize_t level = 0; level < levels; ++level)
        for (hsize_t k = 0; k < share->count; ++k)
            if (share->values[level * share->count + k] != value_at(variable, level, share->column[k]))
                check(-1, "checking the values");
    return seconds;
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    const char* path = argc > 1 ? argv[1] : "demo.h5";

    // The reader's columns differ from the writer's, so a misplaced value cannot pass.
    static struct Share written;
    static struct Share read;
    deal(&written, longest_run);
    deal(&read, longest_run + 1);

    const hid_t access = CHECK(H5Pcreate(H5P_FILE_ACCESS));
    const hid_t creation = CHECK(H5Pcreate(H5P_DATASET_CREATE));
    const hid_t transfer = CHECK(H5Pcreate(H5P_DATASET_XFER));
    CHECK(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    CHECK(H5Pset_chunk(creation, 2, (hsize_t[]){16, 8192}));
    CHECK(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
    const hid_t file = CHECK(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access));

    double write_seconds = 0;
    double read_seconds = 0;
    for (int variable = 0; variable < variables; ++variable) {
        const char name[] = {(char)('a' + variable), '\0'};
        const hid_t dataset =
            CHECK(H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, written.in_file, H5P_DEFAULT, creation, H5P_DEFAULT));
        write_seconds += write_variable(dataset, variable, transfer, &written);
        read_seconds += read_variable(dataset, variable, transfer, &read);
        CHECK(H5Dclose(dataset));
    }
    CHECK(H5Fclose(file));

    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) printf("write %.4f s   read %.4f s   values right\n", write_seconds, read_seconds);

    H5Pclose(transfer);
    H5Pclose(creation);
    H5Pclose(access);
    release(&read);
    release(&written);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
