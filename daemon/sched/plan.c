#include "daemon/sched/plan.h"

#include "daemon/sched/opening.h"

#include <math.h>
#include <stdlib.h>

enum {
    MEGA = 1 << 20,
    BAND_ROWS_MAX = 24576,
    BLOCK_ELEMENTS_MAX = 16 * MEGA, /* a download of a few milliseconds */
    BLOCK_ELEMENTS_MIN = 1 << 15,
    LARGE_ELEMENTS_MAX = 64 * MEGA, /* a panel, a strip of right-hand sides, or a held block */
    SLAB_DEPTH_MAX = 8192,
    SOLVE_DEPTH_MAX = 1024,
    RUN_ELEMENTS_GOOD = 2048,
    BLOCKS_ALONE = 8,   /* enough for one device to overlap its transfers */
    BLOCKS_SHARED = 32, /* for each of several, so that they end together */
    STRIPS_PER_DEVICE = 4,
};

/* Short enough for the side lane's latency. Longer launches also run slower on a GPU, as their
 * work-groups drift apart and stop sharing operands in its cache. */
static const double step_seconds = 2.5e-3;
static const double step_flops_min = 2.5e8;

/* What one buffer may hold and one step may do, in elements and multiply-adds. */
struct bounds {
    struct padding padding;
    size_t block, panel, step, tile;
};

static size_t power_of_two_near(size_t value) {
    return (size_t)1 << lround(log2((double)size_max(value, 1)));
}

static struct bounds bounds_of(const struct plan_request *request) {
    const struct worker_spec *device = &request->device;
    /* A tenth off, because buffers are rounded up to their size class. */
    const size_t buffer = size_min(device->buffer_max / 9, LARGE_ELEMENTS_MAX);
    const double flops = fmax(step_seconds * device->rates.flops, step_flops_min);
    return (struct bounds){
        .padding = device->padding,
        .block = size_min(buffer, device->budget / sizeof(double) / 16),
        .panel = size_min(buffer, device->budget / sizeof(double) / 10),
        /* Coarse, so that like jobs get like panels while the measured rate wanders. */
        .step = power_of_two_near((size_t)(flops / 2)),
        .tile = request->tile ? request->tile : SIZE_MAX,
    };
}

