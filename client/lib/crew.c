#include "client/lib/crew.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

enum {
    BYTES_PER_THREAD = 2 << 20, /* take ten times as long as starting the thread */
    USEFUL_THREADS = 16,        /* fill a socket's memory bandwidth */
    CORES_MAX = 8192,
};

static atomic_size_t helpers_running; /* in this process */

size_t crew_cores(void) {
    cpu_set_t cores[CORES_MAX / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof cores, cores) != 0)
        return 1;
    return (size_t)CPU_COUNT_S(sizeof cores, cores);
}

size_t crew_size(double bytes, size_t wanted) {
    if (bytes < 2.0 * BYTES_PER_THREAD)
        return 1;
    if (wanted == 0) {
        size_t cores = crew_cores();
        cores -= cores / 8; /* the daemon's feeder may share them */
        wanted = cores < USEFUL_THREADS ? cores : USEFUL_THREADS;
    }
    size_t size = wanted < CREW_MAX ? wanted : CREW_MAX;
    return bytes / BYTES_PER_THREAD < (double)size ? (size_t)(bytes / BYTES_PER_THREAD) : size;
}

/* Called, and returns, with the lock held. */
static void take_share(struct crew *crew) {
    while (crew->claimed < crew->count) {
        size_t index = crew->claimed++;
        pthread_mutex_unlock(&crew->lock);
        crew->work(crew->context, index);
        pthread_mutex_lock(&crew->lock);
        if (++crew->completed == crew->count)
            pthread_cond_signal(&crew->finished);
    }
}

static void *help(void *context) {
    struct crew *crew = context;
    pthread_mutex_lock(&crew->lock);
    for (take_share(crew); !crew->stopping; take_share(crew))
        pthread_cond_wait(&crew->posted, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
    return NULL;
}

static bool add_helper(struct crew *crew, size_t size) {
    if (atomic_fetch_add(&helpers_running, 1) + 1 < size &&
        pthread_create(&crew->helpers[crew->helper_count], NULL, help, crew) == 0) {
        crew->helper_count++;
        return true;
    }
    helpers_running--;
    return false;
}

void crew_start(struct crew *crew, size_t size) {
    *crew = (struct crew){.lock = PTHREAD_MUTEX_INITIALIZER,
                          .posted = PTHREAD_COND_INITIALIZER,
                          .finished = PTHREAD_COND_INITIALIZER};
    if (size <= 1)
        return;
    /* Faults stay deliverable: a program may handle those in its own matrices. */
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    while (add_helper(crew, size))
        continue;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void crew_run(struct crew *crew, void (*work)(void *context, size_t index), void *context,
              size_t count) {
    pthread_mutex_lock(&crew->lock);
    crew->work = work;
    crew->context = context;
    crew->count = count;
    crew->claimed = crew->completed = 0;
    pthread_cond_broadcast(&crew->posted);
    take_share(crew);
    while (crew->completed < count)
        pthread_cond_wait(&crew->finished, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}

void crew_stop(struct crew *crew) {
    pthread_mutex_lock(&crew->lock);
    crew->stopping = true;
    pthread_cond_broadcast(&crew->posted);
    pthread_mutex_unlock(&crew->lock);
    for (size_t i = 0; i < crew->helper_count; i++)
        pthread_join(crew->helpers[i], NULL);
    helpers_running -= crew->helper_count;
}

void crew_after_fork(void) {
    helpers_running = 0;
}
