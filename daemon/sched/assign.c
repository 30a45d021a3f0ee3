#include "daemon/sched/assign.h"

#include "daemon/sched/board.h"
#include "daemon/sched/claim.h"
#include "daemon/sched/estimate.h"
#include "daemon/sched/job.h"
#include "daemon/sched/resident.h"

#include <math.h>

enum { RUNS_MAX = 32, RUN_CLAIMS_MAX = 2 * GROUP_BLOCKS_MAX };

/* A device claims only this far ahead of its arithmetic, which leaves the rest for others. */
static const double horizon_seconds = 0.02;
/* A stolen block starts again, so the thief must be clearly quicker. */
static const double steal_margin = 1.1;

void turn_note(struct turn *turn, enum room room) {
    turn->no_claims |= room != ROOM_ENOUGH;
    turn->no_panels |= room == ROOM_AFTER_STEPS;
}

struct panel_key assign_panel_key(const struct sched_job *job, enum step_kind load,
                                  struct area area, size_t slab) {
    const struct task *task = &job->task;
    const struct range depth = cuts_part(&job->plan.slabs, slab);
    if (load == STEP_LOAD_B)
        return (struct panel_key){job->b_owner, load, matrix_block(task->b, depth, area.cols)};
    if (task->kind == TASK_TRSM)
        area.rows = (struct range){depth.first, task->a.rows - depth.first};
    return (struct panel_key){job->a_owner, load, matrix_block(task->a, area.rows, depth)};
}

static bool fits(const struct sched_job *job, const struct worker *device) {
    const struct plan *plan = &job->plan;
    const size_t rows = size_min(plan->grid.band_rows, plan->rows);
    const size_t cols = size_min(plan->grid.width, plan->cols);
    const size_t a = memory_panel_bytes(device, STEP_LOAD_A, rows, plan->depth);
    const size_t b = memory_panel_bytes(device, STEP_LOAD_B, plan->depth, cols);
    const size_t block = claim_bytes(job, device, rows, cols);
    return a + (job->task.kind == TASK_GEMM ? b : 0) <= memory_window(device) &&
           block <= memory_block_limit(device, LANE_MAIN) &&
           size_max(size_max(a, b), memory_block_bytes(device, rows, cols)) <=
               device->spec.buffer_max;
}

/* The workers that may take the job's free blocks. */
struct field {
    struct worker *workers[WORKERS_MAX];
    size_t count, devices;
};

