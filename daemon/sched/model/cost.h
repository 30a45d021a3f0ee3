/* What work amounts to, and so how long it takes. */
#ifndef DGEMMD_SCHED_MODEL_COST_H
#define DGEMMD_SCHED_MODEL_COST_H

#include "daemon/sched/model/method.h"
#include "daemon/sched/step.h"

struct cost {
    double flops, up, down; /* operations, and bytes each way */
};

struct cost cost_add(struct cost a, struct cost b);
struct cost cost_scale(struct cost cost, double factor);
struct cost cost_min(struct cost a, struct cost b);
/* The time of work whose arithmetic and transfers overlap fully. */
double cost_seconds(struct cost cost, struct rates rates);

/* The arithmetic that a device spends on a product: whole tiles, on all its compute units. */
double cost_native_product(const struct profile *device, size_t rows, size_t cols, size_t depth);
/* Whether a step of this size is to try emulation, and what it costs either way. */
bool emulation_pays(const struct profile *device, size_t rows, size_t cols, size_t depth);
double cost_product(const struct profile *device, size_t rows, size_t cols, size_t depth);
/* Likewise for solving `depth` rows at the top of `rows`, and updating the rest. */
double cost_solve(const struct profile *device, size_t rows, size_t cols, size_t depth);
/* What a flop on these elements costs the pool, whose rate is that of double precision. */
double cost_cpu_share(enum element element);
/* The arithmetic that the job asked for, without padding and idle units. */
double step_flops(const struct step *step);

/* The share of the link's rate that a matrix reaches if it travels in panels of this shape. */
double cost_panel_efficiency(struct matrix whole, size_t rows, size_t cols);

/* A worker that starts on divisible work once its backlog is done. */
struct contributor {
    double backlog, whole; /* seconds before it is free, and for all of the work alone */
};

/* When they would finish it together. Reorders them. */
double cost_shared_finish(struct contributor *contributors, size_t count);

#endif
