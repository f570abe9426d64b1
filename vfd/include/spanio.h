/* spanio's C interface. Calls fail as HDF5's do: with a negative result, and the cause on HDF5's error stack. */
#ifndef SPANIO_H
#define SPANIO_H

#include <hdf5.h>
#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Like H5Pset_fapl_mpio, for files that spanio is to read and write. `info` may hold spanio's settings. */
herr_t H5Pset_fapl_spanio(hid_t fapl, MPI_Comm comm, MPI_Info info);

/* The number of raw-data transfers that spanio has made in this process. */
unsigned long long spanio_transfer_count(void);

/* Lists of boxes hold `count` rows of one number for each axis. An index counts elements in row-major order.
 * A list of no entries may be NULL. */

/* Replaces the selection of `space` with the union of the boxes, in near-linear time. They may overlap and come in any
 * order; as in any hyperslab, the elements are transferred in row-major order. */
herr_t spanio_select_boxes(hid_t space, size_t count, const hsize_t starts[], const hsize_t sizes[]);

/* Replaces the selection of `space` with the listed elements, which are transferred in the order of the list. */
herr_t spanio_select_indices(hid_t space, size_t count, const hsize_t indices[]);

/* One rank's elements of an array, in the order of its memory. It serves any number of datasets, types and files. */
typedef struct spanio_decomposition spanio_decomposition; /* NOLINT(modernize-use-using) */

/* Collective over `comm`, whose ranks all get a handle or all get NULL. Memory holds box after box, each in row-major
 * order. If an element is listed twice, by one rank or by two, the handle can read but not write. */
spanio_decomposition* spanio_decompose_boxes(MPI_Comm comm, int axes, const hsize_t dims[], size_t count,
                                             const hsize_t starts[], const hsize_t sizes[]);

/* The same, for memory that holds one element for each index. */
spanio_decomposition* spanio_decompose_indices(MPI_Comm comm, int axes, const hsize_t dims[], size_t count,
                                               const hsize_t indices[]);

/* The number of elements in this rank's memory. */
size_t spanio_decomposition_size(const spanio_decomposition* decomposition);

/* Not collective. NULL is allowed. */
void spanio_decomposition_free(spanio_decomposition* decomposition);

/* Like H5Dwrite and H5Dread, for a dataset of the decomposition's `dims`. Collective if `dxpl` is. */
herr_t spanio_write(hid_t dataset, hid_t memory_type, const spanio_decomposition* decomposition, hid_t dxpl,
                    const void* buffer);
herr_t spanio_read(hid_t dataset, hid_t memory_type, const spanio_decomposition* decomposition, hid_t dxpl,
                   void* buffer);

/* The same, for index `record` of a dataset that has one more axis before the decomposition's, such as time. */
herr_t spanio_write_record(hid_t dataset, hid_t memory_type, const spanio_decomposition* decomposition, hsize_t record,
                           hid_t dxpl, const void* buffer);
herr_t spanio_read_record(hid_t dataset, hid_t memory_type, const spanio_decomposition* decomposition, hsize_t record,
                          hid_t dxpl, void* buffer);

#ifdef __cplusplus
}
#endif

#endif
