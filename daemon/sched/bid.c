#include "daemon/sched/bid.h"

#include "daemon/sched/board.h"
#include "daemon/sched/estimate.h"
#include "daemon/sched/memory.h"

#include <math.h>

struct panel_key bid_panel_key(const struct sched_job *job, enum step_kind load, struct area area,
                               size_t slab) {
    const struct task *task = &job->task;
    const struct range depth = cuts_part(&job->plan.slabs, slab);
    const struct matrix b = task->kind == TASK_SOLVE ? task->c : task->b;
    if (load == STEP_LOAD_B) {
        const struct area part = plan_b_panel(&job->plan, area.cols, slab);
        return (struct panel_key){job->b_owner, load, matrix_block(b, part.rows, part.cols)};
    }
    if (task->kind == TASK_SOLVE)
        area.rows = (struct range){depth.first, task->a.rows - depth.first};
    return (struct panel_key){job->a_owner, load, matrix_block(task->a, area.rows, depth)};
}

static bool fits(const struct sched_job *job, const struct worker *device) {
    const struct plan *plan = &job->plan;
    const size_t rows = size_min(plan->grid.band_rows, plan->rows);
    const size_t cols = size_min(plan->grid.width, plan->cols);
    const size_t a = memory_panel_bytes(device, STEP_LOAD_A, rows, plan->depth);
    const size_t b = memory_panel_bytes(device, STEP_LOAD_B,
                                        plan->opening.b_deep ? job->task.a.cols : plan->depth,
                                        size_min(plan->opening.b_blocks * cols, plan->cols));
    const size_t block = memory_block_bytes(device, rows, cols);
    return a + b <= memory_window(device) && block <= memory_block_limit(device, LANE_MAIN) &&
           size_max(size_max(a, b), block) <= device->spec.buffer_max;
}

struct field field_of(const struct sched_job *job) {
    const struct sched *sched = job->client->sched;
    struct field able = {0}, used = {0};
    for (size_t i = 0; i < sched->worker_count && job->task.kind != TASK_SCALE; i++) {
        struct worker *device = sched->workers[i];
        if (device->spec.is_pool || !estimate_serves(device, job->lane) || !fits(job, device))
            continue;
        if (job->options.only_devices && !(job->options.only_devices >> device->device & 1))
            continue;
        if (device == job->taker)
            return (struct field){{device}, 1, 1};
        able.workers[able.count++] = device;
        if (job->last_band[i])
            used.workers[used.count++] = device;
    }
    const unsigned cap = job->options.max_devices;
    struct field field = cap && used.count >= cap ? used : able;
    if (job->taker == sched->pool && sched->pool->spec.threads)
        field.count = 0;
    field.devices = field.count;
    if (!field.count || (estimate_serves(sched->pool, job->lane) && !job->options.only_devices))
        field.workers[field.count++] = sched->pool;
    return field;
}

bool field_has(const struct field *field, const struct worker *worker) {
    for (size_t i = 0; i < field->count; i++)
        if (field->workers[i] == worker)
            return true;
    return false;
}

/* When the devices in a band, but for `device`, would be through with it. */
static double band_finish(const struct sched_job *job, const struct field *field,
                          const struct worker *device, size_t band) {
    double rate = 0, flops = 0;
    for (size_t i = 0; i < field->devices; i++) {
        const struct worker *other = field->workers[i];
        if (other != device && job->last_band[other->index] == band + 1) {
            rate += estimate_rates(other).flops;
            flops += other->backlog[job->lane].flops;
        }
    }
    const double free = (double)job->board.bands[band].free_elements;
    /* An empty band comes before all others, and among those the one with most left. */
    return free > 0 ? (flops + 2 * free * (double)job->task.a.cols) / fmax(rate, 1) : 0;
}

/* A device stays in its band, whose panels of A it has, until the others there can finish it in
 * time and another band cannot. It must leave early: were it to stay to the end, every device would
 * end up in the last band, each uploading its A for a few blocks. */
static size_t choose_band(const struct sched_job *job, const struct field *field,
                          const struct worker *device) {
    double rate = 0, flops = 2 * (double)job->board.free_elements * (double)job->task.a.cols;
    for (size_t i = 0; i < field->devices; i++) {
        rate += estimate_rates(field->workers[i]).flops;
        flops += field->workers[i]->backlog[job->lane].flops;
    }
    const double in_time = flops / rate;
    const size_t own = job->last_band[device->index] - 1;
    const bool may_stay = job->last_band[device->index] && job->board.bands[own].free_elements;
    if (may_stay && band_finish(job, field, device, own) > in_time)
        return own;
    size_t latest = 0;
    double latest_finish = 0;
    for (size_t band = 0; band < job->plan.bands; band++) {
        const double finish = band_finish(job, field, device, band);
        if (finish > latest_finish) {
            latest = band;
            latest_finish = finish;
        }
    }
    const double move =
        estimate_a_bytes(&job->task, job->plan.grid.band_rows) / estimate_rates(device).up;
    return may_stay && latest_finish < in_time + move ? own : latest;
}

size_t bid_candidate(struct sched_job *job, const struct field *field,
                     const struct worker *worker) {
    /* The pool works from the far end, where it delays no progress and splits no group. */
    if (worker->spec.is_pool && field->devices)
        return board_last_free(&job->board);
    if (worker->spec.is_pool || job->options.progress || job->options.gated)
        return board_first_free(&job->board);
    const size_t band = job->plan.bands > 1 ? choose_band(job, field, worker) : 0;
    return board_first_free_in(&job->board, &job->plan, band);
}

