// A model keeps its patches one after another in memory, and writes them as they lie, for three time steps.

#include <spanio.h>
#include <stdlib.h>

enum { rows = 64, columns = 128, side = 8, patches = rows / side * columns / side, steps = 3 };

static hid_t ok(hid_t result) {
    if (result < 0) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);  // HDF5's error stack has been printed
    return result;
}

int main(int argc, char** argv) {
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    hsize_t starts[patches][2];
    hsize_t sizes[patches][2];
    size_t count = 0;
    for (hsize_t patch = rank; patch < patches; patch += ranks, ++count) {
        starts[count][0] = patch % (rows / side) * side;
        starts[count][1] = patch / (rows / side) * side;
        sizes[count][0] = sizes[count][1] = side;
    }
    const hsize_t dims[] = {steps, rows, columns};
    spanio_decomposition* mine = spanio_decompose_boxes(MPI_COMM_WORLD, 2, dims + 1, count, starts[0], sizes[0]);
    if (mine == NULL) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    const size_t size = spanio_decomposition_size(mine);

    const hid_t fapl = ok(H5Pcreate(H5P_FILE_ACCESS));
    const hid_t dxpl = ok(H5Pcreate(H5P_DATASET_XFER));
    ok(H5Pset_fapl_spanio(fapl, MPI_COMM_WORLD, MPI_INFO_NULL));
    ok(H5Pset_dxpl_mpio(dxpl, H5FD_MPIO_COLLECTIVE));
    const hid_t file = ok(H5Fcreate("decomposition.h5", H5F_ACC_TRUNC, H5P_DEFAULT, fapl));
    const hid_t space = ok(H5Screate_simple(3, dims, NULL));
    const hid_t dataset = ok(H5Dcreate2(file, "t", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));

    static int values[rows * columns];
    for (int step = 0; step < steps; ++step) {
        for (size_t k = 0; k < size; ++k) values[k] = (int)k + step;
        ok(spanio_write_record(dataset, H5T_NATIVE_INT, mine, step, dxpl, values));
    }
    ok(spanio_read_record(dataset, H5T_NATIVE_INT, mine, 0, dxpl, values));
    int wrong = 0;
    for (size_t k = 0; k < size; ++k) wrong += values[k] != (int)k;

    spanio_decomposition_free(mine);
    H5Dclose(dataset);
    H5Sclose(space);
    ok(H5Fclose(file));
    H5Pclose(dxpl);
    H5Pclose(fapl);
    MPI_Finalize();
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
