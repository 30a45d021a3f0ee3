/* The cost model: what work amounts to, how fast a worker has been, and so how long work takes. */
#ifndef DGEMMD_COST_H
#define DGEMMD_COST_H

#include "daemon/sched/worker.h"

struct cost {
    double flops, up, down; /* operations, and bytes each way */
};

struct cost cost_add(struct cost a, struct cost b);
struct cost cost_scale(struct cost cost, double factor);
struct cost cost_min(struct cost a, struct cost b);

/* The time of work whose arithmetic and transfers overlap fully. */
double cost_seconds(struct cost cost, struct rates rates);

/* The arithmetic that a device spends on a product: whole tiles, on all its compute units. */
double cost_product(const struct worker_spec *device, size_t rows, size_t cols, size_t depth);

/* Likewise for solving `depth` rows at the top of `rows`, and updating the rest. */
double cost_solve(const struct worker_spec *device, size_t rows, size_t cols, size_t depth);

/* The arithmetic that the job asked for, without padding and idle units. */
double step_flops(const struct step *step);

/* The share of the link's rate that a transfer reaches with contiguous runs of this many bytes. */
double cost_run_efficiency(size_t bytes);

/* A rate, measured over the last few dozen milliseconds of work. */
struct meter {
    double amount, seconds;
    double best, measured_at;
};

struct meter meter_start(double rate);
void meter_add(struct meter *meter, double amount, struct interval took);

/* A rate that is not measured for a while drifts back to its best, so that a worker that was slow
 * once is tried again. */
double meter_rate(const struct meter *meter, double now);

/* Workers that start on divisible work once their backlog is done. */
struct taker {
    double backlog, whole; /* seconds before it is free, and for all of the work alone */
};

/* When they would finish it together. Reorders `takers`. */
double cost_shared_finish(struct taker *takers, size_t count);

#endif
