/* The library's two ways to sleep. Each is an open step (see interruptible.h) and no cancellation
 * point. Each releases `lock` while it sleeps, and may return before `until`. In an
 * abandoned call it only yields the core. */
#ifndef DGEMMC_WAIT_H
#define DGEMMC_WAIT_H

#include "proto/clock.h"

#include <stdatomic.h>

/* A condition variable that a sleeper may jump away from. It starts as all zeros, and its users
 * hold one lock. */
struct condition {
    atomic_uint wakes;
    unsigned sleepers;
};

void condition_wait(struct condition *condition, pthread_mutex_t *lock, double until);
void condition_wake_all(struct condition *condition);

/* With an `fd` of -1, it only sleeps. */
void wait_for_descriptor(int fd, short events, pthread_mutex_t *lock, double until);

#endif
