#pragma once

#include <dlfcn.h>
#include <stddef.h>

/// `spanio_transfer_count` for a C program that does not link spanio: 0 unless something else has loaded it.
static inline unsigned long long transfers_by_spanio(void) {
    void* library = dlopen(SPANIO_SONAME, RTLD_LAZY | RTLD_NOLOAD);
    unsigned long long (*count)(void) = library != NULL ? dlsym(library, "spanio_transfer_count") : NULL;
    return count != NULL ? count() : 0;
}
