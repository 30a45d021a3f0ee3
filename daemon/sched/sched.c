/* The scheduler's lock, its clients, and what they ask of it. */
#include "daemon/sched/job.h"
#include "daemon/sched/offer.h"
#include "daemon/sched/trace.h"
#include "daemon/sched/use.h"

#include <stdlib.h>

/* About as long as it takes to hand a step to a thread and hear back. */
static const double run_now_flops_max = 6e5;
enum { RUN_NOW_BYTES_MAX = 128 << 10 };

void sched_lock(struct sched *sched) {
    pthread_mutex_lock(&sched->lock);
    sched->now = sched->settings.clock();
}

void sched_unlock(struct sched *sched) {
    while (!TAILQ_EMPTY(&sched->stirred)) {
        struct sched_job *job = TAILQ_FIRST(&sched->stirred);
        TAILQ_REMOVE(&sched->stirred, job, stirred_link);
        job->stirred = false;
        if (job->state != JOB_ENDED)
            job_advance(job);
    }
    pthread_mutex_unlock(&sched->lock);
}

void sched_stir(struct sched_job *job) {
    if (job->stirred)
        return;
    job->stirred = true;
    TAILQ_INSERT_TAIL(&job->client->sched->stirred, job, stirred_link);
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
        LIST_INSERT_HEAD(&client->user->members, client, link);
    sched_unlock(sched);
    if (client->user)
        return client;
    free(client);
    return NULL;
}

void sched_client_close(struct sched_client *client) {
    sched_lock(client->sched);
    LIST_REMOVE(client, link);
    if (LIST_EMPTY(&client->user->members)) {
        LIST_REMOVE(client->user, link);
        free(client->user);
    }
    sched_unlock(client->sched);
    free(client->holds.at);
    free(client);
}

static bool is_for_now(const struct sched_job *job) {
    const struct task *task = &job->task;
    const struct job_options *options = &job->options;
    const struct worker_spec *pool = &job->client->sched->pool->spec;
    const size_t bytes = matrix_bytes(task->a) + matrix_bytes(task->b) + matrix_bytes(task->c);
    return pool->run_now && pool->threads && task->kind != TASK_SCALE &&
           task_flops(task) <= run_now_flops_max && bytes <= RUN_NOW_BYTES_MAX && !options->gated &&
           !options->verify && !options->only_devices && !options->after_count &&
           job->result == JOB_RUNNING && !job->client->holds.count;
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

/* Frees the job, and returns NULL, when out of memory. */
static struct sched_job *admit(struct sched_job *job, struct sched_job *const *after) {
    struct sched *sched = job->client->sched;
    sched_lock(sched);
    const bool admitted = uses_find_holds(job);
    if (admitted) {
        job_enlist(job, after);
        booking_redeem(&job->client->booking, task_flops(&job->task));
        if (is_for_now(job))
            run_now(job);
        else
            sched_stir(job);
    }
    sched_unlock(sched);
    if (admitted)
        return job;
    free(job);
    return NULL;
}

struct sched_job *sched_submit(struct sched_client *client, const struct task *task,
                               const struct job_options *options) {
    struct sched_job *job = calloc(1, sizeof *job + options->after_count * sizeof *job->after);
    if (!job)
        return NULL;
    job->client = client;
    job->task = *task;
    job->options = *options;
    job->options.progress |= options->lookahead > 0;
    job->ready = options->gated ? 0 : task->c.cols;
    job->after = (struct dependency *)(job + 1);
    return admit(job, options->after);
}

size_t sched_job_bytes(const struct task *task, const struct job_options *options) {
    return options->verify ? 2 * (task->a.cols + task->c.cols) * sizeof(double) : 0;
}

void sched_job_ready(struct sched_job *job, size_t columns) {
    struct sched *sched = job->client->sched;
    sched_lock(sched);
    job->ready = size_max(job->ready, size_min(columns, job->task.c.cols));
    if (job->state == JOB_ACTIVE) {
        job_file(job);
        sched_wake_all(sched);
    }
    sched_unlock(sched);
}

static void cancel(struct sched_job *job) {
    if (job->result == JOB_RUNNING && !job->fetches)
        job_stop(job, JOB_CANCELLED);
}

void sched_job_cancel(struct sched_job *job) {
    struct sched *sched = job->client->sched;
    sched_lock(sched);
    cancel(job);
    sched_unlock(sched);
}

void sched_client_cancel(struct sched_client *client) {
    sched_lock(client->sched);
    struct sched_job *job = NULL;
    TAILQ_FOREACH (job, &client->jobs, client_link)
        cancel(job);
    client->booking = (struct booking){0};
    sched_unlock(client->sched);
}

bool sched_client_is_crowded(struct sched_client *client) {
    sched_lock(client->sched);
    const bool crowded = client->user->use_count >= OVERLAPS_MAX;
    sched_unlock(client->sched);
    return crowded;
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
        for (size_t i = 0; i < sched->worker_count; i++)
            if (job->last_band[i] && !sched->workers[i]->spec.is_pool)
                news->devices |= UINT64_C(1) << sched->workers[i]->device;
    }
    sched_unlock(sched);
    return job != NULL;
}

static struct sched_job *fetch_create(struct sched_hold *hold) {
    struct sched_job *job = calloc(1, sizeof *job);
    if (!job)
        return NULL;
    job->client = hold->client;
    job->task = (struct task){.kind = TASK_SCALE, .beta = 1, .c = hold->matrix};
    job->fetches = hold;
    return job;
}

static bool hold_join(struct sched_hold *hold) {
    struct sched_client *client = hold->client;
    sched_lock(client->sched);
    const bool joined = uses_add_hold(hold);
    hold->serial = hold->contents = ++client->sched->serial;
    sched_unlock(client->sched);
    return joined;
}

struct sched_hold *sched_hold(struct sched_client *client, struct matrix matrix) {
    struct sched_hold *hold = malloc(sizeof *hold);
    if (!hold)
        return NULL;
    *hold = (struct sched_hold){.client = client, .matrix = matrix};
    TAILQ_INIT(&hold->line);
    TAILQ_INIT(&hold->expected);
    hold->release = fetch_create(hold);
    if (hold->release && hold_join(hold))
        return hold;
    free(hold->release);
    free(hold);
    return NULL;
}

struct sched_job *sched_fetch(struct sched_hold *hold, enum fetch how, void *owner) {
    struct sched *sched = hold->client->sched;
    struct sched_job *job = how == FETCH_KEEP ? fetch_create(hold) : hold->release;
    if (!job)
        return NULL;
    job->options.owner = owner;
    job->fetch = how;
    if (how == FETCH_KEEP)
        return admit(job, NULL);
    sched_lock(sched);
    job_enlist(job, NULL);
    sched_stir(job);
    sched_unlock(sched);
    return job;
}

struct client_report sched_client_report(struct sched_client *client) {
    sched_lock(client->sched);
    struct client_report report = client->report;
    report.jobs_running = client->share.jobs;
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
