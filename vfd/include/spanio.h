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

#ifdef __cplusplus
}
#endif

#endif
