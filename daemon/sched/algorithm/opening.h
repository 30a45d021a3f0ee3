/* The model of a device's first band, which chooses a product's opening. */
#ifndef DGEMMD_SCHED_ALGORITHM_OPENING_H
#define DGEMMD_SCHED_ALGORITHM_OPENING_H

#include "daemon/sched/algorithm/plan.h"

/* For a plan that has its grid and its depth. `panel_max` is in elements. */
struct opening opening_of_product(const struct plan *plan, const struct plan_request *request,
                                  size_t panel_max);

/* The time to upload a rows x cols part of `whole`. */
double opening_upload_seconds(const struct plan_request *request, struct matrix whole, size_t rows,
                              size_t cols);

/* A panel of B for several blocks can be entered only at a whole tile, and would reach past a gate
 * or into another device's columns. */
static inline bool opening_may_widen_b(const struct plan_request *request) {
    return !request->cut_anywhere && request->devices == 1;
}

#endif
