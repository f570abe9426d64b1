// The plugins link neither HDF5, MPI nor the C++ runtime: a second copy of any of them would break the program. They
// look at the HDF5 that calls them, and load libspanio only if it fits.
#pragma once

/// The result of libspanio's function `getter`, for the HDF5 that has the code at `caller`. If spanio cannot run there,
/// says why on standard error, once, and returns NULL.
const void* load_class(const char* getter, const void* caller);

/// A function or variable of the HDF5 that has the code at `caller`, or NULL.
void* host_symbol(const void* caller, const char* name);
