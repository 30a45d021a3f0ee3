#include "proto/clock.h"

#include <errno.h>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

static const double FAR_OFF = 1e15; /* as good as never, and still fits a time_t */

double clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double clock_after(double timeout) {
    return timeout >= 0 ? clock_now() + timeout : INFINITY;
}

struct timespec clock_timespec(double seconds) {
    if (seconds <= 0)
        return (struct timespec){0};
    if (seconds > FAR_OFF)
        seconds = FAR_OFF;
    time_t whole = (time_t)seconds;
    return (struct timespec){whole, (long)((seconds - (double)whole) * 999999999.0)};
}

void clock_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double until) {
    if (until < FAR_OFF) {
        struct timespec time = clock_timespec(until);
        pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &time);
    } else {
        pthread_cond_wait(condition, lock);
    }
}

bool clock_wait_semaphore(sem_t *semaphore, double until) {
    const struct timespec time = clock_timespec(until);
    while (sem_clockwait(semaphore, CLOCK_MONOTONIC, &time) != 0)
        if (errno != EINTR)
            return false;
#ifdef __SANITIZE_THREAD__
    __tsan_acquire(semaphore); /* ThreadSanitizer knows sem_post(), but not sem_clockwait() */
#endif
    return true;
}
