/* Time in seconds on the monotonic clock, where INFINITY is never. */
#ifndef DGEMMC_CLOCK_H
#define DGEMMC_CLOCK_H

#include <math.h>
#include <poll.h>
#include <pthread.h>

double clock_now(void);

/* When a caller's timeout expires: never, if it is negative. */
double clock_after(double timeout);

/* Each releases `lock` while it waits, and may return early. */
void clock_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double until);
void clock_poll(struct pollfd *watched, nfds_t count, pthread_mutex_t *lock, double until);

#endif
