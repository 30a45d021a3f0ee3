#include "daemon/sched/algorithm/strips.h"

#include "daemon/sched/algorithm/opening.h"
#include "daemon/sched/model/constants.h"

#include <math.h>

static size_t choose_width(const struct plan *plan, const struct plan_request *request,
                           struct plan_bounds bounds, size_t rows, size_t unit) {
    const size_t padding = request->device.padding.cols;
    const size_t share = size_parts(plan->cols, request->devices * STRIPS_PER_DEVICE);
    const size_t elements =
        size_min(size_min(STRIP_BLOCKS * bounds.block, bounds.buffer), bounds.step / unit);
    const size_t width =
        size_min(size_max(size_round_up(share, padding), plan->width_min), elements / rows);
    return size_min(size_round_down(width, padding), bounds.tile);
}

/* Enough strips to hide the triangle's upload, but at most half, since they all end together. */
static size_t choose_lead(const struct plan *plan, const struct task *task,
                          const struct plan_request *request) {
    const size_t width = size_min(plan->grid.width, plan->cols);
    const double strips = (double)plan->cols / (double)(width * request->devices);
    const double slabs = (double)plan->rows / (double)plan->depth;
    const double triangle =
        slabs / 2 * opening_upload_seconds(request, task->a, plan->rows, plan->depth);
    const double strip = slabs * opening_upload_seconds(request, task->c, plan->depth, width);
    const double solve =
        cost_solve(&request->device, plan->rows, width, plan->rows) / request->device.rates.flops;
    if (solve <= strip)
        return 1;
    return (size_t)fmax(1,
                        fmin(ceil(triangle / (solve - strip)), fmin(strips / 2, GROUP_BLOCKS_MAX)));
}

bool strips_plan(struct plan *plan, const struct task *task, const struct plan_request *request) {
    const struct profile *device = &request->device;
    const struct plan_bounds bounds = plan_bounds_of(request);
    const size_t rows = size_round_up(plan->rows, device->padding.rows);
    /* A slab is both a range of rows and a depth. */
    const size_t unit = size_max(device->padding.rows, device->padding.depth);
    plan->width_min =
        size_max(size_round_up(device->compute_units * STRIP_COLS_PER_UNIT, device->padding.cols),
                 plan_narrowest(rows, device));
    plan->grid = (struct grid){.band_rows = plan->rows,
                               .width = choose_width(plan, request, bounds, rows, unit)};
    plan->bands = 1;

    size_t depth = size_min(power_of_two_near(bounds.step / (rows * plan->grid.width)),
                            size_min(STRIP_DEPTH_MAX, bounds.tile));
    depth = size_min(depth, bounds.panel / size_max(rows, plan->grid.width));
    plan->depth = plan->opening.first_slab = size_min(size_round_down(depth, unit), plan->rows);
    plan->opening.lead = choose_lead(plan, task, request);
    return plan_cut_slabs(plan, plan->rows);
}

struct panel_forms strips_panels(const struct task *task, const struct plan *plan,
                                 struct area block, size_t slab, scalar factor) {
    const struct range depth = plan_slab(plan, slab);
    return (struct panel_forms){
        {STEP_LOAD_A, .factor = 1,
         .host = matrix_block(task->a, range_between(depth.first, task->a.rows), depth)},
        {STEP_LOAD_B, .of_b = true, .factor = factor,
         .host = matrix_block(task->c, depth, block.cols)}};
}

void strips_place_step(const struct task *task, const struct plan *plan, size_t slab,
                       struct step *step) {
    step->row = plan_slab(plan, slab).first;
    step->rows -= step->row;
    step->unit_diagonal = task->a.unit_diagonal;
}

struct cost strips_cost(const struct task *task, struct area area, double flops) {
    const double bytes =
        (double)area.rows.count * (double)(area.cols.count * element_bytes(task->c.element));
    return (struct cost){flops, bytes, bytes};
}

size_t strips_cpu_depth(const struct task *task, struct area piece) {
    (void)task, (void)piece;
    return PIECE_STRIP_DEPTH;
}
