#include "vfd/plugins/stack.h"

#include <H5pubconf.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#define QUOTED(text) #text
#define DIGITS(number) QUOTED(number)

const struct Stack built_stack = {SPANIO_HDF5_SONAME, SPANIO_HDF5_VERSION, true, SPANIO_MPI_SONAME};
const char built_plugin_path[] = H5_DEFAULT_PLUGINDIR;

#if defined(OPEN_MPI)
const char built_mpi_name[] =
    "Open MPI " DIGITS(OMPI_MAJOR_VERSION) "." DIGITS(OMPI_MINOR_VERSION) "." DIGITS(OMPI_RELEASE_VERSION);
#elif defined(MPICH_VERSION)
const char built_mpi_name[] = "MPICH " MPICH_VERSION;
#else
const char built_mpi_name[] = "MPI " DIGITS(MPI_VERSION) "." DIGITS(MPI_SUBVERSION);
#endif

bool stack_fits(const struct Stack* stack, char* why, size_t size) {
    const struct Stack* built = &built_stack;
    if (stack->hdf5_library == NULL)
        snprintf(why, size, "its HDF5 is linked statically, and a plugin needs the shared library");
    else if (!stack->parallel)
        snprintf(why, size, "its HDF5 %s is a serial build", stack->hdf5_version);
    else if (strcmp(stack->hdf5_library, built->hdf5_library) != 0 ||
             strverscmp(stack->hdf5_version, built->hdf5_version) < 0)
        snprintf(why, size, "it uses HDF5 %s (%s), and this spanio was built for HDF5 %s (%s)", stack->hdf5_version,
                 stack->hdf5_library, built->hdf5_version, built->hdf5_library);
    else if (strcmp(stack->mpi_library, built->mpi_library) != 0)
        snprintf(why, size, "it uses another MPI library (%s), and this spanio was built for %s (%s)",
                 stack->mpi_library, built_mpi_name, built->mpi_library);
    else
        return true;
    return false;
}
