/* Waiting for a thread that a driver may never give back. */
#ifndef DGEMMD_DEADLINE_H
#define DGEMMD_DEADLINE_H

#include <errno.h>
#include <semaphore.h>
#include <stdbool.h>
#include <time.h>

static inline struct timespec deadline_in(unsigned seconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += seconds;
    return deadline;
}

/* False if the deadline comes before the post. */
static inline bool deadline_wait(struct timespec deadline, sem_t *semaphore) {
    while (sem_clockwait(semaphore, CLOCK_MONOTONIC, &deadline) != 0)
        if (errno != EINTR)
            return false;
    return true;
}

#endif
