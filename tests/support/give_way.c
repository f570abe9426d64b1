// A waiting MPICH rank spins until its time slice ends, so with more ranks than cores each message takes milliseconds.
// This stands in for the polling call of UCX, its transport, and gives the core to another rank.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <sched.h>
#include <stddef.h>
#include <time.h>
#include <unistd.h>

enum { polls_before_giving_way = 16, slow_yield_nanoseconds = 500000, naps_after_slow_yield = 200 };

static long long nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/// Yielding is quickest among ranks that wait, but loses a whole time slice to a process that computes.
static void give_way(void) {
    static int naps = 0;
    if (naps > 0) {
        --naps;
        usleep(1);
        return;
    }
    const long long start = nanoseconds();
    sched_yield();
    if (nanoseconds() - start > slow_yield_nanoseconds) naps = naps_after_slow_yield;
}

unsigned ucp_worker_progress(void* worker) {
    static unsigned (*poll)(void*) = NULL;
    static unsigned idle_polls = 0;
    if (poll == NULL) poll = dlsym(dlopen("libucp.so.0", RTLD_LAZY | RTLD_NOLOAD), "ucp_worker_progress");

    const unsigned events = poll(worker);
    idle_polls = events == 0 ? idle_polls + 1 : 0;
    if (idle_polls % polls_before_giving_way == polls_before_giving_way - 1) give_way();
    return events;
}
