// Preloaded into a program that knows nothing of spanio, this says at exit how many transfers spanio made for it.

#include <stdio.h>

#include "tests/support/transfer_count.h"

__attribute__((destructor)) static void testify(void) {
    const unsigned long long transfers = transfers_by_spanio();
    if (transfers > 0) fprintf(stderr, "witness: %llu transfers\n", transfers);
}
