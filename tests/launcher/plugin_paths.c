// Prints where HDF5 looks for plugins.

#include <hdf5.h>
#include <stdio.h>

int main(void) {
    unsigned count = 0;
    if (H5PLsize(&count) < 0) return 1;
    for (unsigned k = 0; k < count; ++k) {
        char path[4096];
        if (H5PLget(k, path, sizeof path) < 0) return 1;
        puts(path);
    }
    return 0;
}
