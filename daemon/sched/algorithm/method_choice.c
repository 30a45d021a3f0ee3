/* Whether a job is to be emulated. */
#include "daemon/sched/algorithm/algorithm.h"
#include "daemon/sched/model/constants.h"
#include "daemon/sched/model/emulation.h"

#include <math.h>

bool algorithm_may_gain_from_emulation(const struct task *task, const struct profile *device) {
    const size_t depth = algorithm_of(task)->scripted ? task->c.cols / 2 : task->a.cols;
    return algorithm_of(task)->multiplies &&
           emulation_pays(device, task->c.rows, task->c.cols, depth);
}

/* How many times each panel of A is uploaded and converted. One that cannot stay on the device
 * serves only a group of blocks, taken to fill the share that the plan leaves them. */
static double passes_of_a(const struct plan *plan, const struct plan_request *request) {
    const struct profile *device = &request->device;
    const size_t rows = size_min(plan->grid.band_rows, plan->rows);
    if (!plan_a_streams(algorithm_a_elements(plan->task, rows) * (double)device->a_bytes,
                        device->budget))
        return 1;
    const size_t room = (size_t)(STREAMED_BLOCKS_SHARE * (double)device->budget);
    const size_t blocks =
        size_min(room / device->c_bytes / rows / plan->grid.width, GROUP_BLOCKS_MAX);
    return (double)size_parts(plan->cols, size_max(blocks, 1) * plan->grid.width);
}

/* What a byte of the matrix costs the link if it travels in panels of this shape. */
static double byte_cost(struct matrix whole, size_t rows, size_t cols) {
    return 1 / cost_panel_efficiency(whole, size_min(rows, whole.rows), size_min(cols, whole.cols));
}

static double a_link_bytes(const struct plan *plan, const struct plan_request *request) {
    const struct task *task = plan->task;
    const double passes =
        fmax(passes_of_a(plan, request), (double)size_parts(request->devices, plan->bands));
    return passes * algorithm_a_elements(task, plan->rows) *
           (double)element_bytes(task->a.element) *
           byte_cost(task->a, plan->grid.band_rows, size_max(plan->opening.a_depth, plan->depth));
}

/* Each band takes the columns that it uses of each term's B. */
static double b_link_bytes(const struct plan *plan) {
    const struct task *task = plan->task;
    if (plan->twin || matrix_is_empty(task->b))
        return 0;
    const double share = matrix_used_elements(task->c) / ((double)plan->rows * (double)plan->cols);
    const double bytes = (double)plan->terms * (double)matrix_bytes(task->b);
    return (1 + share * (double)(plan->bands - 1)) * bytes *
           byte_cost(task->b, size_max(plan->opening.b_depth, plan->depth),
                     plan->opening.b_blocks * plan->grid.width);
}

/* What the link needs for one device's part of the job. */
static double link_seconds(const struct plan *plan, const struct plan_request *request) {
    const struct task *task = plan->task;
    const double bytes = (double)element_bytes(task->c.element);
    const double output = request->output_held ? 0 : matrix_used_elements(task->c) * bytes;
    const double inputs =
        request->input_held ? 0 : a_link_bytes(plan, request) + b_link_bytes(plan);
    const struct cost cost = {.up = inputs + (task->beta == 0 || request->host_merges ? 0 : output),
                              .down = output};
    return cost_seconds(cost, request->device.rates) / (double)request->devices;
}

/* What the steps of a typical block take, as a share of the same steps in FP64. Shallow slabs,
 * short blocks and a solve's diagonal gain nothing. */
static double arithmetic_share(const struct plan *plan, const struct plan_request *request) {
    const struct algorithm *algorithm = algorithm_of(plan->task);
    const struct profile *device = &request->device;
    struct profile native = *device;
    native.method = METHOD_FP64;
    const size_t band = size_min(plan->grid.band_rows, plan->rows);
    /* Weighted by their work, the blocks of a triangle have two thirds of its height. */
    const size_t rows =
        plan->structure == STRUCTURE_GENERAL ? band : size_min(band, size_parts(2 * plan->rows, 3));
    const struct area block = {range_all(rows), range_all(size_min(plan->grid.width, plan->cols))};
    const double conversions =
        passes_of_a(plan, request) * (double)block.cols.count / (double)plan->cols;
    const size_t slabs = plan_slab_count(plan), stride = size_parts(slabs, SLABS_MODELLED_MAX);
    double emulated = 0, plain = 0;
    for (size_t slab = stride / 2; slab < slabs; slab += stride) {
        struct step step = {
            .rows = rows, .cols = block.cols.count, .depth = plan_slab(plan, slab).count};
        algorithm->step(plan, block, slab, &step);
        plain += algorithm->flops(&native, step.rows, step.cols, step.depth);
        emulated += algorithm->flops(device, step.rows, step.cols, step.depth);
        if (emulation_pays(device, step.rows, step.cols, step.depth))
            emulated += conversions * emulation_conversion_cost(device, step.rows, step.depth);
    }
    return emulated / plain;
}

static double overlapped(double arithmetic, double link) {
    return pow(pow(arithmetic, OVERLAP_NORM) + pow(link, OVERLAP_NORM), 1 / OVERLAP_NORM);
}

/* FP64 is taken at its best, with all its transfers hidden. */
bool algorithm_gains_from_emulation(const struct plan *plan, const struct plan_request *request) {
    const struct task *task = plan->task;
    const struct profile *device = &request->device;
    if (algorithm_of(task)->scripted)
        return plan->script.emulates;
    const double native = task_flops(task) / (double)request->devices / device->rates.flops;
    const double emulated = native * arithmetic_share(plan, request);
    /* Deep slabs start late. */
    const size_t rows = size_min(plan->grid.band_rows, plan->rows);
    const double first = (double)(rows * plan->opening.first_slab * element_bytes(task->c.element));
    const double start = request->input_held ? 0 : first / device->rates.up;
    return start + overlapped(emulated, link_seconds(plan, request)) < EMULATION_SHARE_MAX * native;
}
