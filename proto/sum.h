/* The last addition of a product, for whichever side does it on the host. */
#ifndef DGEMMD_PROTO_SUM_H
#define DGEMMD_PROTO_SUM_H

#include <stddef.h>

/* to = from + factor to. A core waits for memory here, and the hardware's own prefetching stops at
 * every page. */
static inline void sum_run(double *restrict to, const double *restrict from, double factor,
                           size_t count) {
    enum { LINE = 8, AHEAD = 256 };
    size_t at = 0;
    for (; at + LINE <= count; at += LINE) {
        const size_t ahead = at + AHEAD < count ? at + AHEAD : at;
        __builtin_prefetch(to + ahead);
        __builtin_prefetch(from + ahead);
        for (size_t i = 0; i < LINE; i++)
            to[at + i] = from[at + i] + factor * to[at + i];
    }
    for (; at < count; at++)
        to[at] = from[at] + factor * to[at];
}

#endif
