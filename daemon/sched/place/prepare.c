/* Finding the panels for a claim's next slab, and deciding how long they are kept. */
#include "daemon/sched/place/claim.h"
#include "daemon/sched/place/estimate.h"
#include "daemon/sched/place/search.h"

/* A panel that would be evicted before its next use is better dropped at once: its buffer then goes
 * to the next of its size, whereas freeing one to allocate another stalls the device. */
static enum reuse reuse_of_a(const struct claim *claim, const struct profile *device) {
    const struct place_job *job = claim->run->job;
    const struct range band = plan_band_at(&job->plan, claim->area.rows.first);
    const double bytes = algorithm_a_elements(&job->task, band.count) * (double)device->a_bytes;
    const bool spans_next = range_end(plan_a_panel(&job->plan, claim->prepared)) >
                            range_end(plan_slab(&job->plan, claim->prepared));
    if (spans_next || job->plan.twin || job->request.a_owner != job->panel_owner)
        return REUSE_SOON;
    if (claim->area.cols.count == job->plan.cols) /* the band's only block */
        return REUSE_NEVER;
    if (bytes < (double)device->budget)
        return REUSE_SOON;
    const struct claim *other = NULL;
    TAILQ_FOREACH (other, &claim->run->claims, link)
        if (other != claim && other->block % job->plan.bands == claim->block % job->plan.bands &&
            other->prepared == claim->prepared)
            return REUSE_SOON;
    return REUSE_NEVER;
}

static enum reuse reuse_of_b(const struct claim *claim, const struct profile *device) {
    const struct place_job *job = claim->run->job;
    const struct area panel = plan_b_panel(&job->plan, claim->area.cols, claim->prepared);
    if (job->plan.twin ||
        range_end(panel.rows) > range_end(plan_slab(&job->plan, claim->prepared)) ||
        range_end(panel.cols) > range_end(claim->area.cols))
        return REUSE_SOON;
    const bool own = job->request.b_owner == job->panel_owner;
    if (job->algorithm->consumes_b || (own && job->plan.bands == 1))
        return REUSE_NEVER;
    /* A job that runs front to back takes a column through all its bands at once. */
    if (!own || job_runs_front_to_back(job))
        return REUSE_SOON;
    /* Even if only half of B stays, the next band finds that half. */
    const size_t bytes = job->task.b.rows * job->task.b.cols * device->b_bytes;
    return bytes / 2 < device->budget ? REUSE_LATE : REUSE_NEVER;
}

bool prepare_slab(struct step_search *search, struct claim *claim) {
    struct place_job *job = claim->run->job;
    struct store *store = search->worker->store;
    const struct profile device = job_profile(job, search->worker);
    struct panel_key keys[2];
    job_panel_keys(job, claim->area, claim->prepared, claim->panel_owner, keys);

    struct panel *panels[2] = {NULL, NULL};
    size_t bytes = 0;
    for (size_t i = 0; i < 2; i++)
        if (!(panels[i] = panel_use(store, &keys[i])))
            bytes += panel_form_bytes(&device, &keys[i].form);
    const enum room room =
        bytes ? store_room_for_panels(store, job->request.lane, bytes) : ROOM_ENOUGH;
    search_note_room(search, room);

    /* With twins, the second may be the first. */
    for (size_t i = 0; i < 2 && room == ROOM_ENOUGH; i++)
        if (!panels[i] && !(i && (panels[i] = panel_use(store, &keys[i]))) &&
            !(panels[i] = panel_create(store, &device, &keys[i])))
            job_fail(job, JOB_NO_MEMORY);
    const struct panel_pair pair = {panels[0], panels[1]};
    if (!pair.a || !pair.b) {
        claim_release_panels(claim, pair);
        return false;
    }
    panel_set_reuse(pair.a, reuse_of_a(claim, &device));
    panel_set_reuse(pair.b, reuse_of_b(claim, &device));
    claim->panels[claim->prepared++] = pair;
    return true;
}
