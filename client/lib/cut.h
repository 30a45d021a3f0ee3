/* How a staged call is cut up to fit its memory and to overlap copying with arithmetic.
 *
 * The output is cut into panels of whole columns, and `a`'s columns into slabs. A step applies one
 * slab to one panel. With one slab, `a` is staged once and the panels stream past it. With several,
 * one wide panel stays while the slabs stream past. Plain functions of plain data. */
#ifndef DGEMMC_CUT_H
#define DGEMMC_CUT_H

#include "client/lib/problem.h"

#include <stddef.h>

enum { STEPS_IN_FLIGHT_MAX = 8 };

/* Which operands go through staging. The others are used where they are. */
struct staged {
    bool a, b, c;
};

/* Staging for one operand: slots that its pieces take in turn. */
struct ring {
    int64_t slots, slot_elements; /* no elements if the operand is not staged */
};

struct cut {
    int64_t width, panels; /* the last panel may be narrower */
    int64_t depth, slabs;  /* likewise */
    int64_t in_flight;     /* steps submitted at once */
    struct ring a, b, c;
};

/* Fits in `bytes`, unless that is too little for a few single columns. */
struct cut cut_choose(const struct problem *problem, struct staged staged, size_t bytes);

size_t cut_bytes(const struct cut *cut);

/* The multiple of the caller's output that a finished panel is added to as it is copied out, or 0.
 * A product's old output so never goes into staging, nor over a device's link. */
double cut_kept_at_home(const struct problem *problem, const struct cut *cut);

/* Bytes copied in all, and those of them during which the daemon has nothing to do. */
struct traffic {
    double bytes, exposed;
};

struct traffic cut_traffic(const struct problem *problem, const struct cut *cut);

#endif
