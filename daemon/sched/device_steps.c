#include "daemon/sched/device_steps.h"

#include "daemon/sched/bid.h"
#include "daemon/sched/claim.h"
#include "daemon/sched/estimate.h"
#include "daemon/sched/job.h"
#include "daemon/sched/merge.h"
#include "daemon/sched/resident.h"

static bool load_output(struct claim *claim, struct op *op) {
    if (tally_issued(claim->load.steps))
        return false;
    if (claim->merge == MERGE_OPEN)
        claim->merge = MERGE_LAST;
    op->claim = claim;
    op->step = (struct step){.kind = STEP_LOAD_C,
                             .c = claim->sum,
                             .factor = claim->run->job->task.beta,
                             .add = claim->merge == MERGE_LAST};
    transfer_issue(&claim->load, &op->step);
    op->cost.up = (double)matrix_bytes(op->step.host);
    claim->has_contents = true;
    return true;
}

/* Whichever claim needs a panel goes on with its upload, so it does not matter who began it. */
static bool load_panel(struct claim *claim, struct panel *panel, struct op *op) {
    if (tally_issued(panel->load.steps))
        return false;
    op->claim = claim;
    op->panel = panel;
    op->step = (struct step){.kind = panel->key.load,
                             .a = panel->key.load == STEP_LOAD_A ? panel->buffer : NULL,
                             .b = panel->key.load == STEP_LOAD_B ? panel->buffer : NULL,
                             .rows = panel->key.host.rows,
                             .cols = panel->key.host.cols};
    transfer_issue(&panel->load, &op->step);
    op->cost.up = (double)matrix_bytes(op->step.host);
    return true;
}

/* Only after a block's products: adding to it while one is being added would be a race. The first
 * open block is left to the host, which gets it done sooner, unless others wait to go down. */
static bool next_last_load(const struct run *run, struct op *op) {
    if (!run)
        return false;
    bool host_is_next = merge_has_room(run->worker);
    struct claim *claim = NULL;
    TAILQ_FOREACH (claim, &run->claims, link) {
        if (claim->abandoned || !tally_finished(claim->slabs))
            continue;
        if (!(host_is_next && merge_may_go_to_host(claim)) && load_output(claim, op))
            return true;
        host_is_next &= tally_issued(claim->store.steps);
    }
    return false;
}

/* The uploads that products wait for, and that need no more memory. */
static bool next_load(struct run *run, struct op *op) {
    struct claim *claim = NULL;
    TAILQ_FOREACH (claim, &run->claims, link) {
        if (claim->abandoned)
            continue;
        if (claim->merge == MERGE_FIRST && load_output(claim, op))
            return true;
        if (claim->prepared == claim->slabs.finished)
            continue;
        const struct operands *latest = &claim->operands[claim->prepared - 1];
        if (load_panel(claim, latest->a, op) || load_panel(claim, latest->b, op))
            return true;
    }
    return false;
}

/* The claim that has fewest slabs prepared, so that a group's panels arrive slab by slab. */
static struct claim *least_prepared(struct run *run) {
    struct claim *claim = NULL, *least = NULL;
    TAILQ_FOREACH (claim, &run->claims, link)
        if (!claim->abandoned && claim->prepared < claim->slabs.total &&
            (!least || claim->prepared < least->prepared))
            least = claim;
    return least;
}

/* A panel that would be evicted before its next use is better dropped at once: its buffer then goes
 * to the next of its size, whereas freeing one to allocate another stalls the device. */
static bool can_stay(const struct claim *claim, double bytes) {
    return bytes < (double)claim->run->worker->spec.budget;
}

/* After the claim's next slab. */
static enum reuse reuse_of_a(const struct claim *claim) {
    const struct sched_job *job = claim->run->job;
    if (job->a_owner != job->serial ||
        can_stay(claim, estimate_a_bytes(&job->task, claim->area.rows.count)))
        return REUSE_SOON;
    const struct claim *other = NULL;
    TAILQ_FOREACH (other, &claim->run->claims, link)
        if (other != claim && other->area.rows.first == claim->area.rows.first &&
            other->prepared == claim->prepared)
            return REUSE_SOON;
    return REUSE_NEVER;
}

