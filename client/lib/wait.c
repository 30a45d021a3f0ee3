#include "client/lib/wait.h"

#include "client/lib/interruptible.h"

#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

struct sleep {
    struct timespec *span; /* or NULL for no end */
    struct pollfd watched;
    atomic_uint *word;
    unsigned expected;
};

static void sleep_on_word(void *context) {
    const struct sleep *sleep = context;
    syscall(SYS_futex, sleep->word, FUTEX_WAIT_PRIVATE, sleep->expected, sleep->span);
}

static void sleep_on_descriptor(void *context) {
    struct sleep *sleep = context;
    syscall(SYS_ppoll, &sleep->watched, 1L, sleep->span, NULL, 0L);
}

static void sleep_unlocked(void (*step)(void *context), struct sleep sleep, pthread_mutex_t *lock,
                           double until) {
    struct timespec span = clock_timespec(until - clock_now());
    sleep.span = until < INFINITY ? &span : NULL;
    pthread_mutex_unlock(lock);
    if (call_is_abandoned())
        sched_yield();
    run_open_step(step, &sleep);
    pthread_mutex_lock(lock);
}

void condition_wait(struct condition *condition, pthread_mutex_t *lock, double until) {
    condition->sleepers++;
    sleep_unlocked(sleep_on_word,
                   (struct sleep){.word = &condition->wakes, .expected = condition->wakes}, lock,
                   until);
    condition->sleepers--;
}

void condition_wake_all(struct condition *condition) {
    if (condition->sleepers == 0)
        return;
    condition->wakes++;
    syscall(SYS_futex, &condition->wakes, FUTEX_WAKE_PRIVATE, INT_MAX);
}

void wait_for_descriptor(int fd, short events, pthread_mutex_t *lock, double until) {
    sleep_unlocked(sleep_on_descriptor, (struct sleep){.watched = {.fd = fd, .events = events}},
                   lock, until);
}
