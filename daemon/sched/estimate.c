#include "daemon/sched/estimate.h"

#include <math.h>

bool estimate_serves(const struct worker *worker, enum lane lane) {
    if (worker->spec.is_pool)
        return worker->spec.threads > 0;
    return worker->mode == DEVICE_ENABLED ||
           (worker->mode == DEVICE_SIDE_ONLY && lane == LANE_SIDE);
}

struct rates estimate_rates(const struct worker *worker) {
    const double now = worker->sched->now;
    return (struct rates){
        .flops = meter_rate(&worker->meters[QUEUE_COMPUTE], now) * worker->width,
        .up = meter_rate(&worker->meters[QUEUE_UPLOAD], now),
        .down = meter_rate(&worker->meters[QUEUE_DOWNLOAD], now),
        .latency = worker->spec.rates.latency,
    };
}

struct cost estimate_area(const struct worker *worker, const struct task *task, struct area area) {
    const size_t rows = area.rows.count, cols = area.cols.count, depth = task->a.cols;
    const double elements = (double)rows * (double)cols, bytes = elements * sizeof(double);
    const bool solve = task->kind == TASK_SOLVE;
    if (worker->spec.is_pool)
        return (struct cost){.flops = elements * (double)size_max(depth, 1) * (solve ? 1 : 2)};
    if (solve)
        return (struct cost){cost_solve(&worker->spec, rows, cols, depth), bytes, bytes};
    const double b_bytes = (double)depth * (double)cols * sizeof(double);
    return (struct cost){cost_product(&worker->spec, rows, cols, depth),
                         b_bytes + (task->beta != 0 ? bytes : 0), bytes};
}

double estimate_a_bytes(const struct task *task, size_t rows) {
    return (double)rows * (double)task->a.cols * sizeof(double) /
           (task->kind == TASK_SOLVE ? 2 : 1);
}

/* How many of the pool's threads the task can occupy. */
static double parallelism(const struct task *task) {
    const double cols = (double)task->c.cols;
    return ceil(task->kind == TASK_SOLVE ? cols / 16 : (double)task->c.rows * cols / (64 * 64));
}

double estimate_task(const struct worker *worker, const struct task *task, struct cost backlog) {
    const struct rates rates = estimate_rates(worker);
    const struct area all = {range_all(task->c.rows), range_all(task->c.cols)};
    struct cost cost = estimate_area(worker, task, all);
    if (worker->spec.is_pool) {
        cost.flops *= fmax(1, worker->width / parallelism(task));
        return rates.latency + cost_seconds(cost_add(backlog, cost), rates);
    }
    cost.up += estimate_a_bytes(task, task->c.rows);
    /* The stages of a small task follow one another; a large one has a start and an end. */
    const double in_turn = cost.up / rates.up + cost.flops / rates.flops + cost.down / rates.down;
    const double unhidden = fmin(in_turn - cost_seconds(cost, rates), 1e-3);
    return rates.latency + unhidden + cost_seconds(cost_add(backlog, cost), rates);
}

double estimate_task_alone(const struct sched *sched, const struct task *task, enum lane lane) {
    double best = INFINITY;
    for (size_t i = 0; i < sched->worker_count; i++) {
        const struct worker *worker = sched->workers[i];
        if (estimate_serves(worker, lane) && (task->kind != TASK_SCALE || worker->spec.is_pool))
            best = fmin(best, estimate_task(worker, task, (struct cost){0}));
    }
    return isfinite(best) ? best : estimate_task(sched->pool, task, (struct cost){0});
}

static void fold_in(struct worker_spec *typical, const struct worker *device) {
    const struct worker_spec *spec = &device->spec;
    typical->padding.rows = size_max(typical->padding.rows, spec->padding.rows);
    typical->padding.cols = size_max(typical->padding.cols, spec->padding.cols);
    typical->padding.depth = size_max(typical->padding.depth, spec->padding.depth);
    typical->budget = size_min(typical->budget, spec->budget);
    typical->buffer_max = size_min(typical->buffer_max, spec->buffer_max);
    if (device->meters[QUEUE_COMPUTE].best <= typical->rates.flops)
        return;
    typical->compute_units = spec->compute_units;
    typical->rates = (struct rates){.flops = device->meters[QUEUE_COMPUTE].best,
                                    .up = device->meters[QUEUE_UPLOAD].best,
                                    .down = device->meters[QUEUE_DOWNLOAD].best};
}

size_t estimate_typical_device(const struct sched *sched, enum lane lane,
                               struct worker_spec *typical) {
    *typical = (struct worker_spec){.budget = SIZE_MAX, .buffer_max = SIZE_MAX};
    size_t serving = 0;
    /* A drained device counts too: it may come back while the job runs. */
    for (size_t i = 0; i < sched->worker_count; i++) {
        const struct worker *worker = sched->workers[i];
        if (worker->spec.is_pool || worker->mode == DEVICE_FAILED)
            continue;
        fold_in(typical, worker);
        serving += estimate_serves(worker, lane);
    }
    if (!typical->compute_units) {
        /* The pool cuts blocks into pieces itself, so large ones suit it. */
        typical->padding = (struct padding){64, 64, 64};
        typical->compute_units = 512;
        typical->rates = (struct rates){.flops = 1e13, .up = 1e15, .down = 1e15};
    }
    return size_max(serving, 1);
}
