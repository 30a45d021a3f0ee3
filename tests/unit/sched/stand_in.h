/* Workers on real threads that carry out every kind of step with plain loops. */
#ifndef DGEMMD_TESTS_STAND_IN_H
#define DGEMMD_TESTS_STAND_IN_H

#include "daemon/sched/worker.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

enum { STAND_IN_THREADS_MAX = 2 };

struct stand_in {
    struct worker *worker;
    bool is_pool;
    struct rates rates;
    atomic_size_t inset_products; /* whose B began inside its panel */
    sem_t woken;
    atomic_bool stopping;
    pthread_t threads[STAND_IN_THREADS_MAX];
};

/* A device with this budget, or with 0 the pool. */
void stand_in_start(struct stand_in *stand_in, struct sched *sched, size_t budget, double flops);
void stand_in_stop(struct stand_in *stand_in);

double *view_at(struct matrix view, size_t i, size_t j);
void task_run_plainly(const struct task *task);

#endif
