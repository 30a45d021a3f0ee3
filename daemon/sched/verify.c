#include "daemon/sched/verify.h"

#include "daemon/sched/board.h"
#include "daemon/sched/job.h"

#include <stdlib.h>

enum { STEP_ELEMENTS = 2 << 20, STEP_COLUMNS_MIN = 64 };

struct verification *verification_create(const struct task *task, uint64_t seed) {
    const size_t depth = task->a.cols, cols = task->c.cols;
    struct verification *verification =
        calloc(1, sizeof *verification + 2 * (depth + cols) * sizeof(double));
    if (!verification)
        return NULL;
    double *sums = (double *)(verification + 1);
    verification->check = (struct check){.task = *task,
                                         .seed = seed,
                                         .weights = sums,
                                         .weight_sizes = sums + depth,
                                         .before = sums + 2 * depth,
                                         .before_sizes = sums + 2 * depth + cols};
    return verification;
}

bool verification_busy(const struct verification *verification) {
    return verification->weigh.in_flight || verification->before.in_flight ||
           verification->after.in_flight;
}

static struct pass *pass_of(struct verification *verification, enum step_kind kind) {
    if (kind == STEP_CHECK_WEIGH)
        return &verification->weigh;
    return kind == STEP_CHECK_BEFORE ? &verification->before : &verification->after;
}

static bool issue(struct sched_job *job, enum step_kind kind, size_t limit, struct op *op) {
    struct pass *pass = pass_of(job->verification, kind);
    if (pass->issued >= limit)
        return false;
    const size_t height = job->task.c.rows + job->task.b.rows;
    const size_t count =
        size_min(size_max(STEP_ELEMENTS / height, STEP_COLUMNS_MIN), limit - pass->issued);
    op->step = (struct step){
        .kind = kind, .check = &job->verification->check, .columns = {pass->issued, count}};
    pass->issued += count;
    pass->in_flight++;
    return true;
}

bool verification_next(struct sched_job *job, struct op *op) {
    const size_t depth = job->task.a.cols;
    const bool weighed = job->verification->weigh.finished == depth;
    return issue(job, STEP_CHECK_BEFORE, job->ready, op) ||
           issue(job, STEP_CHECK_WEIGH, job->ready ? depth : 0, op) ||
           (weighed &&
            issue(job, STEP_CHECK_AFTER, board_columns_done(&job->board, &job->plan), op));
}

void verification_done(struct sched_job *job, const struct op *op) {
    struct pass *pass = pass_of(job->verification, op->step.kind);
    if (op->step.wrong) {
        job->verdict = VERDICT_FAILED;
        job_stop(job, JOB_VERIFY_FAILED);
    }
    if (--pass->in_flight)
        return;
    if (job->verdict != VERDICT_FAILED)
        pass->finished = pass->issued;
    sched_stir(job);
    sched_wake_all(job->client->sched);
}
