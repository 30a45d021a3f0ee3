#include "daemon/sched/job.h"

#include "daemon/sched/board.h"
#include "daemon/sched/claim.h"
#include "daemon/sched/estimate.h"
#include "daemon/sched/hold.h"
#include "daemon/sched/memory.h"
#include "daemon/sched/merge.h"
#include "daemon/sched/use.h"
#include "daemon/sched/verify.h"

#include <stdlib.h>

/* The side lane takes up to about 1024^3 by itself. */
static const double side_flops_max = 2.5e9;
enum { SIDE_BYTES_MAX = 32 << 20 };
/* Below this, a second worker would save less than it costs to involve. */
static const double small_seconds = 4e-3;

static void announce(struct sched_job *job) {
    struct sched *sched = job->client->sched;
    if (job->in_news)
        return;
    job->in_news = true;
    TAILQ_INSERT_TAIL(&sched->news, job, news_link);
    sched->settings.notify(sched->settings.context);
}

void job_stop(struct sched_job *job, enum job_result result) {
    if (job->result == JOB_RUNNING || job->result == JOB_CANCELLED)
        job->result = result;
    sched_stir(job);
}

static void follow(struct sched_job *job, struct dependency *dependency,
                   struct sched_job *earlier) {
    if (earlier->state != JOB_ENDED) {
        dependency->follower = job;
        dependency->earlier = earlier;
        TAILQ_INSERT_TAIL(&earlier->followers, dependency, link);
        job->obstacles++;
    } else if (earlier->result != JOB_DONE) {
        job->result = JOB_DEPENDENCY_FAILED;
    }
}

void job_enlist(struct sched_job *job, struct sched_job *const *after) {
    struct sched_client *client = job->client;
    job->serial = ++client->sched->serial;
    job->runnable_node = job->claimed_node = (struct order_node){.key = job->serial, .owner = job};
    TAILQ_INIT(&job->followers);
    TAILQ_INSERT_TAIL(&client->jobs, job, client_link);
    client->report.jobs_waiting += !job->fetches;
    if (job->options.follows_failure)
        job->result = JOB_DEPENDENCY_FAILED;
    for (size_t i = 0; i < job->options.after_count; i++)
        follow(job, &job->after[i], after[i]);
    uses_line_up(job);
}

void job_clear_obstacle(struct sched_job *job) {
    if (--job->obstacles == 0)
        sched_stir(job);
}

static void dependency_end(struct dependency *dependency) {
    TAILQ_REMOVE(&dependency->earlier->followers, dependency, link);
    dependency->earlier = NULL;
    job_clear_obstacle(dependency->follower);
}

static void end_dependencies(struct sched_job *job) {
    for (size_t i = 0; i < job->options.after_count; i++)
        if (job->after[i].earlier)
            dependency_end(&job->after[i]);
    for (struct dependency *dependency; (dependency = TAILQ_FIRST(&job->followers));) {
        if (job->result != JOB_DONE && dependency->follower->result == JOB_RUNNING)
            job_stop(dependency->follower, JOB_DEPENDENCY_FAILED);
        dependency_end(dependency);
    }
}

bool job_waits_at_gate(const struct sched_job *job) {
    return job->ready < job->task.c.cols && job->ready == cuts_end(&job->plan.columns) &&
           !job->board.free;
}

void job_file(struct sched_job *job) {
    const bool claimed = !LIST_EMPTY(&job->runs);
    const bool checks_due = job->verification && job->verification->after.issued < job->ready;
    const bool runnable =
        job->state == JOB_ACTIVE && (claimed || checks_due || !job_waits_at_gate(job));
    order_set(&job->client->runnable[job->lane], &job->runnable_node, runnable);
    order_set(&job->client->claimed[job->lane], &job->claimed_node, claimed);
}

static void deactivate(struct sched_job *job) {
    struct sched_client *client = job->client;
    struct sched *sched = client->sched;
    for (size_t i = 0; i < sched->worker_count; i++)
        if (job->last_band[i])
            panels_drop(sched->workers[i], job->serial);
    share_leave(&client->user->clients, &client->share);
    share_leave(&sched->user_shares, &client->user->share);
    /* Workers look only at a client's first few jobs. */
    if (client->share.jobs)
        sched_wake_all(sched);
}

static void job_end(struct sched_job *job) {
    struct sched_client *client = job->client;
    if (job->state == JOB_ACTIVE)
        deactivate(job);
    else
        client->report.jobs_waiting -= !job->fetches;
    job->state = JOB_ENDED;
    job_file(job);
    if (job->result == JOB_DONE)
        job->done = job->task.c.cols;
    job->touched = size_max(job->board.touched, job->done);
    holds_detach(job);
    end_dependencies(job);
    TAILQ_REMOVE(&client->jobs, job, client_link);
    plan_free(&job->plan);
    board_free(&job->board);
    free(job->verification);
    job->verification = NULL;
    if (!job->fetches) {
        client->report.jobs_completed += job->result == JOB_DONE;
        client->report.jobs_failed += job->result != JOB_DONE;
        client->report.flops += job->result == JOB_DONE ? task_flops(&job->task) : 0;
    }
    announce(job);
}

