#include "vfd/plugins/loader.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "vfd/plugins/stack.h"

enum { reason_size = 1024 };

/// The path of the shared library that holds `address`; empty for the program itself.
static const char* file_at(const void* address) {
    Dl_info info;
    struct link_map* object = NULL;
    return dladdr1(address, &info, (void**)&object, RTLD_DL_LINKMAP) != 0 ? object->l_name : "";
}

/// Looks in one loaded library and its dependencies, since Python keeps libraries out of the global scope.
static void* symbol_in(const char* library, const char* name) {
    void* handle = dlopen(*library != '\0' ? library : NULL, RTLD_LAZY | RTLD_NOLOAD);
    if (handle == NULL) return NULL;
    void* symbol = dlsym(handle, name);
    dlclose(handle);
    return symbol;
}

void* host_symbol(const void* caller, const char* name) { return symbol_in(file_at(caller), name); }

/// `soname` if that library gives the host its `symbol`, and otherwise the file name of the one that does.
static const char* provider(const void* caller, const char* symbol, const char* soname) {
    const void* address = host_symbol(caller, symbol);
    if (address == NULL) return "unknown";
    return address == symbol_in(soname, symbol) ? soname : basename(file_at(address));
}

static struct Stack host_stack(const void* caller) {
    const char* version = host_symbol(caller, "H5_lib_vers_info_g");
    const bool shared = *file_at(caller) != '\0' && version != NULL;
    return (struct Stack){
        .hdf5_library = shared ? provider(caller, "H5open", built_stack.hdf5_library) : NULL,
        .hdf5_version = shared ? version + strlen(HDF5_VERSION_MARK) : "",
        .parallel = host_symbol(caller, HDF5_PARALLEL_MARK) != NULL,
        .mpi_library = provider(caller, "PMPI_Init", built_stack.mpi_library),
    };
}

/// The copy that the program has already, or else the one installed with this plugin.
static void* open_libspanio(void) {
    void* library = dlopen(SPANIO_SONAME, RTLD_NOW | RTLD_NOLOAD);
    char plugin[PATH_MAX];
    if (library != NULL || realpath(file_at(&built_stack), plugin) == NULL) return library;

    char path[PATH_MAX + sizeof "/../../" SPANIO_SONAME];
    *strrchr(plugin, '/') = '\0';
    snprintf(path, sizeof path, "%s/../../" SPANIO_SONAME, plugin);
    return dlopen(path, RTLD_NOW);
}

const void* load_class(const char* getter, const void* caller) {
    const struct Stack stack = host_stack(caller);
    char why[reason_size];
    if (stack_fits(&stack, why, sizeof why)) {
        void* library = open_libspanio();
        const void* (*get_class)(void) = library != NULL ? dlsym(library, getter) : NULL;
        if (get_class != NULL) return get_class();
        const char* error = dlerror();
        snprintf(why, sizeof why, "%s", error != NULL ? error : "cannot find " SPANIO_SONAME);
    }

    static bool said = false;
    if (!said) fprintf(stderr, "spanio: not loaded into %s: %s\n", program_invocation_short_name, why);
    said = true;
    return NULL;
}
