// Writes a file, in a process that starts or ends in the way that its argument names.

#include <hdf5.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#include "tests/support/transfer_count.h"

enum { each = 4 };

/// Leaves the dataset open.
static hid_t write_dataset(hid_t file, int rank, int ranks) {
    const hsize_t size = (hsize_t)each * ranks;
    const hsize_t start = rank;
    const hsize_t stride = ranks;
    const hsize_t count = each;
    int values[each];
    for (int k = 0; k < each; ++k) values[k] = k * ranks + rank;

    const hid_t space = H5Screate_simple(1, &size, NULL);
    const hid_t data = H5Dcreate2(file, "data", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, &stride, &count, NULL);
    H5Dwrite(data, H5T_NATIVE_INT, H5S_BLOCK, space, transfer, values);
    return data;
}

int main(int argc, char** argv) {
    const char* way = argc > 1 ? argv[1] : "";
    if (strcmp(way, "hdf5-first") == 0) H5open();
    MPI_Init(&argc, &argv);
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    const hid_t file = H5Fcreate("test.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    H5Pclose(access);
    const hid_t data = write_dataset(file, rank, ranks);
    if (transfers_by_spanio() == 0) return 1;

    if (strcmp(way, "killed") == 0) {
        H5Fflush(file, H5F_SCOPE_LOCAL);
        raise(SIGKILL);
    }
    if (strcmp(way, "full-disk") == 0) {
        signal(SIGXFSZ, SIG_IGN);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100});
    }
    if (strcmp(way, "library-closed") == 0) {
        H5close();
    } else if (strcmp(way, "left-open") != 0) {
        H5Dclose(data);
        int failed = H5Fclose(file) < 0;
        MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        if (rank == 0) printf("the close failed on %d ranks\n", failed);
    }
    MPI_Finalize();
    return 0;
}