void job_end_computed(struct sched_job *job) {
    job->result = JOB_DONE;
    job_end(job);
}

static enum lane choose_lane(const struct sched_job *job) {
    const struct task *task = &job->task;
    if (job->options.lane != LANE_BY_SIZE)
        return job->options.lane;
    const size_t bytes = matrix_bytes(task->a) + matrix_bytes(task->b) + matrix_bytes(task->c);
    return !job->output && task_flops(task) <= side_flops_max && bytes <= SIDE_BYTES_MAX
               ? LANE_SIDE
               : LANE_MAIN;
}

static bool job_plan(struct sched_job *job) {
    const struct sched *sched = job->client->sched;
    struct plan_request request = {
        .tile = sched->settings.tile,
        .lookahead = job->options.lookahead,
        .cut_anywhere = job->options.gated || job->options.progress || job->options.verify,
        .input_held = job->a_owner != job->serial || job->b_owner != job->serial,
        .output_held = job->output != NULL,
        .host_merges = merge_is_possible(job),
    };
    request.devices = estimate_typical_device(sched, job->lane, &request.device);
    if (job->small)
        request.devices = 1;
    if (job->options.max_devices)
        request.devices = size_min(request.devices, job->options.max_devices);
    if (job->output && job->output->resident_count)
        request.grid = job->output->grid;
    if (!plan_make(&job->plan, &job->task, &request))
        return false;
    if (job->options.verify && job->task.kind != TASK_SCALE) {
        job->verification = verification_create(&job->task, job->options.seed);
        return job->verification != NULL;
    }
    return !job->output || (plan_cut_columns(&job->plan, job->ready) &&
                            board_grow(&job->board, &job->plan) && holds_attach_blocks(job));
}

void job_open_columns(struct sched_job *job) {
    const size_t open = job->verification ? job->verification->before.finished : job->ready;
    if (job->board.free || open <= cuts_end(&job->plan.columns))
        return;
    if (!plan_cut_columns(&job->plan, open) || !board_grow(&job->board, &job->plan))
        job_stop(job, JOB_NO_MEMORY);
}

static void job_activate(struct sched_job *job) {
    struct sched_client *client = job->client;
    struct sched *sched = client->sched;
    holds_attach(job);
    job->lane = choose_lane(job);
    job->small = estimate_task_alone(sched, &job->task, job->lane) < small_seconds;
    if (!job_plan(job)) {
        job->result = JOB_NO_MEMORY;
        return;
    }
    job->state = JOB_ACTIVE;
    client->report.jobs_waiting--;
    share_enter(&sched->user_shares, &client->user->share);
    share_enter(&client->user->clients, &client->share);
    sched_wake_all(sched);
}

static bool is_empty(const struct sched_job *job) {
    const struct task *task = &job->task;
    return job->fetches || !task->c.rows || !task->c.cols ||
           (task->kind == TASK_SCALE && task->beta == 1 && !job->options.gated);
}

static void advance_waiting(struct sched_job *job) {
    if (job->obstacles || holds_are_stuck(job))
        return;
    const enum holds_state holds = holds_prepare(job);
    if (holds == HOLDS_LOST)
        job->result = JOB_DEVICE_FAILED;
    else if (holds == HOLDS_SPOILT)
        job->result = JOB_DEPENDENCY_FAILED;
    else if (holds == HOLDS_READY && is_empty(job))
        job->result = JOB_DONE;
    else if (holds == HOLDS_READY)
        job_activate(job);
}

static void advance_active(struct sched_job *job) {
    const size_t done = job->verification ? job->verification->after.finished
                                          : board_columns_done(&job->board, &job->plan);
    if (done > job->done && job->options.progress)
        announce(job);
    job->done = done;
    /* A cancel that comes too late changes nothing. */
    if (done == job->task.c.cols && (job->result == JOB_RUNNING || job->result == JOB_CANCELLED)) {
        job->result = JOB_DONE;
        job->verdict = job->verification ? VERDICT_PASSED : VERDICT_UNCHECKED;
    }
    if (job->result != JOB_RUNNING)
        claims_abandon_all(job);
}

static bool has_wound_down(const struct sched_job *job) {
    return job->result != JOB_RUNNING && LIST_EMPTY(&job->runs) && !job->stuck &&
           !(job->verification && verification_busy(job->verification));
}

void job_advance(struct sched_job *job) {
    if (job->state == JOB_WAITING && job->result == JOB_RUNNING)
        advance_waiting(job);
    if (job->state == JOB_ACTIVE)
        advance_active(job);
    if (has_wound_down(job))
        job_end(job);
    else
        job_file(job);
}
