/* Hands steps to workers, by lane, user, client and age, and takes them back. */
#include "daemon/sched/queue/hold.h"
#include "daemon/sched/queue/job.h"
#include "daemon/sched/queue/lifecycle.h"
#include "daemon/sched/queue/verify.h"

#include <math.h>
#include <stdlib.h>

/* One search of a worker's through a lane. */
struct lane_search {
    struct step_search *search;
    const struct worker *worker;
    enum lane lane;
    size_t jobs_left; /* to look at, so that a search costs the same however many wait */
};

static bool search_job(const struct lane_search *lane, struct sched_job *job) {
    struct step check;
    if (lane->worker->spec.is_pool && job->verification && job->result == JOB_RUNNING &&
        verification_next(job->verification, job->ready, place_job_state(job->placed).done, &check))
        place_take_check(lane->search, &check, job);
    else
        place_find_step_or_claim(lane->search, job->placed);
    job_update_visibility(job);
    return lane->search->found != NULL;
}

static bool search_client(struct lane_search *lane, struct sched_client *client) {
    size_t seen = 0;
    const struct tree *view = &client->runnable[lane->lane];
    for (struct sched_job *job = tree_first(view); job && lane->jobs_left;
         job = tree_after(view, job->runnable_node.key)) {
        if (search_job(lane, job))
            return true;
        lane->jobs_left--;
        seen += !job_waits_at_gate(job);
        if (seen == CLIENT_JOBS_IN_VIEW)
            view = &client->claimed[lane->lane];
    }
    return false;
}

static bool search_in_fair_order(struct lane_search *lane) {
    const struct share_group *users = &lane->worker->sched->user_shares;
    for (struct user *user = share_next(users, lane->lane, NULL); user && lane->jobs_left;
         user = share_next(users, lane->lane, &user->share))
        for (struct sched_client *client = share_next(&user->clients, lane->lane, NULL);
             client && lane->jobs_left;
             client = share_next(&user->clients, lane->lane, &client->share))
            if (search_client(lane, client))
                return true;
    return false;
}

static int by_fair_order(const void *left, const void *right) {
    const struct sched_job *a = *(void *const *)left, *b = *(void *const *)right;
    if (a->client->user != b->client->user)
        return share_compare(&a->client->user->share, &b->client->user->share);
    if (a->client != b->client)
        return share_compare(&a->client->share, &b->client->share);
    return tree_key_compare(a->runnable_node.key, b->runnable_node.key);
}

static bool search_begun_jobs(const struct lane_search *lane) {
    void *jobs[RUNS_MAX];
    const size_t count = place_jobs_of(lane->worker->placed, lane->lane, jobs, RUNS_MAX);
    qsort(jobs, count, sizeof *jobs, by_fair_order);
    for (size_t i = 0; i < count; i++)
        if (search_job(lane, jobs[i]))
            return true;
    return false;
}

/* The jobs that a worker has begun are always within its reach, however far back they are. */
static bool search_lane(struct step_search *search, const struct worker *worker, enum lane which) {
    struct lane_search lane = {search, worker, which, 0};
    if (place_may_claim(search, which))
        lane.jobs_left = WORKER_JOBS_IN_VIEW * (worker->sched->device_count + 1);
    return search_in_fair_order(&lane) || (!lane.jobs_left && search_begun_jobs(&lane));
}

static bool search_lanes(struct step_search *search, struct worker *worker) {
    const bool side_first = worker->side_credit > 0;
    if (side_first) {
        if (search_lane(search, worker, LANE_SIDE))
            return true;
        if (search->queue == QUEUE_UPLOAD)
            worker->side_starved = search->no_claims;
        /* A small side job has the device to itself: behind the main lane's steps in each of its
         * stages, it would wait three times over. */
        if (!worker->spec.is_pool && !worker->side_starved &&
            place_has_small_side_job(worker->placed))
            return false;
    }
    if (place_find_write_back(search) || search_lane(search, worker, LANE_MAIN))
        return true;
    /* The side lane's blocks may fill the room that the main lane's panels wait for, so those that
     * have begun must be able to finish. */
    search->no_panels = false;
    return !side_first && search_lane(search, worker, LANE_SIDE);
}

static void charge(struct worker *worker, const struct placed_step *step) {
    const struct step_worth worth = place_step_worth(worker->placed, step);
    const struct sched_job *job = step->job;
    if (!job || job->lane != LANE_SIDE)
        worker->side_credit =
            fmin(worker->side_credit + SIDE_WEIGHT * worth.seconds, SIDE_BURST_SECONDS);
    else if (worker->side_credit > 0)
        worker->side_credit -= worth.seconds;
    if (job) {
        share_charge(&job->client->share, worth.service);
        share_charge(&job->client->user->share, worth.service);
    }
}

struct step *worker_next(struct worker *worker, enum queue queue) {
    struct sched *sched = worker->sched;
    struct step_search search;
    sched_lock(sched);
    if (!place_next_in_flight(worker->placed, NULL))
        worker->heard_at = sched->now;
    if (place_begin_search(&search, worker->placed, queue) && search_lanes(&search, worker))
        charge(worker, search.found);
    jobs_start_and_end_then_unlock(sched);
    return search.found ? &search.found->step : NULL;
}

static void finish_check(struct sched_job *job, const struct step *step) {
    if (step->wrong) {
        job->verdict = VERDICT_FAILED;
        job_stop(job, JOB_VERIFY_FAILED);
    }
    if (verification_step_done(job->verification, step)) {
        job_mark_due(job);
        place_wake_all(job->client->sched->place);
    }
}

static void finish_step(struct worker *worker, struct placed_step *step) {
    struct sched *sched = worker->sched;
    struct sched_job *job = step->job;
    struct sched_hold *hold = step->hold;
    worker->heard_at = sched->now;
    trace_step(worker, step);
    if (step->is_check)
        finish_check(job, &step->step);
    if (place_finish_step(worker->placed, step)) {
        worker->tiles += task_flops(&job->task) > 0;
        if (job->verification)
            sched->pool->spec.wake(sched->pool->spec.context);
    }
    if (hold)
        hold_check_write_back(hold);
    if (sched->active_jobs)
        place_review(worker->placed);
}

void worker_done(struct worker *worker, struct step *step) {
    sched_lock(worker->sched);
    /* The steps of a device that was given up for hung belong to no job any more. */
    if (worker->asked_mode == DEVICE_FAILED)
        place_finish_step(worker->placed, (struct placed_step *)step);
    else
        finish_step(worker, (struct placed_step *)step);
    jobs_start_and_end_then_unlock(worker->sched);
}