static enum reuse reuse_of_b(const struct claim *claim) {
    const struct sched_job *job = claim->run->job;
    const struct area panel = plan_b_panel(&job->plan, claim->area.cols, claim->prepared);
    if (range_end(panel.rows) > job->plan.slabs.at[claim->prepared + 1] ||
        range_end(panel.cols) > range_end(claim->area.cols))
        return REUSE_SOON;
    const bool own = job->b_owner == job->serial;
    if (job->task.kind == TASK_SOLVE || (own && job->plan.bands == 1))
        return REUSE_NEVER;
    /* A job that runs front to back takes a column through all its bands at once. */
    if (!own || job->options.progress || job->options.gated)
        return REUSE_SOON;
    return can_stay(claim, (double)matrix_bytes(job->task.b) / 2) ? REUSE_LATE : REUSE_NEVER;
}

/* Takes the panels of the claim's next slab, all or none. */
static bool prepare_slab(struct turn *turn, struct claim *claim) {
    struct sched_job *job = claim->run->job;
    struct worker *device = turn->worker;
    const bool solve = job->task.kind == TASK_SOLVE;
    struct panel_key keys[2] = {bid_panel_key(job, STEP_LOAD_A, claim->area, claim->prepared),
                                bid_panel_key(job, STEP_LOAD_B, claim->area, claim->prepared)};
    if (solve)
        keys[1].owner = claim->serial;
    struct panel *panels[2] = {NULL, NULL};
    size_t bytes = 0;
    for (size_t i = 0; i < 2; i++) {
        panels[i] = panel_find(device, &keys[i]);
        if (panels[i])
            panel_use(device, panels[i]);
        else
            bytes += memory_panel_bytes(device, keys[i].load, keys[i].host.rows, keys[i].host.cols);
    }
    const enum room room = bytes ? memory_room_for_panels(device, job->lane, bytes) : ROOM_ENOUGH;
    turn_note(turn, room);
    bool taken = room == ROOM_ENOUGH;
    for (size_t i = 0; i < 2 && taken; i++) {
        if (!panels[i])
            panels[i] = panel_create(device, &keys[i]);
        taken = panels[i] != NULL;
        if (!taken)
            job_stop(job, JOB_NO_MEMORY);
    }
    if (!taken) {
        panel_release(device, panels[0]);
        panel_release(device, panels[1]);
        return false;
    }
    panels[0]->reuse = reuse_of_a(claim);
    panels[1]->reuse = reuse_of_b(claim);
    claim->operands[claim->prepared++] = (struct operands){panels[0], panels[1]};
    return true;
}

static bool is_lookahead(const struct claim *claim) {
    return claim->area.cols.first < claim->run->job->plan.lookahead;
}

/* Whether the client waits for a block of this run that has yet to start down. */
static bool owes_lookahead(const struct run *run) {
    const struct claim *claim = NULL;
    if (run->job->plan.lookahead)
        TAILQ_FOREACH (claim, &run->claims, link)
            if (is_lookahead(claim) && !claim->abandoned && !tally_issued(claim->store.steps))
                return true;
    return false;
}

/* What keeps the bottleneck busy goes first: panels feed the arithmetic, last loads the downloads.
 * While the host can feed the downloads too, last loads only fill the link's spare time. */
static bool next_upload(struct turn *turn, struct sched_job *job, struct op *op) {
    struct run *run = run_find(job, turn->worker);
    const bool downloads_wait =
        run && (owes_lookahead(run) || !(merge_threads(turn->worker) || bid_is_compute_bound(run)));
    if (downloads_wait && next_last_load(run, op))
        return true;
    for (;; run = run_find(job, turn->worker)) {
        if (run && next_load(run, op))
            return true;
        struct claim *claim = run ? least_prepared(run) : NULL;
        if (claim ? turn->no_panels || !prepare_slab(turn, claim) : !assign_blocks(turn, job))
            return next_last_load(run_find(job, turn->worker), op);
    }
}

static bool is_loaded(const struct panel *panel) {
    return tally_finished(panel->load.steps);
}

