/* Hands steps to workers, by lane, user, client and age, and takes them back. */
#include "daemon/sched/claim.h"
#include "daemon/sched/device_steps.h"
#include "daemon/sched/estimate.h"
#include "daemon/sched/job.h"
#include "daemon/sched/pool_steps.h"
#include "daemon/sched/resident.h"
#include "daemon/sched/trace.h"
#include "daemon/sched/verify.h"

#include <math.h>
#include <stdlib.h>

/* Of one client's jobs in a lane, only this many are offered to a worker at a time, besides
 * those that have begun. */
enum { JOBS_IN_VIEW = 16 };

/* With both lanes busy, the side lane gets this many times the main lane's service, in bursts of
 * at most this long. */
static const double side_weight = 3;
static const double side_burst_seconds = 0.02;
/* How often workers with nothing to do compare themselves with the busy ones again. */
static const double review_seconds = 2e-3;

static bool next_of_job(struct turn *turn, struct sched_job *job, enum queue queue, struct op *op) {
    if (!turn->worker->spec.is_pool)
        return device_steps_next(turn, job, queue, op);
    if (job->verification && job->result == JOB_RUNNING && verification_next(job, op))
        return true;
    return pool_steps_next(turn, job, op);
}

static bool next_of_client(struct turn *turn, struct sched_client *client, enum lane lane,
                           enum queue queue, struct op *op) {
    size_t seen = 0;
    const struct order *view = &client->runnable[lane];
    for (struct sched_job *job = order_after(view, 0); job; job = order_after(view, job->serial)) {
        const bool found = next_of_job(turn, job, queue, op);
        job_file(job);
        if (found) {
            op->job = job;
            return true;
        }
        seen += !job_waits_at_gate(job) && !job->stuck;
        if (seen == JOBS_IN_VIEW)
            view = &client->claimed[lane];
    }
    return false;
}

static bool next_of_lane(struct turn *turn, enum lane lane, enum queue queue, struct op *op) {
    struct worker *worker = turn->worker;
    if (!worker->spec.is_pool && queue != QUEUE_UPLOAD && !worker->run_count[lane])
        return false;
    const struct share *user = NULL, *client = NULL;
    TAILQ_FOREACH (user, &worker->sched->user_shares.order, link)
        TAILQ_FOREACH (client, &((struct user *)user->owner)->clients.order, link)
            if (next_of_client(turn, client->owner, lane, queue, op))
                return true;
    return false;
}

/* A small side job has the device to itself: behind the main lane's steps in each of its stages,
 * it would wait three times over. */
static bool side_has_device(const struct worker *worker) {
    const struct run *run = NULL;
    if (!worker->spec.is_pool && worker->run_count[LANE_SIDE] && !worker->side_starved)
        LIST_FOREACH (run, &worker->runs, worker_link)
            if (run->job->lane == LANE_SIDE && run->job->small)
                return true;
    return false;
}

static bool next_op(struct worker *worker, enum queue queue, struct op *op) {
    struct turn turn = {.worker = worker};
    const bool side_first = worker->side_credit > 0;
    if (side_first) {
        if (next_of_lane(&turn, LANE_SIDE, queue, op))
            return true;
        if (queue == QUEUE_UPLOAD)
            worker->side_starved = turn.no_claims;
        if (side_has_device(worker))
            return false;
    }
    return (queue == QUEUE_DOWNLOAD && residents_next_store(worker, op)) ||
           next_of_lane(&turn, LANE_MAIN, queue, op) ||
           (!side_first && next_of_lane(&turn, LANE_SIDE, queue, op));
}

static double seconds_at(const struct op *op, struct rates rates) {
    return fmax(cost_seconds(op->cost, rates), rates.latency / 2);
}

/* Arithmetic counts at the node's best rate, or a client that is given a slow worker would pay for
 * that worker's time by waiting for the fast ones. */
