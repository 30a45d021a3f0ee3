/* Threads that help one call to copy or fault memory. They inherit the caller's cores, take no
 * signals, and end with the call. Nothing here needs the client's lock. */
#ifndef DGEMMC_TEAM_H
#define DGEMMC_TEAM_H

#include "client/lib/wait.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { TEAM_MAX = 64 }; /* far more than can speed up a copy */

struct team {
    size_t helper_count;
    pthread_t helpers[TEAM_MAX];
    pthread_mutex_t lock; /* guards the rest; the work stays as it is while any helper is at it */
    pthread_cond_t posted;
    struct condition finished;
    void (*work)(void *context, size_t index);
    void *context;
    size_t count, working; /* indices, and helpers that are taking them */
    atomic_size_t claimed;
    bool stopping;
};

/* How many cores the calling thread may run on. */
size_t team_cores(void);

/* How many threads, the caller included, are worth starting for `bytes`. A non-zero `wanted` stands
 * in for the caller's cores. */
size_t team_size(double bytes, size_t wanted);

/* Starts fewer helpers, or none, if other calls have them or the system refuses. */
void team_start(struct team *team, size_t size);

/* Calls `work` for each index below `count`, on the caller and its helpers, and waits for all.
 * `work` must be fit for an open step (see interruptible.h). An abandoned call leaves some undone.
 */
void team_run(struct team *team, void (*work)(void *context, size_t index), void *context,
              size_t count);

void team_stop(struct team *team);

/* A forked child has none of its parent's helpers. */
void team_after_fork(void);

#endif
