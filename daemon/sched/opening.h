/* How a job starts. Until a band's A has arrived, no block can end, so the order and the shapes
 * of the first uploads decide how long the device waits. A model of the band chooses them. */
#ifndef DGEMMD_OPENING_H
#define DGEMMD_OPENING_H

#include "daemon/sched/plan.h"

/* For a plan that has its grid and its depth. `panel_max` is in elements. */
struct opening opening_of_product(const struct plan *plan, const struct task *task,
                                  const struct plan_request *request, size_t panel_max);
struct opening opening_of_solve(const struct plan *plan, const struct task *task,
                                const struct plan_request *request);

/* A panel of B for several blocks can be entered only at a whole tile, and would reach past a gate
 * or into another device's columns. */
static inline bool opening_may_widen_b(const struct plan_request *request) {
    return !request->cut_anywhere && request->devices == 1;
}

/* The depth of the slab that follows the first `done` of `total`. */
size_t opening_slab(const struct opening *opening, size_t done, size_t deepest, size_t total);

#endif
