#include "daemon/sched/hold.h"

#include "daemon/sched/board.h"
#include "daemon/sched/memory.h"
#include "daemon/sched/resident.h"

#include <stdlib.h>

static bool reads(const struct sched_job *job, const struct sched_hold *hold) {
    return matrix_overlap(job->task.a, hold->matrix) || matrix_overlap(job->task.b, hold->matrix);
}

/* A fetch counts, since the held matrix is its `c`. */
static bool writes(const struct sched_job *job, const struct sched_hold *hold) {
    return job->fetches == hold || matrix_overlap(job->task.c, hold->matrix);
}

void holds_begin_pass(struct sched_client *client) {
    struct sched_hold *hold = NULL;
    LIST_FOREACH (hold, &client->holds, link)
        hold->read_earlier = hold->written_earlier = false;
}

bool holds_in_the_way(const struct sched_job *job) {
    const struct sched_hold *hold = NULL;
    LIST_FOREACH (hold, &job->client->holds, link) {
        if ((hold->written_earlier || hold->stuck) && (reads(job, hold) || writes(job, hold)))
            return true;
        if (hold->read_earlier && writes(job, hold))
            return true;
    }
    return false;
}

void holds_note(const struct sched_job *job) {
    struct sched_hold *hold = NULL;
    LIST_FOREACH (hold, &job->client->holds, link) {
        hold->read_earlier |= reads(job, hold);
        hold->written_earlier |= writes(job, hold);
    }
}

/* The oldest hold that the job's client had on exactly this view when it submitted the job. */
static struct sched_hold *hold_on(const struct sched_job *job, struct matrix view) {
    struct sched_hold *hold = NULL, *oldest = NULL;
    LIST_FOREACH (hold, &job->client->holds, link)
        if (hold->serial < job->serial && matrix_same(hold->matrix, view))
            oldest = hold;
    return oldest;
}

/* Gates, progress and verification are about host memory; blocks that wait on devices would
 * override a cap on devices, and would crowd the side lane's reserve. */
static struct sched_hold *output_hold(const struct sched_job *job) {
    const struct job_options *options = &job->options;
    const bool capped =
        options->max_devices && options->max_devices < job->client->sched->device_count;
    if (job->task.kind != TASK_GEMM || options->gated || options->progress || options->verify ||
        capped || options->lane == LANE_SIDE)
        return NULL;
    struct sched_hold *hold = hold_on(job, job->task.c);
    return hold && !reads(job, hold) ? hold : NULL;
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
    return clean;
}

enum holds_state holds_prepare(struct sched_job *job) {
    const struct sched_hold *output = output_hold(job);
    const bool discard = job->fetches && job->fetch == FETCH_DISCARD;
    bool clean = true, lost = false;
    struct sched_hold *hold = NULL;
    LIST_FOREACH (hold, &job->client->holds, link) {
        const bool written = writes(job, hold);
        if ((!written && !reads(job, hold)) || (discard && hold != job->fetches))
            continue;
        const bool leave =
            job->fetches ? hold == job->fetches && job->fetch != FETCH_KEEP : written;
        lost |= hold->lost && !discard;
        if (hold != output)
            clean &= hold_flush(hold, leave, discard);
    }
    if (!clean)
        return HOLDS_WRITING_BACK;
    return lost ? HOLDS_LOST : HOLDS_READY;
}

static void hold_drop_panels(const struct sched_hold *hold) {
    const struct sched *sched = hold->client->sched;
    for (size_t i = 0; i < sched->worker_count; i++)
        panels_drop(sched->workers[i], hold->contents);
}

static uint64_t panel_owner(const struct sched_job *job, struct matrix view) {
    const struct sched_hold *hold = hold_on(job, view);
    return hold ? hold->contents : job->serial;
}

void holds_attach(struct sched_job *job) {
    struct sched_hold *hold = NULL;
    LIST_FOREACH (hold, &job->client->holds, link) {
        if (!writes(job, hold))
            continue;
        hold_drop_panels(hold);
        hold->contents = ++job->client->sched->serial;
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
    struct sched_hold *hold = job->fetches;
    if (!hold || job->fetch == FETCH_KEEP)
        return;
    hold_drop_panels(hold);
    LIST_REMOVE(hold, link);
    free(hold->residents);
    free(hold);
}
