#include "daemon/sched/merge.h"

#include "daemon/sched/bid.h"
#include "daemon/sched/claim.h"

/* A host that is slower than this share of the link would mostly lengthen a job's end. */
static const double worthwhile_share = 0.2;

unsigned merge_threads(const struct worker *device) {
    const struct sched *sched = device->sched;
    const struct worker *pool = sched->pool;
    const unsigned spare = pool->spec.threads ? pool->width : 0;
    if (sched->settings.merge != MERGING_AUTO)
        return sched->settings.merge == MERGING_ON_HOST ? (unsigned)size_max(spare, 1) : 0;
    /* Against the link's first rate, which stands still: a block that the upload queue has just
     * left to the host must not be refused by the download queue a moment later. */
    const double least = worthwhile_share * device->spec.rates.up;
    return spare > 1 && meter_rate(&device->merging, sched->now) >= least ? spare : 0;
}

bool merge_is_possible(const struct sched *sched) {
    for (size_t i = 0; i < sched->worker_count; i++)
        if (!sched->workers[i]->spec.is_pool && merge_threads(sched->workers[i]))
            return true;
    return false;
}

enum merge merge_choose(const struct claim *claim, bool awaits_a) {
    const struct sched_job *job = claim->run->job;
    const struct worker *device = claim->run->worker;
    if (device->spec.is_pool || !claim->load.steps.total)
        return MERGE_FIRST;
    const bool comes_down = job->output == NULL;
    if (comes_down && device->sched->settings.merge == MERGING_ON_HOST)
        return MERGE_ON_HOST;
    if (comes_down && !job->small && !bid_is_compute_bound(claim->run))
        return MERGE_OPEN;
    return awaits_a ? MERGE_LAST : MERGE_FIRST;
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
