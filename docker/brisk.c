/* Preloaded into kicad-cli, whose design rules check looks only four times a second whether its threads are done.
   Looking more often changes nothing that it computes. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <time.h>

int nanosleep(const struct timespec *wanted, struct timespec *left) {
    static const struct timespec brief = {0, 2000000};
    int (*real)(const struct timespec *, struct timespec *) = dlsym(RTLD_NEXT, "nanosleep");
    return real(wanted->tv_sec == 0 && wanted->tv_nsec == 250000000 ? &brief : wanted, left);
}
