// Which HDF5 and MPI a build of spanio works with. The plugins and `spanio doctor` share this verdict.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Every HDF5 library holds this text, followed by its version.
#define HDF5_VERSION_MARK "HDF5 library version: "
/// Only a parallel HDF5 has this function.
#define HDF5_PARALLEL_MARK "H5Pset_fapl_mpio"

/// Libraries go by their sonames, which change whenever their binary interface does.
struct Stack {
    const char* hdf5_library;  ///< NULL if HDF5 is linked statically
    const char* hdf5_version;
    bool parallel;
    const char* mpi_library;
};

extern const struct Stack built_stack;
extern const char built_mpi_name[];
/// Where that HDF5 looks for plugins while HDF5_PLUGIN_PATH is not set.
extern const char built_plugin_path[];

/// Whether spanio can run in a program with `stack`. If not, writes the reason to `why`.
bool stack_fits(const struct Stack* stack, char* why, size_t size);

#ifdef __cplusplus
}
#endif
