/* How fast bytes move, in bytes per second: NaN where a measurement failed. */
#ifndef BENCH_LINK_H
#define BENCH_LINK_H

#include <stddef.h>

struct link {
    double up, down;
    double both; /* the sum of the two directions at once */
};

/* Between pinned memory and the device, in transfers of `count` doubles. */
struct link_probe *link_open(size_t count);
struct link link_measure(const struct link_probe *probe);
void link_close(struct link_probe *probe);

/* From ordinary to shared memory, with a thread on every core. */
double memcpy_measure(size_t count);

#endif
