#include "daemon/sched/algorithm/opening.h"

#include "daemon/sched/model/constants.h"

#include <math.h>

struct band_model {
    const struct plan *plan;
    const struct plan_request *request;
    struct rates rates;
    size_t rows, width; /* of a block */
    double blocks;      /* that one device has in a band */

    struct opening best;
    double best_seconds;
};

/* Several links share the host's memory. */
static double upload_rate(const struct plan_request *request) {
    return request->device.rates.up * (OPENING_LINK_SHARE / cbrt((double)request->devices));
}

double opening_upload_seconds(const struct plan_request *request, struct matrix whole, size_t rows,
                              size_t cols) {
    const double share = cost_panel_efficiency(whole, rows, cols);
    const double rate =
        fmin(upload_rate(request), OPENING_LINK_SHARE * request->device.rates.up * share);
    return STEP_OVERHEAD_SECONDS + (double)(rows * cols * element_bytes(whole.element)) / rate;
}

/* Seconds to upload the panel of B that begins with this slab, if one does. */
static double b_seconds(const struct band_model *model, const struct opening *opening,
                        struct range slab) {
    const struct matrix b = model->plan->task->b;
    if (model->plan->twin)
        return 0;
    if (opening->b_depth)
        return slab.first ? 0 : opening_upload_seconds(model->request, b, b.rows, model->width);
    return opening_upload_seconds(model->request, b, slab.count,
                                  size_min(opening->b_blocks * model->width, b.cols));
}

/* The time of one device's first band, if the lead advances together, slab by slab, while A
 * arrives, and the other blocks follow one by one. More lead gives the device more to do early;
 * less lets the downloads begin sooner. */
static double band_seconds(const struct band_model *model, const struct opening *opening) {
    const struct task *task = model->plan->task;
    const double lead = (double)opening->lead, blocks = fmax(lead, model->blocks);
    const double panels = fmax(1, blocks / (double)opening->b_blocks);
    const double lead_panels = fmin(panels, (double)size_parts(opening->lead, opening->b_blocks));
    const size_t depth = size_min(task->a.cols, SLABS_MODELLED_MAX * model->plan->depth);
    const double terms = (double)model->plan->terms;
    double uploaded = 0, computed = 0, panel_upload = 0, block_compute = 0, product = 0;
    for (struct range slab = {0, 0}; slab.first < depth; slab.first += slab.count) {
        slab.count = plan_next_slab(opening, slab.first, model->plan->depth, depth);
        const double a =
            terms * opening_upload_seconds(model->request, task->a, model->rows, slab.count);
        const double b = terms * b_seconds(model, opening, slab);
        const double flops =
            terms * cost_product(&model->request->device, model->rows, model->width, slab.count);
        product = STEP_OVERHEAD_SECONDS * 2 + flops / model->rates.flops;
        computed = fmax(computed, uploaded + a + b) + lead * product;
        uploaded += a + lead_panels * b;
        computed = fmax(computed, uploaded + product);
        panel_upload += b;
        block_compute += product;
    }
    const double output =
        blocks * (double)(model->rows * model->width * element_bytes(task->c.element));
    const double old_contents = task->beta == 0 || model->request->host_merges ? 0 : output;
    const double rest_upload = (panels - lead_panels) * panel_upload;
    const struct cost link = {.up = rest_upload * model->rates.up + old_contents, .down = output};
    /* What the last panel of B serves cannot start before it has come. */
    const double last = opening->b_depth ? block_compute : (double)opening->b_blocks * product;
    const double starved = panels > lead_panels ? uploaded + rest_upload + last : 0;
    const double arithmetic = computed + (blocks - lead) * block_compute;
    const double transfers = fmax(starved, uploaded + cost_seconds(link, model->rates));
    return fmax(arithmetic, transfers);
}

/* Tries every first slab and lead with the opening's panels of B. */
static void search(struct band_model *model, struct opening opening) {
    const struct plan *plan = model->plan;
    const size_t unit = model->request->device.padding.depth;
    const size_t leads = size_min(size_parts(plan->cols, plan->grid.width), GROUP_BLOCKS_MAX);
    const bool even = model->request->input_held || model->request->reproducible;
    const size_t shallowest = even ? plan->depth : SLAB_DEPTH_MIN;
    for (opening.first_slab = plan->depth;;
         opening.first_slab = size_round_down(opening.first_slab / 2, unit)) {
        for (opening.lead = 1; opening.lead <= leads;
             opening.lead += 1 + opening.lead / OPENING_LEAD_RESOLUTION) {
            const double seconds = band_seconds(model, &opening);
            if (seconds < model->best_seconds * OPENING_GAIN_MIN) {
                model->best_seconds = seconds;
                model->best = opening;
            }
        }
        if (opening.first_slab / 2 < size_max(shallowest, unit))
            return;
    }
}

/* A panel that serves several products must stay between them, must suit no other job, and can be
 * entered only at a whole tile. */
static bool may_share_b(const struct band_model *model) {
    const struct plan_request *request = model->request;
    const struct padding padding = request->device.padding;
    const struct matrix a = model->plan->task->a, b = model->plan->task->b;
    const size_t operands =
        a.rows * a.cols * request->device.a_bytes + b.rows * b.cols * request->device.b_bytes;
    /* A triangle's columns are also cut at its bands. */
    const bool aligned = model->plan->structure == STRUCTURE_GENERAL || model->plan->bands == 1;
    return !request->input_held && !model->plan->twin && aligned &&
           !plan_a_streams((double)operands, request->device.budget) &&
           model->plan->depth % padding.depth == 0 && model->plan->grid.width % padding.cols == 0;
}

/* Larger panels of B, in the direction in which it is stored, travel in longer runs. */
static void search_long_runs(struct band_model *model, size_t panel_max) {
    const struct plan *plan = model->plan;
    const struct plan_request *request = model->request;
    const struct matrix b = model->plan->task->b;
    const size_t edge_max = request->tile ? request->tile : SIZE_MAX;
    if (!b.transposed) {
        if (b.rows <= size_min(edge_max, panel_max / plan->grid.width))
            search(model, (struct opening){.b_blocks = 1, .b_depth = b.rows});
        return;
    }
    if (!opening_may_widen_b(request))
        return;
    const size_t widest = size_min(edge_max, panel_max / size_min(plan->depth, b.rows));
    for (size_t blocks = 1; blocks * plan->grid.width < b.cols; blocks *= 2)
        if (size_min(2 * blocks * plan->grid.width, b.cols) <= widest)
            search(model, (struct opening){.b_blocks = 2 * blocks});
}

static struct band_model model_of(const struct plan *plan, const struct plan_request *request) {
    struct band_model model = {.plan = plan,
                               .request = request,
                               .rates = request->device.rates,
                               .rows = size_min(plan->grid.band_rows, plan->rows),
                               .width = size_min(plan->grid.width, plan->cols),
                               .best = {.first_slab = plan->depth, .lead = 1, .b_blocks = 1},
                               .best_seconds = INFINITY};
    model.blocks =
        (double)plan->cols / (double)(model.width * size_parts(request->devices, plan->bands));
    /* Of a triangle, blocks and lead count by their area. */
    model.blocks *= matrix_used_elements(plan->task->c) / ((double)plan->rows * (double)plan->cols);
    model.rates.up = upload_rate(request);
    return model;
}

struct opening opening_of_product(const struct plan *plan, const struct plan_request *request,
                                  size_t panel_max) {
    struct band_model model = model_of(plan, request);
    search(&model, model.best);
    if (may_share_b(&model))
        search_long_runs(&model, panel_max);
    return model.best;
}
