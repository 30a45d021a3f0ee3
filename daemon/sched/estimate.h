/* The cost model, applied to the node's workers as they are now. */
#ifndef DGEMMD_ESTIMATE_H
#define DGEMMD_ESTIMATE_H

#include "daemon/sched/state.h"

/* Whether the administrator's settings let the worker take arithmetic from this lane. */
bool estimate_serves(const struct worker *worker, enum lane lane);

/* For the pool, of all its threads that may run. */
struct rates estimate_rates(const struct worker *worker);

/* The cost of `area` of the task's output, on a device without the panels of A. */
struct cost estimate_area(const struct worker *worker, const struct task *task, struct area area);

/* The bytes of A that `rows` rows of the output need. */
double estimate_a_bytes(const struct task *task, size_t rows);

/* Seconds for the whole task on this worker, on top of `backlog`. */
double estimate_task(const struct worker *worker, const struct task *task, struct cost backlog);

/* Seconds for the whole task on the best worker, were it idle. */
double estimate_task_alone(const struct sched *sched, const struct task *task, enum lane lane);

/* Fills in the device to plan for, and returns how many it stands for; at least 1. */
size_t estimate_typical_device(const struct sched *sched, enum lane lane,
                               struct worker_spec *typical);

#endif
