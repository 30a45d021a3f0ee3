#include "daemon/sched/merge.h"

#include "daemon/sched/bid.h"
#include "daemon/sched/claim.h"

/* A host that is slower than this share of the link would mostly lengthen a job's end. */
static const double worthwhile_share = 0.2;
/* The host is the slower way, so a job's last few blocks are left to the link. */
static const double blocks_to_hide_merge = 4;

unsigned merge_threads(const struct worker *device) {
    const struct sched *sched = device->sched;
    const struct worker *pool = sched->pool;
    const unsigned spare = pool->spec.threads ? pool->spare : 0;
    if (sched->settings.merge != MERGING_AUTO)
        return sched->settings.merge == MERGING_ON_HOST ? (unsigned)size_max(spare, 1) : 0;
    /* Against the link's first rate, which stands still: a block that the upload queue has just
     * left to the host must not be refused by the download queue a moment later. */
    const double least = worthwhile_share * device->spec.rates.up;
    return spare > 1 && meter_rate(&device->merging, sched->now) >= least ? spare : 0;
}

/* Whether the spare cores are best spent on adding this job's products. */
static bool deserves_cores(const struct sched_job *job, const struct worker *device) {
    const struct worker *pool = device->sched->pool;
    /* A client that uses gates or progress has work of its own for them. */
    if (job->output || job->small || job->options.gated || job->options.progress)
        return false;
    /* On a shallow product, the pool keeps more off the link by doing whole blocks. */
    const double flops = meter_rate(&pool->meters[QUEUE_COMPUTE], device->sched->now) * pool->spare;
    const double bytes = flops / (2 * (double)job->task.a.cols) * sizeof(double);
    return merge_threads(device) && bytes < worthwhile_share * device->spec.rates.up;
}

bool merge_is_possible(const struct sched_job *job) {
    const struct sched *sched = job->client->sched;
    for (size_t i = 0; i < sched->worker_count; i++)
        if (!sched->workers[i]->spec.is_pool && deserves_cores(job, sched->workers[i]))
            return true;
    return false;
}

void merge_fit_pool(struct sched *sched) {
    struct worker *pool = sched->pool;
    size_t lent = 0;
    for (size_t i = 0; i < sched->worker_count; i++)
        lent += sched->workers[i]->host_claims ? HOST_THREADS_MAX : 0;
    pool->width =
        pool->spare - (unsigned)size_min(lent, size_min(pool->spare - 1, (pool->spare + 1) / 2));
}

static enum merge choose(const struct claim *claim, bool awaits_a) {
    const struct sched_job *job = claim->run->job;
    const struct worker *device = claim->run->worker;
    if (device->spec.is_pool || !claim->load.steps.total)
        return MERGE_FIRST;
    const bool comes_down = job->output == NULL;
    if (comes_down && device->sched->settings.merge == MERGING_ON_HOST)
        return MERGE_ON_HOST;
    if (comes_down && !job->small && !bid_is_compute_bound(claim->run))
        return deserves_cores(job, device) ? MERGE_OPEN : MERGE_LAST;
    return awaits_a ? MERGE_LAST : MERGE_FIRST;
}

void merge_begin(struct claim *claim, bool awaits_a) {
    struct worker *device = claim->run->worker;
    claim->merge = choose(claim, awaits_a);
    if (claim->merge == MERGE_ON_HOST)
        merge_on_host(claim);
    claim->wants_host = claim->merge == MERGE_ON_HOST || claim->merge == MERGE_OPEN;
    if (claim->wants_host && device->host_claims++ == 0)
        merge_fit_pool(device->sched);
}

void merge_end(const struct claim *claim) {
    struct worker *device = claim->run->worker;
    if (claim->wants_host && --device->host_claims == 0)
        merge_fit_pool(device->sched);
}

bool merge_may_go_to_host(const struct claim *claim) {
    const struct run *run = claim->run;
    const double rest = run->left.down + (double)(run->job->board.free_elements * sizeof(double));
    return claim->merge == MERGE_OPEN && merge_threads(run->worker) &&
           rest >= blocks_to_hide_merge * claim->left.down;
}

bool merge_has_room(const struct worker *device) {
    size_t pieces = 0;
    const struct op *op = NULL;
    TAILQ_FOREACH (op, &device->in_flight, link)
        pieces += op->step.kind == STEP_STORE && op->step.add;
    return pieces < HOST_MERGES_MAX;
}

void merge_on_host(struct claim *claim) {
    claim_spend(claim, (struct cost){.up = (double)matrix_bytes(claim->load.host)});
    claim->load = (struct transfer){0};
    claim->merge = MERGE_ON_HOST;
}
