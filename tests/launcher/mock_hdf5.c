// As much of HDF5 as it takes to load a plugin. The test that builds it gives VERSION, and PARALLEL or not.

#include <dlfcn.h>
#include <stddef.h>
#include <stdlib.h>

const char H5_lib_vers_info_g[] = "HDF5 library version: " VERSION;

#ifdef PARALLEL
int PMPI_Init(void);
int H5Pset_fapl_mpio(void) { return PMPI_Init(); }
#endif

/// 1 if the plugin gives no class, which is how it refuses.
int H5open(void) {
    void* plugin = dlopen(getenv("PLUGIN"), RTLD_LAZY);
    const void* (*get_info)(void) = plugin != NULL ? dlsym(plugin, "H5PLget_plugin_info") : NULL;
    return get_info == NULL ? 2 : get_info() == NULL;
}
