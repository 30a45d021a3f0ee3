/* The scheduler's lock, its clients, and what they ask of it. */
#include "daemon/sched/estimate.h"
#include "daemon/sched/job.h"
#include "daemon/sched/trace.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* About as long as it takes to hand a step to a thread and hear back. */
static const double run_now_flops_max = 6e5;
enum { RUN_NOW_BYTES_MAX = 128 << 10 };

void sched_lock(struct sched *sched) {
    pthread_mutex_lock(&sched->lock);
    sched->now = sched->settings.clock();
}

void sched_unlock(struct sched *sched) {
    while (!TAILQ_EMPTY(&sched->stirred)) {
        struct sched_client *client = TAILQ_FIRST(&sched->stirred);
        TAILQ_REMOVE(&sched->stirred, client, stirred_link);
        client->stirred = false;
        jobs_advance(client);
    }
    pthread_mutex_unlock(&sched->lock);
}

void sched_stir(struct sched_client *client) {
    if (client->stirred)
        return;
    client->stirred = true;
    TAILQ_INSERT_TAIL(&client->sched->stirred, client, stirred_link);
}

void sched_wake_all(struct sched *sched) {
    for (size_t i = 0; i < sched->worker_count; i++)
        worker_wake(sched->workers[i]);
}

struct sched *sched_create(const struct sched_settings *settings) {
    struct sched *sched = calloc(1, sizeof *sched);
    if (!sched)
        return NULL;
    pthread_mutex_init(&sched->lock, NULL);
    sched->settings = *settings;
    share_group_init(&sched->user_shares);
    TAILQ_INIT(&sched->stirred);
    TAILQ_INIT(&sched->news);
    return sched;
}

void sched_destroy(struct sched *sched) {
    for (size_t i = 0; i < sched->worker_count; i++) {
        struct buffer retired;
        while (worker_retire(sched->workers[i], &retired)) {
        }
        free(sched->workers[i]);
    }
    pthread_mutex_destroy(&sched->lock);
    free(sched);
}

static struct user *user_find_or_add(struct sched *sched, uint32_t id) {
    struct user *user = NULL;
    LIST_FOREACH (user, &sched->users, link)
        if (user->id == id)
            return user;
    user = malloc(sizeof *user);
    if (!user)
        return NULL;
    *user = (struct user){.id = id, .share.owner = user};
    share_group_init(&user->clients);
    LIST_INSERT_HEAD(&sched->users, user, link);
    return user;
}

struct sched_client *sched_client_open(struct sched *sched, uint32_t user) {
    struct sched_client *client = malloc(sizeof *client);
    if (!client)
        return NULL;
    *client = (struct sched_client){.sched = sched, .share.owner = client};
    TAILQ_INIT(&client->jobs);
    sched_lock(sched);
    client->user = user_find_or_add(sched, user);
    if (client->user)
        client->user->client_count++;
    sched_unlock(sched);
    if (client->user)
        return client;
    free(client);
    return NULL;
}

void sched_client_close(struct sched_client *client) {
    sched_lock(client->sched);
    if (--client->user->client_count == 0) {
        LIST_REMOVE(client->user, link);
        free(client->user);
    }
    sched_unlock(client->sched);
    free(client);
}

static void enlist(struct sched_client *client, struct sched_job *job) {
    job->client = client;
    job->serial = ++client->sched->serial;
    TAILQ_INSERT_TAIL(&client->jobs, job, client_link);
    for (size_t i = 0; i < job->options.after_count; i++) {
        if (job->after[i]->state != JOB_ENDED)
            continue;
        if (job->after[i]->result != JOB_DONE)
            job->result = JOB_DEPENDENCY_FAILED;
        job->after[i] = NULL;
    }
}

static bool is_for_now(const struct sched_job *job) {
    const struct task *task = &job->task;
    const struct job_options *options = &job->options;
    const struct worker_spec *pool = &job->client->sched->pool->spec;
    const size_t bytes = matrix_bytes(task->a) + matrix_bytes(task->b) + matrix_bytes(task->c);
    return pool->run_now && pool->threads && task->kind != TASK_SCALE &&
           task_flops(task) <= run_now_flops_max && bytes <= RUN_NOW_BYTES_MAX && !options->gated &&
           !options->verify && !options->after_count && LIST_EMPTY(&job->client->holds);
}

static void run_now(struct sched_job *job) {
    struct sched *sched = job->client->sched;
    struct op op = {.step = {.kind = STEP_TASK, .task = job->task},
                    .cost.flops = task_flops(&job->task),
                    .job = job};
    op.step.ran.start = sched->now;
    sched->pool->spec.run_now(&op.step);
    op.step.ran.end = sched->settings.clock();
    trace_op(sched->pool, &op);
    sched->pool->tiles++;
    job_end_computed(job);
}

struct sched_job *sched_submit(struct sched_client *client, const struct task *task,
                               const struct job_options *options) {
    const size_t after_bytes = options->after_count * sizeof(struct sched_job *);
    struct sched_job *job = calloc(1, sizeof *job + after_bytes);
    if (!job)
        return NULL;
    job->task = *task;
    job->options = *options;
    job->options.progress |= options->lookahead > 0;
    job->ready = options->gated ? 0 : task->c.cols;
    job->after = (struct sched_job **)(job + 1);
    if (after_bytes)
        memcpy(job->after, options->after, after_bytes);
    sched_lock(client->sched);
    enlist(client, job);
    if (is_for_now(job))
        run_now(job);
    else
        sched_stir(client);
    sched_unlock(client->sched);
    return job;
}

