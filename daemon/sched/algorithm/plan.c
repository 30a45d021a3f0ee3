#include "daemon/sched/algorithm/plan.h"

#include "daemon/sched/model/constants.h"
#include "daemon/sched/model/emulation.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

size_t power_of_two_near(size_t value) {
    return (size_t)1 << lround(log2((double)size_max(value, 1)));
}

struct plan_bounds plan_bounds_of(const struct plan_request *request) {
    const struct profile *device = &request->device;
    /* Buffers are rounded up to their size class. */
    const size_t most =
        device->buffer_max / (SIZE_CLASSES_PER_OCTAVE + 1) * SIZE_CLASSES_PER_OCTAVE;
    const bool emulates = device->method == METHOD_INT8;
    const size_t buffer = size_min(most, BUFFER_BYTES_MAX),
                 panel = emulates ? size_min(most, EMULATED_BUFFER_BYTES_MAX) : buffer;
    /* An emulation that is slower than FP64 is only for tests, which need the same plans each time.
     */
    const double share = emulates ? fmin(emulation_cost_share(device), 1) : 1;
    const double flops = fmax(STEP_SECONDS * device->rates.flops, STEP_FLOPS_MIN);
    /* Coarse, so that like jobs get like panels while the measured rate wanders. */
    const size_t step = power_of_two_near((size_t)(flops / (share * device->product_flops)));
    /* Each slab's product is rebuilt, so slabs are deep if a step has room for that. */
    const bool deep = emulates && step / SLAB_DEPTH_MAX >= BLOCK_ELEMENTS_MIN;
    return (struct plan_bounds){
        .buffer = buffer / device->c_bytes,
        .block = size_min(buffer, device->budget / BLOCKS_PER_BUDGET) / device->c_bytes,
        .panel = size_min(panel, device->budget / PANELS_PER_BUDGET) /
                 size_max(device->a_bytes, device->b_bytes),
        .step = step,
        .tile = request->tile ? request->tile : SIZE_MAX,
        .depth = deep ? SLAB_DEPTH_MAX : SLAB_DEPTH_MIN,
    };
}

size_t plan_narrowest(size_t rows, const struct profile *device) {
    const size_t round = device->compute_units * device->padding.rows * device->padding.cols;
    return size_round_up(
        size_parts(size_max(round / 2, BLOCK_ELEMENTS_MIN), rows),
        size_max(device->padding.cols, device->plane_bytes ? device->emulation.tile_cols : 1));
}

bool plan_a_streams(double bytes, size_t budget) {
    return bytes > CACHED_A_SHARE_MAX * (double)budget;
}

static bool cuts_append(struct cuts *cuts, size_t end) {
    if (cuts->count + 2 > cuts->capacity) {
        const size_t capacity = 2 * (cuts->capacity + 2);
        size_t *at = reallocarray(cuts->at, capacity, sizeof *at);
        if (!at)
            return false;
        at[0] = 0;
        cuts->at = at;
        cuts->capacity = capacity;
    }
    cuts->at[++cuts->count] = end;
    return true;
}

/* Slabs grow by half of what came before, so that arithmetic can start early and uploads keep ahead
 * of it. */
size_t plan_next_slab(const struct opening *opening, size_t done, size_t deepest, size_t total) {
    const size_t grown = size_round_down(done / 2, opening->first_slab);
    return size_min(size_min(grown, deepest), total - done);
}

bool plan_cut_slabs(struct plan *plan, size_t total) {
    for (size_t done = 0; done < total;) {
        done += plan_next_slab(&plan->opening, done, plan->depth, total);
        if (!cuts_append(&plan->slabs, done))
            return false;
    }
    return true;
}

void plan_free(struct plan *plan) {
    free(plan->slabs.at);
    free(plan->columns.at);
    free(plan->script.actions);
    *plan = (struct plan){0};
}

static struct range wide_panel_cols(const struct plan *plan, size_t col) {
    const size_t width = plan->opening.b_blocks * plan->grid.width;
    return range_part(plan->cols, width, col / width);
}

