/* The last addition of a product, for whichever side does it on the host. */
#ifndef DGEMMD_PROTO_SUM_H
#define DGEMMD_PROTO_SUM_H

#include "proto/element.h"

enum { SUM_LINE_BYTES = 64, SUM_AHEAD_BYTES = 2048 };

/* Real numbers only. The flags are constants once inlined, so each loop becomes vector code. */
__attribute__((always_inline)) static inline void sum_parts(bool single, bool rotates,
                                                            void *restrict to,
                                                            const void *restrict from,
                                                            scalar factor, size_t count) {
    const double re = scalar_real(factor), im = scalar_imaginary(factor);
    float *to_floats = to;
    double *to_doubles = to;
    const float *floats = from;
    const double *doubles = from;
    for (size_t i = 0; i < count; i += rotates ? 2 : 1) {
        if (!rotates && single) {
            to_floats[i] = floats[i] + (float)re * to_floats[i];
        } else if (!rotates) {
            to_doubles[i] = doubles[i] + re * to_doubles[i];
        } else if (single) {
            const float x = to_floats[i], y = to_floats[i + 1];
            to_floats[i] = floats[i] + ((float)re * x - (float)im * y);
            to_floats[i + 1] = floats[i + 1] + ((float)re * y + (float)im * x);
        } else {
            const double x = to_doubles[i], y = to_doubles[i + 1];
            to_doubles[i] = doubles[i] + (re * x - im * y);
            to_doubles[i + 1] = doubles[i + 1] + (re * y + im * x);
        }
    }
}

/* A core waits for memory here, and the hardware's own prefetching stops at every page. */
__attribute__((always_inline)) static inline void sum_lines(bool single, bool rotates,
                                                            char *restrict to,
                                                            const char *restrict from,
                                                            scalar factor, size_t bytes) {
    const size_t part = single ? sizeof(float) : sizeof(double);
    size_t at = 0;
    for (; at + SUM_LINE_BYTES <= bytes; at += SUM_LINE_BYTES) {
        const size_t ahead = at + SUM_AHEAD_BYTES < bytes ? at + SUM_AHEAD_BYTES : at;
        __builtin_prefetch(to + ahead);
        __builtin_prefetch(from + ahead);
        sum_parts(single, rotates, to + at, from + at, factor, SUM_LINE_BYTES / part);
    }
    sum_parts(single, rotates, to + at, from + at, factor, (bytes - at) / part);
}

/* to = from + factor to, over `count` elements. A real factor scales each part alone. */
static inline void sum_run(enum element element, void *restrict to, const void *restrict from,
                           scalar factor, size_t count) {
    const size_t bytes = count * element_bytes(element);
    const bool rotates = element_is_complex(element) && scalar_imaginary(factor) != 0;
    if (element_is_single(element) && rotates)
        sum_lines(true, true, to, from, factor, bytes);
    else if (element_is_single(element))
        sum_lines(true, false, to, from, factor, bytes);
    else if (rotates)
        sum_lines(false, true, to, from, factor, bytes);
    else
        sum_lines(false, false, to, from, factor, bytes);
}

#endif
