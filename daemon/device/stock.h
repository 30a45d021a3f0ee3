/* A device's buffers, kept for reuse: allocating takes the driver long, and freeing stalls the
 * whole device. Belongs to the feeder. */
#ifndef DGEMMD_STOCK_H
#define DGEMMD_STOCK_H

#include "daemon/sched/worker.h"

#include <CL/cl.h>

enum { SPARES_MAX = 2048 };

struct stock {
    cl_context context;
    size_t budget, allocated;
    struct spare {
        cl_mem memory;
        size_t bytes;
    } spares[SPARES_MAX]; /* oldest first */
    size_t spare_count;
};

/* Takes back the buffers that the scheduler is done with. */
void stock_collect(struct stock *stock, struct worker *worker);

/* Gives memory to a buffer that has none yet. NULL is skipped. */
cl_int stock_bind(struct stock *stock, struct worker *worker, struct buffer *buffer);

void stock_release_spares(struct stock *stock);

#endif