static bool cuts_append(struct cuts *cuts, size_t end) {
    if (cuts->count + 2 > cuts->capacity) {
        const size_t capacity = 2 * cuts->capacity + 8;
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

static bool cut_slabs(struct plan *plan, size_t total) {
    for (size_t done = 0; done < total;) {
        done += opening_slab(&plan->opening, done, plan->depth, total);
        if (!cuts_append(&plan->slabs, done))
            return false;
    }
    return true;
}

static size_t choose_band_rows(const struct task *task, const struct plan_request *request,
                               struct bounds bounds) {
    /* When A cannot stay cached, a third of the memory holds blocks that should form a square. */
    const double square = sqrt((double)request->device.budget / sizeof(double) / 3);
    const double per_step = 4 * sqrt((double)bounds.step / SLAB_DEPTH_MIN);
    /* Better still is a band whose A can stay, if that leaves it half as tall. */
    const size_t cached =
        request->device.budget / sizeof(double) / 5 * 2 / size_max(task->a.cols, 1);
    size_t cap = size_min((size_t)fmin(1.3 * square, per_step), BAND_ROWS_MAX);
    if (cached < cap && cached >= cap / 2)
        cap = cached;
    /* Several devices upload least when their parts of the output are square too. */
    const double squares = (double)request->devices * (double)task->c.rows / (double)task->c.cols;
    const size_t spread = size_min((size_t)lround(sqrt(squares)), request->devices);
    size_t bands =
        size_max(size_parts(task->c.rows, size_round_down(cap, bounds.padding.rows)), spread);
    /* And when each can stay in one band, with as many others as in any other. */
    while (bands < request->devices && request->devices % bands)
        bands++;
    const size_t rows = size_round_up(size_parts(task->c.rows, bands), bounds.padding.rows);
    return size_min(rows, bounds.tile);
}

/* Near `width`, the width whose tiles best fill whole rounds of the compute units. */
static size_t fill_rounds(size_t width, size_t limit, size_t rows,
                          const struct worker_spec *device) {
    const size_t unit = device->padding.cols, wanted = size_max(width / unit, 1);
    size_t best = wanted;
    double best_score = 0;
    for (size_t w = wanted - wanted / 4; w <= wanted + wanted / 2 + 1 && w * unit <= limit; w++) {
        const size_t tiles = w * size_parts(rows, device->padding.rows);
        const double fill = (double)tiles / (double)size_round_up(tiles, device->compute_units);
        const double score = fill - 0.02 * fabs((double)w / (double)wanted - 1);
        if (score > best_score) {
            best = w;
            best_score = score;
        }
    }
    return best * unit;
}

/* The columns of a block that keep at least half of the compute units busy. */
static size_t narrowest(size_t rows, const struct worker_spec *device) {
    const size_t round = device->compute_units * device->padding.rows * device->padding.cols;
    return size_round_up(size_parts(size_max(round / 2, BLOCK_ELEMENTS_MIN), rows),
                         device->padding.cols);
}

static size_t choose_width(const struct plan *plan, const struct task *task,
                           const struct plan_request *request, struct bounds bounds) {
    const size_t rows = size_round_up(plan->grid.band_rows, bounds.padding.rows);
    /* A shallow product is bound by the link, and small blocks let the CPU take its share. */
    size_t elements =
        size_min(size_max(task->a.cols * 16384, (size_t)4 * MEGA), BLOCK_ELEMENTS_MAX);
    size_t blocks = request->devices > 1 ? request->devices * BLOCKS_SHARED : BLOCKS_ALONE;
    if (request->output_held) {
        elements = LARGE_ELEMENTS_MAX;
        blocks /= BLOCKS_ALONE;
    }
    const size_t limit = size_min(bounds.block / rows, bounds.panel / bounds.padding.depth);
    size_t share = size_parts(plan->cols * plan->bands, blocks);
    /* The width is then the length of the runs in which a transposed B travels. */
    if (task->b.transposed && !opening_may_widen_b(request))
        share = size_max(share, size_min(RUN_ELEMENTS_GOOD, 2 * share));
    size_t width = size_min(elements, bounds.step / SLAB_DEPTH_MIN) / rows;
    width = size_min(width, size_round_up(share, bounds.padding.cols));
    width = size_min(size_max(width, narrowest(rows, &request->device)), limit);
    return size_min(fill_rounds(width, limit, rows, &request->device), bounds.tile);
}

static size_t choose_depth(const struct plan *plan, const struct plan_request *request,
                           struct bounds bounds) {
    const size_t rows = size_round_up(plan->grid.band_rows, bounds.padding.rows);
    const size_t cols = size_round_up(plan->grid.width, bounds.padding.cols);
    /* Panels of a held matrix should also suit the next job, whose blocks may be wider. */
    const size_t block =
        request->input_held ? size_min(BLOCK_ELEMENTS_MAX, bounds.step / SLAB_DEPTH_MIN) : 1;
    size_t depth = power_of_two_near(bounds.step / size_max(rows * cols, block));
    depth = size_min(size_min(depth, SLAB_DEPTH_MAX), bounds.panel / size_max(rows, cols));
    return size_min(size_round_down(depth, bounds.padding.depth), bounds.tile);
}

static bool plan_product(struct plan *plan, const struct task *task,
                         const struct plan_request *request) {
    const struct bounds bounds = bounds_of(request);
    plan->grid = request->grid;
    if (!plan->grid.band_rows)
        plan->grid.band_rows = choose_band_rows(task, request, bounds);
    plan->bands = size_parts(plan->rows, plan->grid.band_rows);
    if (!plan->grid.width)
        plan->grid.width = choose_width(plan, task, request, bounds);
    plan->width_min =
        request->output_held ? plan->grid.width : narrowest(plan->grid.band_rows, &request->device);
    plan->depth = choose_depth(plan, request, bounds);
    if (task->kind == TASK_SCALE)
        return true;
    plan->opening = opening_of_product(plan, task, request, bounds.panel);
    /* When A streams through the memory, equal slabs can take over one another's buffers. */
    const size_t a_elements = size_min(plan->grid.band_rows, plan->rows) * task->a.cols;
    if (!request->input_held && a_elements * sizeof(double) > request->device.budget / 2) {
        const size_t even = size_parts(task->a.cols, size_parts(task->a.cols, plan->depth));
        plan->depth = size_min(plan->depth, size_round_up(even, bounds.padding.depth));
        plan->opening.first_slab = plan->depth;
    }
    plan->depth = size_min(plan->depth, task->a.cols);
    return cut_slabs(plan, task->a.cols);
}

static bool plan_solve(struct plan *plan, const struct task *task,
                       const struct plan_request *request) {
    const struct bounds bounds = bounds_of(request);
    const struct padding padding = bounds.padding;
    const size_t rows = size_round_up(plan->rows, padding.rows);
    /* A slab is both a range of rows and a depth. */
    const size_t unit = size_max(padding.rows, padding.depth);
    /* Substitution takes as long for a few columns as for enough to occupy every compute unit. */
    plan->width_min = size_max(size_round_up(request->device.compute_units * 15, padding.cols),
                               narrowest(rows, &request->device));
    const size_t share = size_parts(plan->cols, request->devices * STRIPS_PER_DEVICE);
    size_t width = size_max(size_round_up(share, padding.cols), plan->width_min);
    width = size_min(width, size_min(size_min(3 * bounds.block, LARGE_ELEMENTS_MAX),
                                     size_min(request->device.buffer_max / 9, bounds.step / unit)) /
                                rows);
    plan->grid =
        (struct grid){plan->rows, size_min(size_round_down(width, padding.cols), bounds.tile)};
    plan->bands = 1;
    size_t depth = size_min(power_of_two_near(bounds.step / (rows * plan->grid.width)),
                            size_min(SOLVE_DEPTH_MAX, bounds.tile));
    depth = size_min(depth, bounds.panel / size_max(rows, plan->grid.width));
    plan->depth = size_min(size_round_down(depth, unit), plan->rows);
    plan->opening = opening_of_solve(plan, task, request);
    return cut_slabs(plan, plan->rows);
}

bool plan_make(struct plan *plan, const struct task *task, const struct plan_request *request) {
    *plan = (struct plan){.rows = task->c.rows,
                          .cols = task->c.cols,
                          .lookahead = request->lookahead,
                          .opening = {.lead = 1, .b_blocks = 1}};
    return task->kind == TASK_SOLVE ? plan_solve(plan, task, request)
                                    : plan_product(plan, task, request);
}

void plan_free(struct plan *plan) {
    free(plan->slabs.at);
    free(plan->columns.at);
    *plan = (struct plan){0};
}

static struct range wide_panel_cols(const struct plan *plan, size_t col) {
    const size_t width = plan->opening.b_blocks * plan->grid.width, first = col / width * width;
    return (struct range){first, size_min(width, plan->cols - first)};
}

bool plan_cut_columns(struct plan *plan, size_t open) {
    for (size_t at = cuts_end(&plan->columns); at < open;) {
        const size_t half =
            size_round_down((plan->cols - at + plan->width_min) / 2, plan->width_min);
        size_t stop = at < plan->lookahead ? size_min(plan->lookahead, open) : open;
        if (plan->opening.b_blocks > 1)
            stop = size_min(stop, range_end(wide_panel_cols(plan, at)));
        at = size_min(at + size_min(plan->grid.width, half), stop);
        if (!cuts_append(&plan->columns, at))
            return false;
    }
    return true;
}

struct area plan_block(const struct plan *plan, size_t block) {
    const size_t first = block % plan->bands * plan->grid.band_rows;
    return (struct area){{first, size_min(plan->grid.band_rows, plan->rows - first)},
                         cuts_part(&plan->columns, block / plan->bands)};
}

struct area plan_b_panel(const struct plan *plan, struct range cols, size_t slab) {
    return (struct area){plan->opening.b_deep ? range_all(cuts_end(&plan->slabs))
                                              : cuts_part(&plan->slabs, slab),
                         plan->opening.b_blocks > 1 ? wide_panel_cols(plan, cols.first) : cols};
}

struct pieces pieces_for_transfer(struct matrix host, size_t bytes) {
    const struct matrix stored = matrix_stored(host);
    const size_t elements = bytes / sizeof(double);
    const size_t run = size_min(stored.rows, elements);
    const size_t runs = size_parts(stored.cols, size_parts(stored.cols, elements / run));
    return host.transposed ? (struct pieces){host.rows, host.cols, runs, run}
                           : (struct pieces){host.rows, host.cols, run, runs};
}

size_t pieces_count(struct pieces pieces) {
    return size_parts(pieces.rows, pieces.piece_rows) * size_parts(pieces.cols, pieces.piece_cols);
}

struct area pieces_at(struct pieces pieces, size_t index) {
    const size_t down = size_parts(pieces.rows, pieces.piece_rows);
    const size_t row = index % down * pieces.piece_rows, col = index / down * pieces.piece_cols;
    return (struct area){{row, size_min(pieces.piece_rows, pieces.rows - row)},
                         {col, size_min(pieces.piece_cols, pieces.cols - col)}};
}
