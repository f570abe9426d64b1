#include "common.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static herr_t end_job(hid_t errors, void* stream) {
    H5Eprint2(errors, stream);
    return MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

struct Run start(int argc, char** argv, hsize_t default_size) {
    const long long size = argc > 2 ? strtoll(argv[2], NULL, 10) : (long long)default_size;
    if (argc < 2 || argc > 3 || size < 1) {
        fprintf(stderr, "usage: %s FILE [SIZE]\n", argv[0]);
        _Exit(2);
    }
    int rank = 0;
    int ranks = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    H5Eset_auto2(H5E_DEFAULT, end_job, stderr);
    return (struct Run){.path = argv[1], .size = (hsize_t)size, .rank = (hsize_t)rank, .ranks = (hsize_t)ranks};
}

int finish(struct Run run, long wrong) {
    if (run.rank == 0) remove(run.path);
    MPI_Finalize();
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

void* allocate(size_t count, size_t size) {
    void* memory = calloc(count > 0 ? count : 1, size);
    if (memory == NULL) {
        perror("calloc");
        abort();
    }
    return memory;
}

hsize_t draw(hsize_t limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;  // Knuth's MMIX generator
    return (state >> 24U) % limit;
}

hid_t mpio_access(void) {
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    return access;
}

hid_t collective_transfer(void) {
    const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);
    return transfer;
}

hid_t filled_layout(hid_t space, const hsize_t* chunk) {
    const int fill = FILL;
    const hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_fill_value(layout, H5T_NATIVE_INT, &fill);
    if (chunk != NULL) H5Pset_chunk(layout, H5Sget_simple_extent_ndims(space), chunk);
    return layout;
}

long report(struct Run run, const char* label, long wrong) {
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (run.rank == 0) printf("%s: %ld wrong values\n", label, wrong);
    return wrong;
}

// An int for each element of a dataspace.
struct Array {
    int* values;
    size_t count;
};

static struct Array array_of(hid_t space, int value) {
    const size_t count = (size_t)H5Sget_simple_extent_npoints(space);
    const struct Array array = {allocate(count, sizeof(int)), count};
    for (size_t k = 0; k < count; ++k) array.values[k] = value;
    return array;
}

// Counts the differences, and frees both arrays.
static long settle(struct Array actual, struct Array expected) {
    long wrong = 0;
    for (size_t k = 0; k < actual.count; ++k) wrong += actual.values[k] != expected.values[k];
    free(actual.values);
    free(expected.values);
    return wrong;
}

static hsize_t next_element(hid_t iterator) {
    hsize_t index = 0;
    size_t runs = 0;
    size_t elements = 0;
    size_t length = 0;
    H5Ssel_iter_get_seq_list(iterator, 1, 1, &runs, &elements, &index, &length);
    return index;
}

// Gives each selected element its index in the dataset, in the buffer and in the model of all ranks' writes.
static void number_elements(hid_t in_memory, hid_t in_file, struct Array buffer, struct Array model) {
    const hid_t memory_walk = H5Ssel_iter_create(in_memory, 1, 0);
    const hid_t file_walk = H5Ssel_iter_create(in_file, 1, 0);
    for (hssize_t left = H5Sget_select_npoints(in_file); left > 0; --left) {
        const hsize_t index = next_element(file_walk);
        buffer.values[next_element(memory_walk)] = model.values[index] = (int)index;
    }
    H5Ssel_iter_close(file_walk);
    H5Ssel_iter_close(memory_walk);
    MPI_Allreduce(MPI_IN_PLACE, model.values, (int)model.count, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
}

static double time_when_all_arrive(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

long round_trip(struct Run run, const char* label, const hsize_t* chunk, hid_t in_memory, hid_t in_file) {
    const struct Array written = array_of(in_memory, UNTOUCHED);
    const struct Array read = array_of(in_memory, UNTOUCHED);
    const struct Array model = array_of(in_file, FILL);
    const struct Array stored = array_of(in_file, UNTOUCHED);
    number_elements(in_memory, in_file, written, model);

    const hid_t access = mpio_access();
    const hid_t transfer = collective_transfer();
    const hid_t layout = filled_layout(in_file, chunk);
    const hid_t file = H5Fcreate(run.path, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    const hid_t dataset = H5Dcreate2(file, "data", H5T_NATIVE_INT, in_file, H5P_DEFAULT, layout, H5P_DEFAULT);

    const double before = time_when_all_arrive();
    H5Dwrite(dataset, H5T_NATIVE_INT, in_memory, in_file, transfer, written.values);
    const double between = time_when_all_arrive();
    H5Dread(dataset, H5T_NATIVE_INT, in_memory, in_file, transfer, read.values);
    const double after = time_when_all_arrive();
    H5Dread(dataset, H5T_NATIVE_INT, H5S_BLOCK, H5S_ALL, H5P_DEFAULT, stored.values);

    H5Dclose(dataset);
    H5Fclose(file);
    H5Pclose(layout);
    H5Pclose(transfer);
    H5Pclose(access);

    if (run.rank == 0) printf("write %.4f s, read %.4f s, ", between - before, after - between);
    return report(run, label, settle(read, written) + settle(stored, model));
}