static double service_of(const struct sched *sched, const struct op *op, struct rates rates) {
    for (size_t i = 0; op->cost.flops > 0 && i < sched->worker_count; i++)
        rates.flops = fmax(rates.flops, estimate_rates(sched->workers[i]).flops);
    return seconds_at(op, rates);
}

static void charge(struct worker *worker, const struct op *op) {
    const struct rates rates = estimate_rates(worker);
    const double seconds = seconds_at(op, rates);
    const bool side = op->job && op->job->lane == LANE_SIDE;
    if (!side)
        worker->side_credit = fmin(worker->side_credit + side_weight * seconds, side_burst_seconds);
    else if (worker->side_credit > 0)
        worker->side_credit -= seconds;
    if (!op->job)
        return;
    struct user *user = op->job->client->user;
    const double service = service_of(worker->sched, op, rates);
    share_charge(&user->clients, &op->job->client->share, service);
    share_charge(&worker->sched->user_shares, &user->share, service);
}

static void launch(struct worker *worker, struct op *op) {
    if (worker->in_flight_count++ == 0)
        worker->heard_at = worker->sched->now;
    TAILQ_INSERT_TAIL(&worker->in_flight, op, link);
    if (op->claim)
        op->claim->in_flight++;
    charge(worker, op);
    if (worker->spec.is_pool && worker->in_flight_count < worker->width)
        worker_wake(worker);
}

struct step *worker_next(struct worker *worker, enum queue queue) {
    /* Allocated first, because finding a step commits to it. */
    struct op *op = calloc(1, sizeof *op);
    sched_lock(worker->sched);
    const bool full = worker->spec.is_pool && worker->in_flight_count >= worker->width;
    const bool found = op && worker->mode != DEVICE_FAILED && !full && next_op(worker, queue, op);
    if (found)
        launch(worker, op);
    else if (!op)
        worker_wake(worker);
    sched_unlock(worker->sched);
    if (!found)
        free(op);
    return found ? &op->step : NULL;
}

static void measure(struct worker *worker, const struct op *op) {
    meter_add(&worker->meters[QUEUE_UPLOAD], op->cost.up, op->step.ran);
    meter_add(&worker->meters[QUEUE_COMPUTE], op->cost.flops, op->step.ran);
    meter_add(&worker->meters[QUEUE_DOWNLOAD], op->cost.down, op->step.ran);
    meter_add(&worker->merging, op->cost.down, op->step.merged);
    trace_op(worker, op);
}

static void land(struct worker *worker, const struct op *op) {
    struct claim *claim = op->claim;
    if (op->resident) {
        resident_stored(op->resident);
    } else if (!claim) {
        verification_done(op->job, op);
    } else {
        claim->in_flight--;
        claim_spend(claim, op->cost);
        const bool finished = (worker->spec.is_pool ? pool_steps_done : device_steps_done)(op);
        if (finished && op->job->verification)
            worker_wake(worker->sched->pool);
        if (finished || (claim->abandoned && !claim->in_flight))
            claim_close(claim, finished);
    }
}

/* What an idle worker turned down may look different now that rates and backlogs have changed. */
static void review(struct worker *worker) {
    struct sched *sched = worker->sched;
    const bool idle = !worker->in_flight_count;
    if (TAILQ_EMPTY(&sched->user_shares.order) ||
        (!idle && sched->now < sched->reviewed_at + review_seconds))
        return;
    sched->reviewed_at = sched->now;
    for (size_t i = 0; i < sched->worker_count; i++)
        if (sched->workers[i] != worker && !sched->workers[i]->in_flight_count)
            worker_wake(sched->workers[i]);
}

void worker_done(struct worker *worker, struct step *step) {
    struct op *op = (struct op *)step;
    sched_lock(worker->sched);
    TAILQ_REMOVE(&worker->in_flight, op, link);
    worker->in_flight_count--;
    /* The steps of a device that was given up for hung belong to no job any more. */
    if (worker->mode != DEVICE_FAILED) {
        worker->heard_at = worker->sched->now;
        measure(worker, op);
        land(worker, op);
        review(worker);
    }
    sched_unlock(worker->sched);
    free(op);
}
