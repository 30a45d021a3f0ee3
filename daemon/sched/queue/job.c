#include "daemon/sched/queue/job.h"

#include "daemon/sched/queue/verify.h"

void job_mark_due(struct sched_job *job) {
    if (!job->due)
        TAILQ_INSERT_TAIL(&job->client->sched->due, job, due_link);
    job->due = true;
}

void job_clear_obstacle(struct sched_job *job) {
    if (--job->obstacles == 0)
        job_mark_due(job);
}

void job_stop(struct sched_job *job, enum job_result result) {
    if (job->result == JOB_RUNNING || job->result == JOB_CANCELLED)
        job->result = result;
    job_mark_due(job);
}

void job_announce(struct sched_job *job) {
    struct sched *sched = job->client->sched;
    if (job->in_news)
        return;
    job->in_news = true;
    TAILQ_INSERT_TAIL(&sched->news, job, news_link);
    sched->settings.notify(sched->settings.context);
}

void job_follow(struct sched_job *job, struct sched_job *const *after) {
    if (job->options.follows_failure)
        job->result = JOB_DEPENDENCY_FAILED;
    for (size_t i = 0; i < job->options.after_count; i++) {
        if (after[i]->state != JOB_ENDED) {
            job->after[i] = (struct dependency){.follower = job, .earlier = after[i]};
            TAILQ_INSERT_TAIL(&after[i]->followers, &job->after[i], link);
            job->obstacles++;
        } else if (after[i]->result != JOB_DONE) {
            job->result = JOB_DEPENDENCY_FAILED;
        }
    }
}

static void dependency_end(struct dependency *dependency) {
    TAILQ_REMOVE(&dependency->earlier->followers, dependency, link);
    dependency->earlier = NULL;
    job_clear_obstacle(dependency->follower);
}

void job_end_dependencies(struct sched_job *job) {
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
    return job->ready < job->task.c.cols && job->ready == place_job_state(job->placed).handed_out;
}

void job_update_visibility(struct sched_job *job) {
    struct sched_client *client = job->client;
    const bool active = job->state == JOB_ACTIVE;
    const bool claimed = active && place_job_state(job->placed).has_claims;
    const bool checks_due = job->verification && verification_is_due(job->verification, job->ready);
    const bool runnable =
        claimed || (active && !job->stuck && (checks_due || !job_waits_at_gate(job)));
    tree_set(&client->claimed[job->lane], &job->claimed_node, claimed);
    if (runnable == job->runnable_node.member)
        return;
    tree_set(&client->runnable[job->lane], &job->runnable_node, runnable);
    share_count_runnable(&client->share, job->lane, runnable);
    share_count_runnable(&client->user->share, job->lane, runnable);
}
