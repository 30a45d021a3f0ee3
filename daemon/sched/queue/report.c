/* What the scheduler tells the server: news of jobs, and the state of workers and clients. */
#include "daemon/sched/queue/private.h"

#include <stdio.h>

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
                                  .devices = job->devices,
                                  .keep_mapped = job->keep_mapped};
    }
    sched_unlock(sched);
    return job != NULL;
}

static struct worker_report report_of(const struct worker *worker) {
    struct worker_report report = place_worker_report(worker->placed);
    report.mode = worker->asked_mode;
    report.tiles = worker->tiles;
    report.flops = worker->work.flops;
    report.bytes_up = worker->work.up;
    report.bytes_down = worker->work.down;
    report.bytes_merged = worker->bytes_merged;
    report.busy_seconds = worker->busy_seconds / (double)size_max(worker->spec.threads, 1);
    if (worker->shedding)
        report.memory_budget = 0;
    (void)snprintf(report.fault, sizeof report.fault, "%s", worker->fault);
    return report;
}

struct worker_report sched_device_report(struct sched *sched, size_t device) {
    sched_lock(sched);
    const struct worker_report report = device < sched->device_count
                                            ? report_of(sched->devices[device])
                                            : (struct worker_report){0};
    sched_unlock(sched);
    return report;
}

struct worker_report sched_cpu_report(struct sched *sched) {
    sched_lock(sched);
    const struct worker_report report = report_of(sched->pool);
    sched_unlock(sched);
    return report;
}

struct client_report sched_client_report(struct sched_client *client) {
    sched_lock(client->sched);
    const struct client_report report = {client->jobs_waiting, client->share.running};
    sched_unlock(client->sched);
    return report;
}

size_t sched_stuck_jobs(struct sched *sched) {
    sched_lock(sched);
    const size_t stuck = sched->stuck;
    sched_unlock(sched);
    return stuck;
}
