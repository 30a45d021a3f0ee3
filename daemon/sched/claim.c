#include "daemon/sched/claim.h"

#include "daemon/sched/board.h"
#include "daemon/sched/memory.h"
#include "daemon/sched/merge.h"
#include "daemon/sched/resident.h"

#include <stdlib.h>

struct run *run_find(const struct sched_job *job, const struct worker *worker) {
    struct run *run = NULL;
    LIST_FOREACH (run, &job->runs, job_link)
        if (run->worker == worker)
            break;
    return run;
}

static struct run *run_create(struct sched_job *job, struct worker *worker) {
    struct run *run = malloc(sizeof *run);
    if (!run)
        return NULL;
    *run = (struct run){.job = job, .worker = worker};
    TAILQ_INIT(&run->claims);
    LIST_INSERT_HEAD(&job->runs, run, job_link);
    LIST_INSERT_HEAD(&worker->runs, run, worker_link);
    worker->run_count[job->lane]++;
    return run;
}

static void run_destroy(struct run *run) {
    const enum lane lane = run->job->lane;
    if (--run->worker->run_count[lane] == 0)
        run->worker->backlog[lane] = (struct cost){0};
    LIST_REMOVE(run, job_link);
    LIST_REMOVE(run, worker_link);
    free(run);
}

static void add_backlog(struct claim *claim, struct cost cost) {
    struct run *run = claim->run;
    struct cost *backlog = &run->worker->backlog[run->job->lane];
    claim->left = cost_add(claim->left, cost);
    run->left = cost_add(run->left, cost);
    *backlog = cost_add(*backlog, cost);
}

void claim_spend(struct claim *claim, struct cost cost) {
    add_backlog(claim, cost_scale(cost_min(cost, claim->left), -1));
}

static bool equip_for_device(struct claim *claim) {
    const struct sched_job *job = claim->run->job;
    struct worker *device = claim->run->worker;
    const struct task *task = &job->task;
    const struct matrix output = matrix_block(task->c, claim->area.rows, claim->area.cols);
    claim->serial = ++device->sched->serial;
    claim->slabs.total = job->plan.slabs.count;
    claim->operands = calloc(claim->slabs.total, sizeof *claim->operands);
    claim->resident = job->output ? job->output->residents[claim->block] : NULL;
    if (claim->resident) {
        claim->resident->claimed = true;
        claim->sum = claim->resident->buffer;
        claim->has_contents = task->beta != 0;
        claim->scale_due = claim->has_contents && task->beta != 1;
        return claim->operands != NULL;
    }
    if (task->kind == TASK_PRODUCT && task->beta != 0)
        claim->load = transfer_start(device, output);
    if (!job->output)
        claim->store = transfer_start(device, output);
    claim->sum = memory_take_block(device, output.rows, output.cols);
    return claim->operands && claim->sum;
}

struct claim *claim_open(struct sched_job *job, struct worker *worker, size_t block,
                         struct cost cost) {
    struct claim *claim = malloc(sizeof *claim);
    struct run *run = run_find(job, worker);
    if (claim && !run)
        run = run_create(job, worker);
    if (!claim || !run) {
        free(claim);
        return NULL;
    }
    *claim = (struct claim){.run = run, .block = block, .area = plan_block(&job->plan, block)};
    TAILQ_INIT(&claim->paused);
    TAILQ_INSERT_TAIL(&run->claims, claim, link);
    run->claim_count++;
    board_set(&job->board, &job->plan, block, BLOCK_CLAIMED);
    job->last_band[worker->index] = block % job->plan.bands + 1;
    add_backlog(claim, cost);
    if (worker->spec.is_pool || equip_for_device(claim))
        return claim;
    claim_abandon(claim);
    return NULL;
}

static void release_resources(struct claim *claim) {
    struct worker *worker = claim->run->worker;
    for (size_t slab = claim->slabs.finished; slab < claim->prepared; slab++) {
        panel_release(worker, claim->operands[slab].a);
        panel_release(worker, claim->operands[slab].b);
    }
    free(claim->operands);
    if (claim->resident)
        resident_return(claim->resident, claim->touched);
    else
        memory_give_block(worker, claim->sum);
    for (struct op *op = TAILQ_FIRST(&claim->paused), *next; op; op = next) {
        next = TAILQ_NEXT(op, link);
        free(op);
    }
}

void claim_close(struct claim *claim, bool finished) {
    struct run *run = claim->run;
    struct sched_job *job = run->job;
    if (claim->touched)
        job->board.touched = size_max(job->board.touched, range_end(claim->area.cols));
    if (finished) {
        board_set(&job->board, &job->plan, claim->block, BLOCK_DONE);
        run->worker->tiles += job->task.kind != TASK_SCALE;
    } else {
        /* Its memory may be what another claim waits for. */
        worker_wake(run->worker);
    }
    claim_spend(claim, claim->left);
    merge_end(claim);
    release_resources(claim);
    TAILQ_REMOVE(&run->claims, claim, link);
    free(claim);
    if (--run->claim_count == 0)
        run_destroy(run);
    sched_stir(job);
}

void claim_abandon(struct claim *claim) {
    struct sched_job *job = claim->run->job;
    if (!claim->abandoned && !claim->touched)
        board_set(&job->board, &job->plan, claim->block,
                  claim->resident ? BLOCK_RESIDENT : BLOCK_FREE);
    claim->abandoned = true;
    claim_spend(claim, claim->left);
    if (!claim->in_flight)
        claim_close(claim, false);
}

void claims_abandon_all(struct sched_job *job) {
    for (struct run *run = LIST_FIRST(&job->runs), *next_run; run; run = next_run) {
        next_run = LIST_NEXT(run, job_link);
        for (struct claim *claim = TAILQ_FIRST(&run->claims), *next; claim; claim = next) {
            next = TAILQ_NEXT(claim, link);
            if (!claim->store.steps.issued)
                claim_abandon(claim);
        }
    }
}
