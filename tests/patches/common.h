#pragma once

// What the programs that show HDF5's faults share. Their datasets hold ints.

#include <hdf5.h>

/// The fill value of datasets, and what buffers hold before a read.
enum { FILL = -1, UNTOUCHED = -2 };

struct Run {
    const char* path;  ///< The file to work in.
    hsize_t size;      ///< The program's second argument.
    hsize_t rank, ranks;
};

/// Starts MPI and reads `FILE [SIZE]`. From here on, a failed HDF5 call ends the job.
struct Run start(int argc, char** argv, hsize_t default_size);

/// Removes the file, ends MPI and gives the exit status: failure if any value was wrong.
int finish(struct Run run, long wrong);

/// Zeroed memory, or the end of the job.
void* allocate(size_t count, size_t size);

/// A number below `limit`, from a sequence that is the same on all ranks.
hsize_t draw(hsize_t limit);

hid_t mpio_access(void);
hid_t collective_transfer(void);

/// Creation properties with FILL as the fill value. Without `chunk`, the dataset is contiguous.
hid_t filled_layout(hid_t space, const hsize_t* chunk);

/// Collective. Prints and returns the sum of all ranks' wrong values.
long report(struct Run run, const char* label, long wrong);

/// Collective. Writes and reads a new dataset through the selections, which must not overlap between ranks. Prints
/// both times, and reports the wrong values in the whole dataset and the whole buffer.
long round_trip(struct Run run, const char* label, const hsize_t* chunk, hid_t in_memory, hid_t in_file);
