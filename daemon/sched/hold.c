#include "daemon/sched/hold.h"

#include "daemon/sched/board.h"
#include "daemon/sched/memory.h"
#include "daemon/sched/resident.h"
#include "daemon/sched/use.h"

#include <stdlib.h>

bool holds_are_stuck(const struct sched_job *job) {
    const struct use *use = NULL;
    LIST_FOREACH (use, &job->uses, job_link)
        if (use->hold->stuck)
            return true;
    return false;
}

/* Of the oldest hold that the job's client had on exactly this view when it submitted the job. */
static const struct use *use_of(const struct sched_job *job, struct matrix view) {
    const struct use *use = NULL, *oldest = NULL;
    LIST_FOREACH (use, &job->uses, job_link)
        if (use->hold->serial < (oldest ? oldest->hold->serial : job->serial) &&
            matrix_same(use->hold->matrix, view))
            oldest = use;
    return oldest;
}

/* Gates, progress and verification are about host memory; blocks that wait on devices would
 * override a cap on devices, and would crowd the side lane's reserve. */
static struct sched_hold *output_hold(const struct sched_job *job) {
    const struct job_options *options = &job->options;
    const bool capped =
        options->max_devices && options->max_devices < job->client->sched->device_count;
    if (job->task.kind != TASK_PRODUCT || options->gated || options->progress || options->verify ||
        capped || options->lane == LANE_SIDE)
        return NULL;
    const struct use *use = use_of(job, job->task.c);
    return use && !use->reads ? use->hold : NULL;
}

/* Returns whether host memory is up to date, or no longer needs to be. */
static bool hold_flush(struct sched_hold *hold, bool leave, bool discard) {
    bool clean = true;
    for (size_t block = 0; hold->resident_count && block < hold->block_count; block++) {
        struct resident *resident = hold->residents[block];
        if (!resident)
            continue;
        if (discard && !resident->storing)
            resident->dirty = false;
        clean &= !resident->dirty;
        resident_flush(resident, leave);
    }
    hold->awaited |= !clean;
    return clean;
}

void sched_stir_hold(struct sched_hold *hold) {
    if (!hold->awaited)
        return;
    for (size_t block = 0; hold->resident_count && block < hold->block_count; block++)
        if (hold->residents[block] && hold->residents[block]->storing)
            return;
    hold->awaited = false;
    for (const struct use *use = TAILQ_FIRST(&hold->line); use && use->state == USE_HAS_TURN;
         use = TAILQ_NEXT(use, hold_link))
        sched_stir(use->job);
}

enum holds_state holds_prepare(struct sched_job *job) {
    const struct sched_hold *output = output_hold(job);
    const bool discard = job->fetches && job->fetch == FETCH_DISCARD;
    bool clean = true, lost = false, spoilt = false;
    const struct use *use = NULL;
    LIST_FOREACH (use, &job->uses, job_link) {
        struct sched_hold *hold = use->hold;
        if (discard && hold != job->fetches)
            continue;
        const bool leave =
            job->fetches ? hold == job->fetches && job->fetch != FETCH_KEEP : use->writes;
        lost |= hold->lost && !discard;
        spoilt |= use->spoilt && !discard && (!job->fetches || job->fetches == hold);
        if (hold != output)
            clean &= hold_flush(hold, leave, discard);
    }
    if (!clean)
        return HOLDS_WRITING_BACK;
    if (lost)
        return HOLDS_LOST;
    return spoilt ? HOLDS_SPOILT : HOLDS_READY;
}

static void hold_drop_panels(const struct sched_hold *hold) {
    const struct sched *sched = hold->client->sched;
    for (size_t i = 0; i < sched->worker_count; i++)
        panels_drop(sched->workers[i], hold->contents);
}

static uint64_t panel_owner(const struct sched_job *job, struct matrix view) {
    const struct use *use = use_of(job, view);
    return use ? use->hold->contents : job->serial;
}

void holds_attach(struct sched_job *job) {
    const struct use *use = NULL;
    LIST_FOREACH (use, &job->uses, job_link) {
        if (!use->writes)
            continue;
        hold_drop_panels(use->hold);
        use->hold->contents = ++job->client->sched->serial;
    }
    job->a_owner = panel_owner(job, job->task.a);
    job->b_owner = panel_owner(job, job->task.b);
    job->output = output_hold(job);
}

bool holds_attach_blocks(struct sched_job *job) {
    struct sched_hold *hold = job->output;
    if (!hold->resident_count) {
        free(hold->residents);
        hold->residents = calloc(job->board.count, sizeof(struct resident *));
        if (!hold->residents)
            return false;
        hold->block_count = job->board.count;
        hold->grid = job->plan.grid;
    }
    for (size_t block = 0; block < hold->block_count; block++)
        if (hold->residents[block])
            board_set(&job->board, &job->plan, block, BLOCK_RESIDENT);
    hold->writer = job;
    return true;
}

void holds_detach(struct sched_job *job) {
    if (job->output)
        job->output->writer = NULL;
    uses_drop_job(job);
    struct sched_hold *hold = job->fetches;
    if (!hold || job->fetch == FETCH_KEEP)
        return;
    hold_drop_panels(hold);
    uses_drop_hold(hold);
    free(hold->residents);
    free(hold);
}