static bool compute(struct claim *claim, struct op *op) {
    const struct sched_job *job = claim->run->job;
    const struct worker_spec *device = &claim->run->worker->spec;
    struct step step = {
        .c = claim->sum, .rows = claim->area.rows.count, .cols = claim->area.cols.count};
    if (claim->slabs.issued == claim->prepared ||
        (claim->merge == MERGE_FIRST && !tally_finished(claim->load.steps)))
        return false;
    const struct operands *operands = &claim->operands[claim->slabs.issued];
    if (!is_loaded(operands->a) || !is_loaded(operands->b))
        return false;
    const struct range slab = cuts_part(&job->plan.slabs, claim->slabs.issued);
    if (claim->scale_due) {
        step.kind = STEP_SCALE;
        step.factor = job->task.beta;
        claim->scale_due = false;
    } else if (job->task.kind == TASK_SOLVE) {
        step.kind = STEP_SOLVE;
        step.factor = job->task.beta;
        step.row = slab.first;
        step.rows -= slab.first;
        step.unit_diagonal = job->task.a.unit_diagonal;
        op->cost.flops = cost_solve(device, step.rows, step.cols, slab.count);
    } else {
        step.kind = STEP_MULTIPLY;
        step.factor = job->task.alpha;
        const struct area panel = plan_b_panel(&job->plan, claim->area.cols, claim->slabs.issued);
        step.b_row = slab.first - panel.rows.first;
        step.b_col = claim->area.cols.first - panel.cols.first;
        op->cost.flops = cost_product(device, step.rows, step.cols, slab.count);
    }
    if (step.kind != STEP_SCALE) {
        step.a = operands->a->buffer;
        step.b = operands->b->buffer;
        step.add = claim->has_contents;
        step.depth = slab.count;
        claim->slabs.issued++;
    }
    claim->has_contents = true;
    claim->touched |= claim->resident != NULL;
    op->step = step;
    op->claim = claim;
    return true;
}

static bool is_computed(const struct claim *claim) {
    return tally_finished(claim->slabs) && tally_finished(claim->load.steps);
}

/* A solve's rows are final slab by slab. They go down early only at the job's end, where that
 * saves time: from then on the block cannot be redone after a fault. */
static bool next_piece_is_final(const struct claim *claim) {
    const struct sched_job *job = claim->run->job;
    if (tally_finished(claim->slabs))
        return true;
    if (job->task.kind != TASK_SOLVE || job->board.free)
        return false;
    const struct area piece = pieces_at(claim->store.pieces, claim->store.steps.issued);
    const struct rates rates = estimate_rates(claim->run->worker);
    return range_end(piece.rows) <= job->plan.slabs.at[claim->slabs.finished] &&
           claim->left.flops / rates.flops < 2 * claim->left.down / rates.down;
}

static bool store(struct claim *claim, struct op *op) {
    const struct worker *device = claim->run->worker;
    if (tally_issued(claim->store.steps) || !next_piece_is_final(claim) ||
        (!is_lookahead(claim) && owes_lookahead(claim->run)))
        return false;
    const bool adds = claim->merge == MERGE_ON_HOST || merge_may_go_to_host(claim);
    if (adds ? !merge_has_room(device) : !tally_finished(claim->load.steps))
        return false;
    if (adds)
        merge_on_host(claim);
    op->claim = claim;
    op->step = (struct step){.kind = STEP_STORE,
                             .c = claim->sum,
                             .factor = claim->run->job->task.beta,
                             .add = adds,
                             .threads = (unsigned)size_max(merge_threads(device), 1)};
    transfer_issue(&claim->store, &op->step);
    op->cost.down = (double)matrix_bytes(op->step.host);
    claim->touched = true;
    return true;
}

bool device_steps_next(struct turn *turn, struct sched_job *job, enum queue queue, struct op *op) {
    if (queue == QUEUE_UPLOAD)
        return next_upload(turn, job, op);
    const struct run *run = run_find(job, turn->worker);
    struct claim *claim = NULL;
    /* The oldest block goes as deep as its panels allow, so that blocks end, and download, one
     * after another instead of all at the last moment. */
    if (run)
        TAILQ_FOREACH (claim, &run->claims, link)
            if (!claim->abandoned && (queue == QUEUE_COMPUTE ? compute : store)(claim, op))
                return true;
    return false;
}

static void finish_slab(struct claim *claim) {
    const struct operands *operands = &claim->operands[claim->slabs.finished++];
    panel_release(claim->run->worker, operands->a);
    panel_release(claim->run->worker, operands->b);
}

bool device_steps_done(const struct op *op) {
    struct claim *claim = op->claim;
    struct sched_job *job = claim->run->job;
    if (op->panel)
        op->panel->load.steps.finished++;
    else if (op->step.kind == STEP_LOAD_C)
        claim->load.steps.finished++;
    else if (op->step.kind == STEP_STORE)
        claim->store.steps.finished++;
    else if (op->step.kind != STEP_SCALE)
        finish_slab(claim);
    if (claim->abandoned || !is_computed(claim) || !tally_finished(claim->store.steps))
        return false;
    if (job->output && !claim->resident && !resident_adopt(claim)) {
        job_stop(job, JOB_NO_MEMORY);
        return false;
    }
    claim->touched = true;
    return true;
}