void sched_job_ready(struct sched_job *job, size_t columns) {
    struct sched *sched = job->client->sched;
    sched_lock(sched);
    job->ready = size_max(job->ready, size_min(columns, job->task.c.cols));
    if (job->state == JOB_ACTIVE)
        sched_wake_all(sched);
    sched_unlock(sched);
}

void sched_job_cancel(struct sched_job *job) {
    struct sched *sched = job->client->sched;
    sched_lock(sched);
    if (job->result == JOB_RUNNING && !job->fetches)
        job_stop(job, JOB_CANCELLED);
    sched_unlock(sched);
}

void sched_job_free(struct sched_job *job) {
    free(job);
}

bool sched_collect(struct sched *sched, struct job_news *news) {
    sched_lock(sched);
    struct sched_job *job = TAILQ_FIRST(&sched->news);
    if (job) {
        TAILQ_REMOVE(&sched->news, job, news_link);
        job->in_news = false;
        const bool ended = job->state == JOB_ENDED;
        *news = (struct job_news){.job = job,
                                  .owner = job->options.owner,
                                  .result = ended ? job->result : JOB_RUNNING,
                                  .verdict = job->verdict,
                                  .done = job->done,
                                  .touched = ended ? job->touched : job->task.c.cols,
                                  .keep_mapped = job->keep_mapped};
    }
    sched_unlock(sched);
    return job != NULL;
}

/* With fair shares, each other client delays a job by its own work or the job's, if that is less.
 */
static double delay_by_others(const struct sched_client *asker, double own) {
    double delay = 0;
    const struct share *user = NULL, *share = NULL;
    TAILQ_FOREACH (user, &asker->sched->user_shares.order, link) {
        TAILQ_FOREACH (share, &((struct user *)user->owner)->clients.order, link) {
            const struct sched_client *client = share->owner;
            double theirs = 0;
            for (const struct sched_job *job = TAILQ_FIRST(&client->jobs); job && theirs < own;
                 job = TAILQ_NEXT(job, client_link))
                if (job->state == JOB_ACTIVE)
                    theirs += estimate_task_alone(asker->sched, &job->task, job->lane) *
                              (double)(job->ready - job->done) / (double)job->task.c.cols;
            delay += fmin(theirs, own);
        }
    }
    return delay;
}

bool sched_offer(struct sched_client *client, const struct task *shape, double seconds) {
    struct sched *sched = client->sched;
    struct worker_spec typical;
    sched_lock(sched);
    const double devices = (double)estimate_typical_device(sched, LANE_MAIN, &typical);
    const double own = estimate_task_alone(sched, shape, LANE_MAIN);
    const double booked = fmax(0, sched->booked_until - sched->now);
    const bool taken = own + fmax(booked, delay_by_others(client, own) / devices) <= seconds;
    /* No client can book the node for long by asking about work that it never sends. */
    if (taken)
        sched->booked_until = sched->now + fmin(booked + own / devices, 1);
    sched_unlock(sched);
    return taken;
}

struct sched_hold *sched_hold(struct sched_client *client, struct matrix matrix) {
    struct sched_hold *hold = malloc(sizeof *hold);
    struct sched_job *release = calloc(1, sizeof *release);
    if (!hold || !release) {
        free(hold);
        free(release);
        return NULL;
    }
    *hold = (struct sched_hold){.client = client, .matrix = matrix, .release = release};
    sched_lock(client->sched);
    hold->serial = hold->contents = ++client->sched->serial;
    LIST_INSERT_HEAD(&client->holds, hold, link);
    sched_unlock(client->sched);
    return hold;
}

struct sched_job *sched_fetch(struct sched_hold *hold, enum fetch how, void *owner) {
    struct sched_client *client = hold->client;
    struct sched_job *job = how == FETCH_KEEP ? calloc(1, sizeof *job) : hold->release;
    if (!job)
        return NULL;
    job->task = (struct task){.kind = TASK_SCALE, .beta = 1, .c = hold->matrix};
    job->options.owner = owner;
    job->fetches = hold;
    job->fetch = how;
    sched_lock(client->sched);
    enlist(client, job);
    sched_stir(client);
    sched_unlock(client->sched);
    return job;
}

struct client_report sched_client_report(struct sched_client *client) {
    sched_lock(client->sched);
    struct client_report report = client->report;
    const struct sched_job *job = NULL;
    TAILQ_FOREACH (job, &client->jobs, client_link) {
        report.jobs_running += job->state == JOB_ACTIVE;
        report.jobs_waiting += job->state == JOB_WAITING && !job->fetches;
    }
    sched_unlock(client->sched);
    return report;
}

size_t sched_device_count(struct sched *sched) {
    sched_lock(sched);
    const size_t count = sched->device_count;
    sched_unlock(sched);
    return count;
}

size_t sched_stuck_jobs(struct sched *sched) {
    sched_lock(sched);
    const size_t stuck = sched->stuck;
    sched_unlock(sched);
    return stuck;
}
