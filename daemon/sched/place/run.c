#include "daemon/sched/place/run.h"

#include <assert.h>
#include <stdlib.h>

struct run *run_find(const struct place_job *job, const struct place_worker *worker) {
    struct run *run = NULL;
    LIST_FOREACH (run, &job->runs, job_link)
        if (run->worker == worker)
            break;
    return run;
}

static struct run *run_create(struct place_job *job, struct place_worker *worker) {
    struct run *run = malloc(sizeof *run);
    if (!run)
        return NULL;
    *run = (struct run){.job = job, .worker = worker};
    TAILQ_INIT(&run->claims);
    LIST_INSERT_HEAD(&job->runs, run, job_link);
    LIST_INSERT_HEAD(&worker->runs[job->request.lane], run, worker_link);
    worker->run_count[job->request.lane]++;
    return run;
}

static void add_backlog(struct claim *claim, struct cost cost) {
    struct run *run = claim->run;
    struct cost *backlog = &run->worker->backlog[run->job->request.lane];
    claim->left = cost_add(claim->left, cost);
    run->left = cost_add(run->left, cost);
    *backlog = cost_add(*backlog, cost);
}

bool run_add_claim(struct place_job *job, struct place_worker *worker, struct claim *claim,
                   struct cost cost) {
    struct run *run = run_find(job, worker);
    claim->run = run ? run : run_create(job, worker);
    if (!claim->run)
        return false;
    TAILQ_INSERT_TAIL(&claim->run->claims, claim, link);
    claim->run->claim_count++;
    add_backlog(claim, cost);
    return true;
}

void run_remove_claim(struct claim *claim) {
    struct run *run = claim->run;
    const enum lane lane = run->job->request.lane;
    assert(run->claim_count && run->worker->run_count[lane]);
    claim_spend(claim, claim->left);
    TAILQ_REMOVE(&run->claims, claim, link);
    if (--run->claim_count)
        return;
    /* Rounding must not add up over the daemon's life. */
    if (--run->worker->run_count[lane] == 0)
        run->worker->backlog[lane] = (struct cost){0};
    LIST_REMOVE(run, job_link);
    LIST_REMOVE(run, worker_link);
    free(run);
}

void claim_spend(struct claim *claim, struct cost cost) {
    add_backlog(claim, cost_scale(cost_min(cost, claim->left), -1));
}
