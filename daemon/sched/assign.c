#include "daemon/sched/assign.h"

#include "daemon/sched/bid.h"
#include "daemon/sched/board.h"
#include "daemon/sched/claim.h"
#include "daemon/sched/estimate.h"
#include "daemon/sched/job.h"
#include "daemon/sched/merge.h"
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

/* Whether each group of the band has to upload its A anew, because that cannot stay or has not. */
static bool a_streams(const struct sched_job *job, const struct worker *device, size_t first) {
    const struct area area = plan_block(&job->plan, first);
    const size_t rows = job->options.progress ? job->plan.rows : area.rows.count;
    return job->last_band[device->index] == first % job->plan.bands + 1 ||
           estimate_a_bytes(&job->task, rows) > 0.5 * (double)device->spec.budget;
}

/* The band's free blocks go in as few groups as memory allows, all alike: a small one would have
 * too little arithmetic to hide its uploads. */
static size_t group_bytes_max(const struct sched_job *job, const struct worker *device,
                              size_t first) {
    /* The next group starts once half of this one has gone down, while the other half computes. */
    const size_t most = memory_block_limit(device, LANE_MAIN) / 3 * 2;
    const struct area area = plan_block(&job->plan, first);
    const size_t block = memory_block_bytes(device, area.rows.count, area.cols.count);
    const size_t left = size_parts(job->board.bands[first % job->plan.bands].free_elements,
                                   area.rows.count * area.cols.count);
    const size_t groups = size_parts(left, size_max(most / block, 1));
    return groups > 1 ? size_parts(left, groups) * block : most;
}

static struct group group_from(const struct sched_job *job, const struct field *field,
                               const struct worker *device, size_t first, double deadline) {
    const struct plan *plan = &job->plan;
    struct group group = {.first = first, .a_bytes = bid_missing_a(job, device, first)};
    size_t wanted = group.a_bytes > 0 ? plan->opening.lead : 1;
    const bool streams = group.a_bytes > 0 && a_streams(job, device, first);
    if (streams)
        wanted = GROUP_BLOCKS_MAX;
    /* The deadline leaves out A. Blocks that are left for later may cost another upload of it, and
     * the pool cannot end the job before it has come. */
    if (streams || field->devices == 1)
        deadline += group.a_bytes / estimate_rates(device).up;
    const size_t bytes_max = group_bytes_max(job, device, first);
    const bool leading = plan_block(plan, first).cols.first < plan->lookahead;
    struct cost cost = {.up = group.a_bytes};
    /* Blocks that hide behind the upload of A are as good as free, however late that ends. */
    deadline = fmax(deadline, 1.05 * bid_block_finish(job, field, device, first));
    for (size_t block = first; group.count < wanted && block < job->board.count;
         block += plan->bands) {
        const struct area area = plan_block(plan, block);
        if (!is_available(job, device, block) || (leading && area.cols.first >= plan->lookahead))
            break;
        const struct cost own = bid_block_cost(job, device, block);
        const size_t bytes = job->board.blocks[block].state == BLOCK_FREE
                                 ? memory_block_bytes(device, area.rows.count, area.cols.count)
                                 : 0;
        cost = cost_add(cost, own);
        if (group.count && (group.bytes + bytes > bytes_max ||
                            bid_finish(job, field, device, cost, own.down) > deadline))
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
    const bool awaits_a = group.a_bytes > 0 && (group.count > 1 || job->plan.slabs.count > 1);
    size_t opened = 0;
    for (; opened < group.count; opened++) {
        const size_t block = group.first + opened * job->plan.bands;
        if (!worker->spec.is_pool && !is_available(job, worker, block))
            break;
        struct cost cost = bid_block_cost(job, worker, block);
        cost.up += opened ? 0 : group.a_bytes;
        struct claim *claim = claim_open(job, worker, block, cost);
        if (!claim) {
            job_stop(job, JOB_NO_MEMORY);
            return false;
        }
        merge_begin(claim, awaits_a);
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

/* Host memory must still hold the block's old contents, with no transfer reading them. Once only,
 * or two devices that misjudge their speed could pass it back and forth. */
static bool may_be_stolen(const struct claim *claim) {
    return !claim->abandoned && !claim->touched && !claim->resident &&
           claim->load.steps.issued == claim->load.steps.finished &&
           !claim->run->job->board.blocks[claim->block].stolen;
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
            if (may_be_stolen(claim))
                break;
        const double finish =
            cost_seconds(bid_backlog(job, run->worker), estimate_rates(run->worker));
        if (claim && finish > latest) {
            victim = claim;
            latest = finish;
        }
    }
    if (!victim || bid_block_finish(job, field, thief, victim->block) * steal_margin >= latest)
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
    const struct rates rates = estimate_rates(device);
    /* However long a block takes, the next one's uploads must hide behind it. */
    const struct area last = TAILQ_LAST(&run->claims, claim_list)->area;
    const double block_seconds = estimate_area(device, &job->task, last).up / rates.up;
    /* So must a move to another band, which near the end may have few blocks left to hide it. */
    const bool moves = job->plan.bands > 1 && device->sched->device_count > 1;
    const double a_seconds = estimate_a_bytes(&job->task, job->plan.grid.band_rows) / rates.up;
    const double horizon = horizon_seconds + 2 * (moves ? a_seconds : block_seconds);
    const double ahead =
        bid_is_compute_bound(run) ? run->left.flops / rates.flops : cost_seconds(run->left, rates);
    return run->claim_count >= RUN_CLAIMS_MAX || ahead > horizon;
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
    block = bid_candidate(job, &field, worker);
    const struct outlook outlook = bid_outlook(job, &field, worker, block);
    if (outlook.quickest && bid_block_finish(job, &field, worker, block) > outlook.without) {
        if (!outlook.quickest->in_flight_count)
            worker_wake(outlook.quickest);
        return false;
    }
    return claim_group(turn, job, group_for(job, &field, worker, block, outlook.together));
}
