/* The workers that may take a job's free blocks, the block that each would take next, and when it
 * would be through with it. Nothing here changes who has what. */
#ifndef DGEMMD_SCHED_PLACE_CANDIDATES_H
#define DGEMMD_SCHED_PLACE_CANDIDATES_H

#include "daemon/sched/place/private.h"

/* The devices come first. */
struct candidates {
    struct place_job *job;
    struct place_worker *workers[WORKERS_MAX];
    size_t count, devices;
};

/* When a job's free blocks would be done. */
struct forecast {
    /* Without the worker in question. That is never sooner than the quickest of the others could
     * finish its own next block, so the quickest of all always takes its own. */
    double without;
    struct place_worker *quickest;
    double together; /* and with it */
};

struct candidates candidates_of(struct place_job *job);
bool candidates_include(const struct candidates *candidates, const struct place_worker *worker);

/* The free block that the worker would take next. */
size_t candidate_block(const struct candidates *candidates, const struct place_worker *worker);
/* When the worker would be through with `cost` more, whose last download is `tail` bytes. */
double candidate_finish(const struct candidates *candidates, const struct place_worker *worker,
                        struct cost cost, double tail);
/* When it would be through with one more block, or with the whole of a small job. */
double candidate_block_finish(const struct candidates *candidates,
                              const struct place_worker *worker, size_t block);
struct forecast candidates_forecast(const struct candidates *candidates,
                                    const struct place_worker *worker, size_t own_block);

#endif
