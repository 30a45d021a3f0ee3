#include "client/lib/team.h"

#include "client/lib/interruptible.h"

#include <sched.h>
#include <signal.h>

enum {
    BYTES_PER_THREAD = 2 << 20, /* take ten times as long as starting the thread */
    USEFUL_THREADS = 16,        /* fill a socket's memory bandwidth */
    CORES_MAX = 8192,           /* the most that Linux can be built for */
    FEEDER_SHARE = 8, /* one core in so many is left to the daemon, which may share them */
};

static atomic_size_t helpers_running; /* in this process */

size_t team_cores(void) {
    cpu_set_t cores[CORES_MAX / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof cores, cores) != 0)
        return 1;
    return (size_t)CPU_COUNT_S(sizeof cores, cores);
}

size_t team_size(double bytes, size_t wanted) {
    if (bytes < 2.0 * BYTES_PER_THREAD)
        return 1;
    if (wanted == 0) {
        size_t cores = team_cores();
        cores -= cores / FEEDER_SHARE;
        wanted = cores < USEFUL_THREADS ? cores : USEFUL_THREADS;
    }
    size_t size = wanted < TEAM_MAX ? wanted : TEAM_MAX;
    return bytes / BYTES_PER_THREAD < (double)size ? (size_t)(bytes / BYTES_PER_THREAD) : size;
}

static void take_share(void *context) {
    struct team *team = context;
    for (size_t index; (index = team->claimed++) < team->count;)
        team->work(team->context, index);
}

static void *help(void *context) {
    struct team *team = context;
    pthread_mutex_lock(&team->lock);
    while (!team->stopping) {
        if (team->claimed >= team->count) {
            pthread_cond_wait(&team->posted, &team->lock);
            continue;
        }
        team->working++;
        pthread_mutex_unlock(&team->lock);
        take_share(team);
        pthread_mutex_lock(&team->lock);
        if (--team->working == 0)
            condition_wake_all(&team->finished);
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

static bool add_helper(struct team *team, size_t size) {
    if (atomic_fetch_add(&helpers_running, 1) + 1 < size &&
        pthread_create(&team->helpers[team->helper_count], NULL, help, team) == 0) {
        team->helper_count++;
        return true;
    }
    helpers_running--;
    return false;
}

void team_start(struct team *team, size_t size) {
    *team = (struct team){.lock = PTHREAD_MUTEX_INITIALIZER, .posted = PTHREAD_COND_INITIALIZER};
    if (size <= 1)
        return;
    /* Faults stay deliverable: a program may handle those in its own matrices. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    while (add_helper(team, size))
        continue;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void team_run(struct team *team, void (*work)(void *context, size_t index), void *context,
              size_t count) {
    pthread_mutex_lock(&team->lock);
    team->work = work;
    team->context = context;
    team->count = count;
    team->claimed = call_is_abandoned() ? count : 0;
    pthread_cond_broadcast(&team->posted);
    pthread_mutex_unlock(&team->lock);

    run_open_step(take_share, team);

    pthread_mutex_lock(&team->lock);
    team->claimed = count;
    while (team->working > 0) /* even if abandoned: they touch the program's memory */
        condition_wait(&team->finished, &team->lock, INFINITY);
    pthread_mutex_unlock(&team->lock);
}

void team_stop(struct team *team) {
    pthread_mutex_lock(&team->lock);
    team->stopping = true;
    pthread_cond_broadcast(&team->posted);
    pthread_mutex_unlock(&team->lock);
    for (size_t i = 0; i < team->helper_count; i++)
        pthread_join(team->helpers[i], NULL);
    helpers_running -= team->helper_count;
}

void team_after_fork(void) {
    helpers_running = 0;
}