/* The rows of a band that these columns use. */
static struct range used_rows(const struct plan *plan, struct range band, struct range cols) {
    size_t first = band.first, end = range_end(band);
    if (plan->structure == STRUCTURE_UPPER)
        end = size_max(first, size_min(end, range_end(cols)));
    else if (plan->structure == STRUCTURE_LOWER && cols.first >= end)
        first = end;
    else if (plan->structure == STRUCTURE_LOWER && cols.first > first)
        first += (cols.first - first) / plan->grid.row_unit * plan->grid.row_unit;
    return range_between(first, end);
}

/* A triangle's blocks all differ in height, so each has its own best width. A wide one wastes the
 * corner beyond the diagonal, and any one the idle units of its last round. */
static size_t best_width(const struct plan *plan, size_t at, size_t most) {
    size_t best = most;
    double best_share = 0;
    for (size_t width = most; TRIANGLE_WIDTH_RANGE * width >= most && width >= plan->tile_cols;
         width -= plan->tile_cols) {
        const size_t rows = used_rows(plan, range_all(plan->rows), (struct range){at, width}).count;
        const size_t tiles =
            size_parts(rows, plan->grid.row_unit) * size_parts(width, plan->tile_cols);
        const size_t spent =
            size_round_up(tiles, plan->compute_units) * plan->grid.row_unit * plan->tile_cols;
        const double share = ((double)rows - (double)width / 2) * (double)width / (double)spent;
        if (share > best_share) {
            best = width;
            best_share = share;
        }
    }
    return best;
}

/* With twins no panel depends on a block's width, so a short block may be wider than the grid. */
static size_t widest_with_twins(const struct plan *plan, size_t at) {
    const size_t most = size_min(TRIANGLE_WIDENING_MAX * plan->grid.width,
                                 size_round_up(plan->cols - at, plan->tile_cols));
    const size_t rows = used_rows(plan, range_all(plan->rows), (struct range){at, most}).count;
    const size_t padded = size_round_up(rows, plan->grid.row_unit);
    return size_min(most, size_round_down(plan->grid.width * plan->rows / padded, plan->tile_cols));
}

static size_t next_width(const struct plan *plan, size_t at) {
    const size_t left = plan->cols - at;
    const size_t half = size_round_down((left + plan->width_min) / 2, plan->width_min);
    const size_t tapered = size_min(plan->grid.width, half);
    /* A sliver at the end would take nearly as long as a block of the least width. */
    if (!plan->compute_units)
        return left <= size_min(plan->grid.width, plan->width_min * 3 / 2) ? left : tapered;
    /* A lower triangle's last blocks are small by themselves. */
    const bool widens =
        plan->twin && (plan->structure == STRUCTURE_LOWER || tapered == plan->grid.width);
    return best_width(plan, at, widens ? widest_with_twins(plan, at) : tapered);
}

bool plan_cut_columns(struct plan *plan, size_t open) {
    for (size_t at = cuts_end(&plan->columns); at < open;) {
        size_t stop = at < plan->lookahead ? size_min(plan->lookahead, open) : open;
        if (plan->opening.b_blocks > 1)
            stop = size_min(stop, range_end(wide_panel_cols(plan, at)));
        /* A twin has the columns of one band. */
        if (plan->structure != STRUCTURE_GENERAL)
            stop = size_min(stop, range_end(plan_band_at(plan, at)));
        at = size_min(at + next_width(plan, at), stop);
        if (!cuts_append(&plan->columns, at))
            return false;
    }
    return true;
}

struct area plan_block(const struct plan *plan, size_t block) {
    const struct range band = range_part(plan->rows, plan->grid.band_rows, block % plan->bands);
    const struct range cols = cuts_part(&plan->columns, block / plan->bands);
    return (struct area){used_rows(plan, band, cols), cols};
}

static struct range span_with(const struct plan *plan, size_t slab, size_t depth) {
    const struct range own = plan_slab(plan, slab);
    return depth ? range_part(cuts_end(&plan->slabs), depth, own.first / depth) : own;
}

struct range plan_a_panel(const struct plan *plan, size_t slab) {
    return span_with(plan, slab, plan->opening.a_depth);
}

struct area plan_b_panel(const struct plan *plan, struct range cols, size_t slab) {
    if (plan->twin)
        return (struct area){plan_slab(plan, slab), plan_band_at(plan, cols.first)};
    return (struct area){span_with(plan, slab, plan->opening.b_depth),
                         plan->opening.b_blocks > 1 ? wide_panel_cols(plan, cols.first) : cols};
}
