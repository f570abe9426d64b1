// Writes and reads interleaved elements, checks them, and prints who moved them.
//
//     probe [mpio | by-name | default]
//
// The argument says how the access list gets its driver. Built with LINKED, it calls H5Pset_fapl_spanio.

#include <hdf5.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef LINKED
#include <spanio.h>
#define transfers_by_spanio spanio_transfer_count
#else
#include "tests/support/transfer_count.h"
#endif

enum { count = 1000 };

static hid_t check(hid_t result) {
    if (result < 0) exit(EXIT_FAILURE);
    return result;
}

static herr_t set_driver(hid_t access, const char* how) {
#ifdef LINKED
    (void)how;
    return H5Pset_fapl_spanio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
#else
    if (strcmp(how, "mpio") == 0) return H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    if (strcmp(how, "by-name") == 0) check(H5Pset_driver_by_name(access, "spanio", NULL));
    return H5Pset_mpi_params(access, MPI_COMM_WORLD, MPI_INFO_NULL);
#endif
}

/// Collective.
static const char* driver_of(hid_t file) {
    const hid_t access = check(H5Fget_access_plist(file));
    const hid_t driver = check(H5Pget_driver(access));
    check(H5Pclose(access));
    if (driver == H5FD_MPIO) return "mpio";
    return driver != H5FD_SEC2 && H5FDis_driver_registered_by_name("spanio") > 0 ? "spanio" : "other";
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    const hid_t access = check(H5Pcreate(H5P_FILE_ACCESS));
    const hid_t transfer = check(H5Pcreate(H5P_DATASET_XFER));
    check(set_driver(access, argc > 1 ? argv[1] : "mpio"));
    check(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
    const hid_t file = check(H5Fcreate("probe.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access));
    const hid_t space = check(H5Screate_simple(1, (hsize_t[]){(hsize_t)count * ranks}, NULL));
    const hid_t dataset = check(H5Dcreate2(file, "x", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));

    int values[count];
    for (int k = 0; k < count; ++k) values[k] = k * ranks + rank;
    check(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){rank}, (hsize_t[]){ranks}, (hsize_t[]){count}, NULL));
    check(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_BLOCK, space, transfer, values));
    check(
        H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){(hsize_t)rank * count}, NULL, (hsize_t[]){count}, NULL));
    check(H5Dread(dataset, H5T_NATIVE_INT, H5S_BLOCK, space, transfer, values));
    for (int k = 0; k < count; ++k) check(values[k] == rank * count + k ? 0 : -1);

    const char* driver = driver_of(file);
    if (rank == 0) printf("driver %s, %llu transfers by spanio\n", driver, transfers_by_spanio());
    check(H5Dclose(dataset));
    check(H5Sclose(space));
    check(H5Fclose(file));
    check(H5Pclose(transfer));
    check(H5Pclose(access));
    MPI_Finalize();
    return EXIT_SUCCESS;
}
