#include "daemon/sched/model/cost.h"

#include "daemon/sched/model/constants.h"
#include "daemon/sched/model/emulation.h"

#include <math.h>
#include <stdlib.h>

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
    const double link = fmax(up, down) + fmin(up, down) * (1 / DUPLEX_SHARE - 1);
    return fmax(cost.flops / rates.flops, link);
}

double cost_native_product(const struct profile *device, size_t rows, size_t cols, size_t depth) {
    const struct padding tile = device->padding;
    const size_t tiles = size_parts(rows, tile.rows) * size_parts(cols, tile.cols);
    return device->product_flops * (double)size_round_up(tiles, device->compute_units) *
           (double)(tile.rows * tile.cols) * (double)size_round_up(depth, tile.depth);
}

bool emulation_pays(const struct profile *device, size_t rows, size_t cols, size_t depth) {
    return device->method == METHOD_INT8 && rows && cols &&
           (device->emulation.always ||
            emulation_cost(device, rows, cols, depth) <
                EMULATION_SHARE_MAX * cost_native_product(device, rows, cols, depth));
}

double cost_product(const struct profile *device, size_t rows, size_t cols, size_t depth) {
    return (emulation_pays(device, rows, cols, depth) ? emulation_cost : cost_native_product)(
        device, rows, cols, depth);
}

double cost_solve(const struct profile *device, size_t rows, size_t cols, size_t depth) {
    return cost_product(device, rows - depth / 2, cols, depth) +
           (double)depth * SOLVE_ROW_SECONDS * device->rates.flops;
}

double cost_cpu_share(enum element element) {
    return (double)element_part_bytes(element) / sizeof(double);
}

double step_flops(const struct step *step) {
    if (step->kind == STEP_FACTOR)
        return step->factoring.flops;
    const double products = element_flops(step->element) * (double)step->cols * (double)step->depth;
    if (step->kind == STEP_SOLVE || step->kind == STEP_APPLY)
        return products * ((double)step->rows - (double)step->depth / 2);
    return step->kind == STEP_TASK ? task_flops(&step->task) : products * (double)step->rows;
}

/* The share of the link's rate that a transfer reaches with contiguous runs of this many bytes. */
static double run_efficiency(size_t bytes) {
    const double length = fmin((double)bytes / RUN_LONG_BYTES, 1);
    return (double)bytes / ((double)bytes + RUN_OVERHEAD_BYTES * (1 - length * length));
}

double cost_panel_efficiency(struct matrix whole, size_t rows, size_t cols) {
    const size_t run = whole.transposed ? cols : rows;
    return run == whole.ld ? 1 : run_efficiency(run * element_bytes(whole.element));
}

static int by_backlog(const void *left, const void *right) {
    const struct contributor *a = left, *b = right;
    return (a->backlog > b->backlog) - (a->backlog < b->backlog);
}

double cost_shared_finish(struct contributor *contributors, size_t count) {
    qsort(contributors, count, sizeof *contributors, by_backlog);
    /* Solve sum (finish - backlog) / whole = 1 over those who are free by then. */
    double speed = 0, offset = 1, finish = INFINITY;
    for (size_t i = 0; i < count && contributors[i].backlog < finish; i++) {
        speed += 1 / contributors[i].whole;
        offset += contributors[i].backlog / contributors[i].whole;
        finish = offset / speed;
    }
    return finish;
}
