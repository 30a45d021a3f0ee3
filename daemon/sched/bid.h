/* What each worker has to offer a job: the block that it would take next, and when it would be
 * through with it. Nothing here changes who has what. */
#ifndef DGEMMD_BID_H
#define DGEMMD_BID_H

#include "daemon/sched/state.h"

/* The workers that may take the job's free blocks. */
struct field {
    struct worker *workers[WORKERS_MAX];
    size_t count, devices;
};

struct outlook {
    /* When the free blocks would be done without the worker. That is never sooner than the quickest
     * of the others could finish its own next block, so the quickest of all always takes its own.
     */
    double without;
    struct worker *quickest;
    double together; /* and when with it */
};

struct field field_of(const struct sched_job *job);

bool field_has(const struct field *field, const struct worker *worker);

/* The panel of A for a block's rows, or of B for its columns. */
struct panel_key bid_panel_key(const struct sched_job *job, enum step_kind load, struct area area,
                               size_t slab);

/* The free block that the worker would take next. */
size_t bid_candidate(struct sched_job *job, const struct field *field, const struct worker *worker);

/* The bytes of a block's panels of A that the worker would have to upload. */
double bid_missing_a(const struct sched_job *job, const struct worker *worker, size_t block);

/* The cost of a block, without its panels of A. */
struct cost bid_block_cost(const struct sched_job *job, const struct worker *worker, size_t block);

/* The work that a new claim on the job would queue behind. */
struct cost bid_backlog(const struct sched_job *job, const struct worker *worker);

/* When the worker would be through with `cost` more, whose last download is `tail` bytes. */
double bid_finish(const struct sched_job *job, const struct field *field,
                  const struct worker *worker, struct cost cost, double tail);

/* When it would be through with one more block, or with the whole of a small job. */
double bid_block_finish(const struct sched_job *job, const struct field *field,
                        const struct worker *worker, size_t block);

struct outlook bid_outlook(struct sched_job *job, const struct field *field,
                           const struct worker *worker, size_t own);

/* Whether the link has time to spare for what is left of a device's part of a job. */
bool bid_is_compute_bound(const struct run *run);

#endif