static double missing_bytes(const struct sched_job *job, const struct worker *device,
                            enum step_kind load, struct area area) {
    double bytes = 0;
    for (size_t slab = 0; slab < job->plan.slabs.count; slab++) {
        const struct panel_key key = bid_panel_key(job, load, area, slab);
        /* Of a panel of B, only the share of this product. */
        const size_t length = load == STEP_LOAD_A ? key.host.rows : area.cols.count;
        if (!panel_find(device, &key))
            bytes += (double)(length * cuts_part(&job->plan.slabs, slab).count * sizeof(double));
    }
    return bytes;
}

double bid_missing_a(const struct sched_job *job, const struct worker *worker, size_t block) {
    return worker->spec.is_pool
               ? 0
               : missing_bytes(job, worker, STEP_LOAD_A, plan_block(&job->plan, block));
}

struct cost bid_block_cost(const struct sched_job *job, const struct worker *worker, size_t block) {
    const struct area area = plan_block(&job->plan, block);
    struct cost cost = estimate_area(worker, &job->task, area);
    if (worker->spec.is_pool || job->task.kind != TASK_PRODUCT)
        return cost;
    const bool load = job->task.beta != 0 && job->board.blocks[block].state != BLOCK_RESIDENT;
    cost.up = missing_bytes(job, worker, STEP_LOAD_B, area) + (load ? cost.down : 0);
    if (job->output)
        cost.down = 0;
    return cost;
}

struct cost bid_backlog(const struct sched_job *job, const struct worker *worker) {
    const struct cost main = worker->backlog[LANE_MAIN];
    if (job->lane == LANE_MAIN)
        return cost_add(worker->backlog[LANE_SIDE], main);
    /* Of the main lane, only the steps in flight are in the way. */
    const bool full = worker->in_flight_count >= worker->width;
    const double seconds = full ? 2e-3 : 0;
    const struct cost steps = {.flops = seconds * estimate_rates(worker).flops};
    return cost_add(worker->backlog[LANE_SIDE], cost_min(main, steps));
}

/* Seconds for all free blocks on this worker, going by one of them. */
static double rest_seconds(const struct sched_job *job, const struct worker *worker, size_t block) {
    const struct area area = plan_block(&job->plan, block);
    return cost_seconds(bid_block_cost(job, worker, block), estimate_rates(worker)) *
           (double)job->board.free_elements / (double)(area.rows.count * area.cols.count);
}

/* What the pool has begun cannot be taken back, and other processes may take its cores. The less
 * it adds to the devices' speed, the surer it must be to finish first. */
static double pool_caution(const struct sched_job *job, const struct field *field) {
    const struct worker *pool = job->client->sched->pool;
    double devices = 0;
    for (size_t i = 0; i < field->devices; i++)
        devices += 1 / estimate_task(field->workers[i], &job->task, (struct cost){0});
    const double own = 1 / estimate_task(pool, &job->task, (struct cost){0});
    const double share = devices / (devices + own);
    return 1 + 3 * share * share;
}

double bid_finish(const struct sched_job *job, const struct field *field,
                  const struct worker *worker, struct cost cost, double tail) {
    const struct rates rates = estimate_rates(worker);
    const double seconds =
        rates.latency + cost_seconds(cost_add(bid_backlog(job, worker), cost), rates);
    return worker->spec.is_pool ? seconds * pool_caution(job, field) : seconds + tail / rates.down;
}

double bid_block_finish(const struct sched_job *job, const struct field *field,
                        const struct worker *worker, size_t block) {
    if (job->small && !job->output)
        return estimate_task(worker, &job->task, bid_backlog(job, worker));
    struct cost cost = bid_block_cost(job, worker, block);
    cost.up += bid_missing_a(job, worker, block);
    return bid_finish(job, field, worker, cost, cost.down);
}

static struct taker taker_of(const struct sched_job *job, const struct worker *worker,
                             size_t block) {
    return (struct taker){.backlog = cost_seconds(bid_backlog(job, worker), estimate_rates(worker)),
                          .whole = rest_seconds(job, worker, block)};
}

struct outlook bid_outlook(struct sched_job *job, const struct field *field,
                           const struct worker *worker, size_t own) {
    struct outlook outlook = {.without = INFINITY, .together = INFINITY};
    struct taker takers[WORKERS_MAX];
    size_t count = 0;
    for (size_t i = 0; i < field->count; i++) {
        struct worker *other = field->workers[i];
        if (other == worker)
            continue;
        const size_t block = bid_candidate(job, field, other);
        const double finish = bid_block_finish(job, field, other, block);
        if (finish < outlook.without) {
            outlook.without = finish;
            outlook.quickest = other;
        }
        takers[count++] = taker_of(job, other, block);
    }
    if (job->small || !count)
        return outlook;
    outlook.without = fmax(outlook.without, cost_shared_finish(takers, count));
    takers[count++] = taker_of(job, worker, own);
    outlook.together = cost_shared_finish(takers, count);
    return outlook;
}

bool bid_is_compute_bound(const struct run *run) {
    const struct sched_job *job = run->job;
    const struct area last = TAILQ_LAST(&run->claims, claim_list)->area;
    const double blocks =
        (double)job->board.free_elements /
        (double)(last.rows.count * last.cols.count * run->worker->sched->device_count);
    struct cost rest =
        cost_add(run->left, cost_scale(estimate_area(run->worker, &job->task, last), blocks));
    const struct rates rates = estimate_rates(run->worker);
    const double arithmetic = rest.flops / rates.flops;
    rest.flops = 0;
    return arithmetic > 1.1 * cost_seconds(rest, rates);
}
