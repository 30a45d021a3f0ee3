/* What the rest of placement shares: the node's record, and the changes that it reports. */
#include "daemon/sched/place/private.h"

#include <stdlib.h>

struct place *place_create(const struct sched_settings *settings, const double *now) {
    struct place *place = malloc(sizeof *place);
    if (!place)
        return NULL;
    *place = (struct place){.settings = settings, .now = now};
    TAILQ_INIT(&place->changed);
    return place;
}

void place_destroy(struct place *place) {
    for (size_t i = 0; i < place->worker_count; i++) {
        store_destroy(place->workers[i]->store);
        free(place->workers[i]->next_op);
        free(place->workers[i]);
    }
    free(place);
}

void place_wake_all(const struct place *place) {
    for (size_t i = 0; i < place->worker_count; i++)
        worker_wake(place->workers[i]);
}

void job_note_change(struct place_job *job) {
    if (!job->changed)
        TAILQ_INSERT_TAIL(&job->place->changed, job, changed_link);
    job->changed = true;
}

void job_forget_change(struct place_job *job) {
    if (job->changed)
        TAILQ_REMOVE(&job->place->changed, job, changed_link);
    job->changed = false;
}

void job_fail(struct place_job *job, enum job_result failure) {
    job->stopped = true;
    if (job->failure == JOB_RUNNING)
        job->failure = failure;
    job_note_change(job);
}

void *place_next_changed(struct place *place) {
    struct place_job *job = TAILQ_FIRST(&place->changed);
    if (!job)
        return NULL;
    job_forget_change(job);
    return job->request.owner;
}

void follow_residents(struct place_worker *device) {
    struct departure departure;
    bool any = false;
    while (residents_take_departure(device->store, &departure)) {
        struct place_job *writer = departure.writer;
        if (writer && departure.lost)
            job_fail(writer, JOB_DEVICE_FAILED);
        if (writer && writer->board.blocks[departure.block].state == BLOCK_RESIDENT)
            board_set(&writer->board, &writer->plan, departure.block, BLOCK_FREE);
        any = true;
    }
    if (any)
        place_wake_all(device->place);
    if (residents_take_new_write_back(device->store))
        worker_wake(device);
}

uint64_t place_new_panel_owner(struct place *place) {
    return ++place->last_panel_owner;
}

void place_drop_panels(struct place *place, uint64_t owner) {
    for (size_t i = 0; i < place->worker_count; i++)
        panels_drop(place->workers[i]->store, owner);
}

bool place_flush(struct place *place, struct held_output *held, enum flush how) {
    const bool clean = held_flush(held, how);
    for (size_t i = 0; i < place->worker_count; i++)
        follow_residents(place->workers[i]);
    return clean;
}
