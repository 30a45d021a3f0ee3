/* The steps of the pool's claims. A block is cut into pieces for its threads, and each piece is
 * computed in place, a few milliseconds at a time. */
#include "daemon/sched/place/run.h"
#include "daemon/sched/place/search.h"

#include <stdlib.h>

static struct cpu_piece *next_piece(struct claim *claim) {
    struct place_job *job = claim->run->job;
    struct cpu_piece *piece = STAILQ_FIRST(&claim->paused);
    if (piece) {
        STAILQ_REMOVE_HEAD(&claim->paused, link);
        return piece;
    }
    if (!claim->piece_tally.total) {
        claim->pieces = algorithm_cpu_pieces(&job->task, claim->area, claim->run->worker->width);
        claim->piece_tally.total = pieces_count(claim->pieces);
    }
    if (tally_issued(claim->piece_tally))
        return NULL;
    if (!(piece = malloc(sizeof *piece))) {
        job_fail(job, JOB_NO_MEMORY);
        return NULL;
    }
    const struct area area = pieces_at(claim->pieces, claim->piece_tally.issued++);
    *piece = (struct cpu_piece){.progress.area = area_within(claim->area, area)};
    return piece;
}

static bool next_of_claim(struct claim *claim, struct op *op) {
    if (claim->abandoned || !(op->piece = next_piece(claim)))
        return false;
    op->claim = claim;
    op->placed.step.kind = STEP_TASK;
    op->placed.step.task = algorithm_cpu_step(&claim->run->job->task, &op->piece->progress);
    op->placed.cost.flops =
        task_flops(&op->placed.step.task) * cost_cpu_share(op->placed.step.task.c.element);
    claim->touched = true;
    return true;
}

bool pool_step_or_claim(struct step_search *search, struct place_job *job, struct op *op) {
    do {
        const struct run *run = run_find(job, search->worker);
        struct claim *claim = NULL;
        if (run)
            TAILQ_FOREACH (claim, &run->claims, link)
                if (next_of_claim(claim, op))
                    return true;
    } while (claim_more_blocks(search, job));
    return false;
}

bool pool_step_done(const struct op *op) {
    struct claim *claim = op->claim;
    if (!op->piece->progress.finished) {
        STAILQ_INSERT_TAIL(&claim->paused, op->piece, link);
        return false;
    }
    free(op->piece);
    return ++claim->piece_tally.finished == claim->piece_tally.total;
}
