/* Threads that help one call to copy or fault memory. They inherit the caller's cores, take no
 * signals, and end with the call. Nothing here needs the client's lock. */
#ifndef DGEMMC_CREW_H
#define DGEMMC_CREW_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

enum { CREW_MAX = 64 };

struct crew {
    size_t helper_count;
    pthread_t helpers[CREW_MAX];
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t posted, finished;
    void (*work)(void *context, size_t index);
    void *context;
    size_t count, claimed, completed;
    bool stopping;
};

/* How many cores the calling thread may run on. */
size_t crew_cores(void);

/* How many threads, the caller included, are worth starting for `bytes`. A non-zero `wanted` stands
 * in for the caller's cores. */
size_t crew_size(double bytes, size_t wanted);

/* Starts fewer helpers, or none, if other calls have them or the system refuses. */
void crew_start(struct crew *crew, size_t size);

/* Calls `work` for each index below `count`, on the caller and its helpers, and waits for all. */
void crew_run(struct crew *crew, void (*work)(void *context, size_t index), void *context,
              size_t count);

void crew_stop(struct crew *crew);

/* A forked child has none of its parent's helpers. */
void crew_after_fork(void);

#endif