static struct field field_of(const struct sched_job *job) {
    const struct sched *sched = job->client->sched;
    struct field able = {0}, used = {0};
    for (size_t i = 0; i < sched->worker_count && job->task.kind != TASK_SCALE; i++) {
        struct worker *device = sched->workers[i];
        if (device->spec.is_pool || !estimate_serves(device, job->lane) || !fits(job, device))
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
    if (!field.count || estimate_serves(sched->pool, job->lane))
        field.workers[field.count++] = sched->pool;
    return field;
}

static bool field_has(const struct field *field, const struct worker *worker) {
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

/* The free block that the worker would take next. */
static size_t candidate(struct sched_job *job, const struct field *field,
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
        const struct panel_key key = assign_panel_key(job, load, area, slab);
        if (!panel_find(device, &key))
            bytes += (double)matrix_bytes(key.host);
    }
    return bytes;
}

static double missing_a(const struct sched_job *job, const struct worker *worker, size_t block) {
    return worker->spec.is_pool
               ? 0
               : missing_bytes(job, worker, STEP_LOAD_A, plan_block(&job->plan, block));
}

/* The cost of a block, without its panels of A. */
static struct cost block_cost(const struct sched_job *job, const struct worker *worker,
                              size_t block) {
    const struct area area = plan_block(&job->plan, block);
    struct cost cost = estimate_area(worker, &job->task, area);
    if (worker->spec.is_pool || job->task.kind != TASK_GEMM)
        return cost;
    const bool load = job->task.beta != 0 && job->board.blocks[block].state != BLOCK_RESIDENT;
    cost.up = missing_bytes(job, worker, STEP_LOAD_B, area) + (load ? cost.down : 0);
    if (job->output)
        cost.down = 0;
    return cost;
}

static struct cost backlog_ahead(const struct sched_job *job, const struct worker *worker) {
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
    return cost_seconds(block_cost(job, worker, block), estimate_rates(worker)) *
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

/* When the worker would be through with `cost` more, whose last download is `tail` bytes. */
static double finish_seconds(const struct sched_job *job, const struct field *field,
                             const struct worker *worker, struct cost cost, double tail) {
    const struct rates rates = estimate_rates(worker);
    const double seconds =
        rates.latency + cost_seconds(cost_add(backlog_ahead(job, worker), cost), rates);
    return worker->spec.is_pool ? seconds * pool_caution(job, field) : seconds + tail / rates.down;
}

static double block_finish(const struct sched_job *job, const struct field *field,
                           const struct worker *worker, size_t block) {
    if (job->small && !job->output)
        return estimate_task(worker, &job->task, backlog_ahead(job, worker));
    struct cost cost = block_cost(job, worker, block);
    cost.up += missing_a(job, worker, block);
    return finish_seconds(job, field, worker, cost, cost.down);
}

struct outlook {
    /* When the free blocks would be done without the worker. That is never sooner than the quickest
     * of the others could finish its own next block, so the quickest of all always takes its own.
     */
    double without;
    struct worker *quickest;
    double together; /* and when with it */
};

static struct taker taker_of(const struct sched_job *job, const struct worker *worker,
                             size_t block) {
    return (struct taker){.backlog =
                              cost_seconds(backlog_ahead(job, worker), estimate_rates(worker)),
                          .whole = rest_seconds(job, worker, block)};
}

static struct outlook outlook_of(struct sched_job *job, const struct field *field,
                                 const struct worker *worker, size_t own) {
    struct outlook outlook = {.without = INFINITY, .together = INFINITY};
    struct taker takers[WORKERS_MAX];
    size_t count = 0;
    for (size_t i = 0; i < field->count; i++) {
        struct worker *other = field->workers[i];
        if (other == worker)
            continue;
        const size_t block = candidate(job, field, other);
        const double finish = block_finish(job, field, other, block);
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

static bool is_available(const struct sched_job *job, const struct worker *device, size_t block) {
    if (job->board.blocks[block].state != BLOCK_RESIDENT)
        return job->board.blocks[block].state == BLOCK_FREE;
    const struct resident *resident = job->output->residents[block];
    return resident->worker == device && !resident->storing && !resident->claimed;
}

/* Blocks side by side in one band, which advance together so that each panel of A that arrives
 * feeds them all. */
struct group {
    size_t first, count, bytes;
    double a_bytes;
};

static size_t group_wanted(const struct sched_job *job, const struct worker *device, size_t first) {
    const struct area area = plan_block(&job->plan, first);
    const size_t rows = job->options.progress ? job->plan.rows : area.rows.count;
    /* If A cannot stay, or has not, each group uploads it anew: the fewer groups the better. */
    const bool evicted = job->last_band[device->index] == first % job->plan.bands + 1;
    const bool too_large = estimate_a_bytes(&job->task, rows) > 0.5 * (double)device->spec.budget;
    return evicted || too_large ? GROUP_BLOCKS_MAX : job->plan.lead;
}

static struct group group_from(const struct sched_job *job, const struct field *field,
                               const struct worker *device, size_t first, double deadline) {
    const struct plan *plan = &job->plan;
    struct group group = {.first = first, .a_bytes = missing_a(job, device, first)};
    const size_t wanted = group.a_bytes > 0 ? group_wanted(job, device, first) : 1;
    /* Two groups must fit, for one to download while the next computes. */
    const size_t bytes_max = memory_block_limit(device, LANE_MAIN) / 20 * 9;
    const bool leading = plan_block(plan, first).cols.first < plan->lookahead;
    struct cost cost = {.up = group.a_bytes};
    /* Blocks that hide behind the upload of A are as good as free, however late that ends. */
    deadline = fmax(deadline, 1.05 * block_finish(job, field, device, first));
    for (size_t block = first; group.count < wanted && block < job->board.count;
         block += plan->bands) {
        const struct area area = plan_block(plan, block);
        if (!is_available(job, device, block) || (leading && area.cols.first >= plan->lookahead))
            break;
        const struct cost own = block_cost(job, device, block);
        const size_t bytes = job->board.blocks[block].state == BLOCK_FREE
                                 ? claim_bytes(job, device, area.rows.count, area.cols.count)
                                 : 0;
        cost = cost_add(cost, own);
        if (group.count && (group.bytes + bytes > bytes_max ||
                            finish_seconds(job, field, device, cost, own.down) > deadline))
            break;
        group.bytes += bytes;
        group.count++;
    }
    return group;
}

static bool make_room(struct turn *turn, const struct sched_job *job, size_t bytes) {
    struct worker *device = turn->worker;
    const struct memory *memory = &device->memory;
    const size_t limit = memory_block_limit(device, job->lane);
    /* Held blocks may keep half of the room while running jobs are about to free the rest. */
    if (memory->blocks + bytes > limit && memory->residents + size_max(bytes, limit / 2) > limit)
        residents_evict(device, memory->blocks + bytes - limit);
    const enum room room = bytes ? memory_room_for_blocks(device, job->lane, bytes) : ROOM_ENOUGH;
    turn_note(turn, room);
    return room == ROOM_ENOUGH;
}

static bool claim_group(struct turn *turn, struct sched_job *job, struct group group) {
    struct worker *worker = turn->worker;
    /* Making room may have sent a resident of the group away. */
    const size_t resident = job->board.resident;
    if (!worker->spec.is_pool &&
        (!make_room(turn, job, group.bytes) || job->board.resident != resident))
        return false;
    size_t opened = 0;
    for (; opened < group.count; opened++) {
        const size_t block = group.first + opened * job->plan.bands;
        if (!worker->spec.is_pool && !is_available(job, worker, block))
            break;
        struct cost cost = block_cost(job, worker, block);
        cost.up += opened ? 0 : group.a_bytes;
        struct claim *claim = claim_open(job, worker, block, cost);
        if (!claim) {
            job_stop(job, JOB_NO_MEMORY);
            return false;
        }
        claim->load_last = job->task.kind == TASK_GEMM && group.a_bytes > 0 &&
                           (group.count > 1 || job->plan.slabs.count > 1);
    }
    if (job->small && opened)
        job->taker = worker;
    return opened > 0;
}

static size_t own_resident(const struct sched_job *job, const struct worker *device) {
    const struct resident *resident = NULL;
    if (job->board.resident)
        TAILQ_FOREACH (resident, &device->residents, link)
            if (resident->hold == job->output && is_available(job, device, resident->block))
                return resident->block;
    return NO_BLOCK;
}

/* Frees the last block of the device that will end last, if `thief` would finish it sooner. */
static size_t steal(struct sched_job *job, const struct field *field, const struct worker *thief) {
    struct claim *victim = NULL;
    double latest = 0;
    const struct run *run = NULL;
    LIST_FOREACH (run, &job->runs, job_link) {
        if (run->worker == thief || run->worker->spec.is_pool)
            continue;
        struct claim *claim = NULL;
        TAILQ_FOREACH_REVERSE (claim, &run->claims, claim_list, link)
            if (!claim->abandoned && !claim->touched && !claim->resident &&
                !job->board.blocks[claim->block].stolen)
                break;
        const double finish =
            cost_seconds(backlog_ahead(job, run->worker), estimate_rates(run->worker));
        if (claim && finish > latest) {
            victim = claim;
            latest = finish;
        }
    }
    if (!victim || block_finish(job, field, thief, victim->block) * steal_margin >= latest)
        return NO_BLOCK;
    const size_t block = victim->block;
    job->board.blocks[block].stolen = true;
    claim_abandon(victim);
    return block;
}

static bool has_enough(const struct sched_job *job, const struct worker *device) {
    const struct run *run = run_find(job, device);
    if (!run)
        return false;
    const struct cost last = TAILQ_LAST(&run->claims, claim_list)->left;
    const struct rates rates = estimate_rates(device);
    /* However long a block takes, the next one's uploads must hide behind it. */
    const bool last_alone = run->claim_count == 1 && last.up == 0;
    /* So must a move to another band, which near the end may have few blocks left to hide it. */
    const bool moves = job->plan.bands > 1 && device->sched->device_count > 1;
    const double a_seconds = estimate_a_bytes(&job->task, job->plan.grid.band_rows) / rates.up;
    const double horizon = fmax(horizon_seconds, moves ? 2 * a_seconds : 0);
    const double ahead =
        job->plan.compute_bound ? run->left.flops / rates.flops : cost_seconds(run->left, rates);
    return run->claim_count >= RUN_CLAIMS_MAX || (!last_alone && ahead > horizon);
}

static struct group group_for(const struct sched_job *job, const struct field *field,
                              const struct worker *worker, size_t block, double deadline) {
    return worker->spec.is_pool ? (struct group){.first = block, .count = 1}
                                : group_from(job, field, worker, block, deadline);
}

bool assign_blocks(struct turn *turn, struct sched_job *job) {
    struct worker *worker = turn->worker;
    if (turn->no_claims || job->result != JOB_RUNNING)
        return false;
    if (!worker->spec.is_pool &&
        (has_enough(job, worker) ||
         (worker->run_count[job->lane] >= RUNS_MAX && !run_find(job, worker))))
        return false;
    job_open_columns(job);
    if (job->result != JOB_RUNNING || (job->small && !job->board.free && !job->board.resident))
        return false;
    const struct field field = field_of(job);
    size_t block = own_resident(job, worker);
    if (block != NO_BLOCK)
        return claim_group(turn, job, group_for(job, &field, worker, block, 0));
    if (!field_has(&field, worker))
        return false;
    if (!job->board.free) {
        block = steal(job, &field, worker);
        return block != NO_BLOCK &&
               claim_group(turn, job, group_for(job, &field, worker, block, 0));
    }
    block = candidate(job, &field, worker);
    const struct outlook outlook = outlook_of(job, &field, worker, block);
    if (outlook.quickest && block_finish(job, &field, worker, block) > outlook.without) {
        if (!outlook.quickest->in_flight_count)
            worker_wake(outlook.quickest);
        return false;
    }
    return claim_group(turn, job, group_for(job, &field, worker, block, outlook.together));
}
