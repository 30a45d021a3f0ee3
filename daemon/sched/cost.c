#include "daemon/sched/cost.h"

#include <math.h>
#include <stdlib.h>

/* Both directions at once, as a share of the sum of their rates; measured on PCIe 5. */
static const double duplex_share = 0.8;
/* Each short run of a rectangular transfer costs as much as this many more bytes, and a long one
 * nothing; measured on an H100, from memory in small pages. */
static const double run_overhead_bytes = 8000, run_long_bytes = 65536;
/* Substitution is a chain of divisions, so each row takes this long however few columns it has. */
static const double solve_row_seconds = 2e-7;
static const double meter_window_seconds = 0.04;
static const double meter_forget_seconds = 5;

struct cost cost_add(struct cost a, struct cost b) {
    return (struct cost){a.flops + b.flops, a.up + b.up, a.down + b.down};
}

struct cost cost_scale(struct cost cost, double factor) {
    return (struct cost){cost.flops * factor, cost.up * factor, cost.down * factor};
}

struct cost cost_min(struct cost a, struct cost b) {
    return (struct cost){fmin(a.flops, b.flops), fmin(a.up, b.up), fmin(a.down, b.down)};
}

double cost_seconds(struct cost cost, struct rates rates) {
    const double up = cost.up > 0 ? cost.up / rates.up : 0;
    const double down = cost.down > 0 ? cost.down / rates.down : 0;
    const double link = fmax(up, down) + fmin(up, down) * (1 / duplex_share - 1);
    return fmax(cost.flops / rates.flops, link);
}

double cost_product(const struct worker_spec *device, size_t rows, size_t cols, size_t depth) {
    const struct padding tile = device->padding;
    const size_t tiles = size_parts(rows, tile.rows) * size_parts(cols, tile.cols);
    return 2 * (double)size_round_up(tiles, device->compute_units) *
           (double)(tile.rows * tile.cols) * (double)size_round_up(depth, tile.depth);
}

double cost_solve(const struct worker_spec *device, size_t rows, size_t cols, size_t depth) {
    return cost_product(device, rows - depth / 2, cols, depth) +
           (double)depth * solve_row_seconds * device->rates.flops;
}

double step_flops(const struct step *step) {
    const double products = (double)step->cols * (double)step->depth;
    if (step->kind == STEP_SOLVE)
        return products * (double)(2 * step->rows - step->depth);
    return step->kind == STEP_TASK ? task_flops(&step->task) : 2 * products * (double)step->rows;
}

double cost_run_efficiency(size_t bytes) {
    const double length = fmin((double)bytes / run_long_bytes, 1);
    return (double)bytes / ((double)bytes + run_overhead_bytes * (1 - length * length));
}

struct meter meter_start(double rate) {
    /* A first guess weighs as much as one step. */
    const double seconds = meter_window_seconds / 16;
    return (struct meter){.amount = rate * seconds, .seconds = seconds, .best = rate};
}

void meter_add(struct meter *meter, double amount, struct interval took) {
    const double seconds = took.end - took.start;
    if (!(seconds > 0) || !(amount > 0))
        return;
    const double kept = exp(-seconds / meter_window_seconds);
    meter->amount = meter_rate(meter, took.start) * meter->seconds * kept + amount;
    meter->seconds = meter->seconds * kept + seconds;
    meter->best = fmax(meter->best, meter->amount / meter->seconds);
    meter->measured_at = took.end;
}

double meter_rate(const struct meter *meter, double now) {
    const double latest = meter->amount / meter->seconds;
    const double age = fmax(0, now - meter->measured_at);
    return latest + (meter->best - latest) * fmin(1, age / meter_forget_seconds);
}

static int by_backlog(const void *left, const void *right) {
    const struct taker *a = left, *b = right;
    return (a->backlog > b->backlog) - (a->backlog < b->backlog);
}

double cost_shared_finish(struct taker *takers, size_t count) {
    qsort(takers, count, sizeof *takers, by_backlog);
    /* Solve sum (finish - backlog) / whole = 1 over those who are free by then. */
    double speed = 0, offset = 1, finish = INFINITY;
    for (size_t i = 0; i < count && takers[i].backlog < finish; i++) {
        speed += 1 / takers[i].whole;
        offset += takers[i].backlog / takers[i].whole;
        finish = offset / speed;
    }
    return finish;
}
