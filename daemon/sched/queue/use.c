#include "daemon/sched/queue/use.h"

#include "daemon/sched/queue/job.h"
#include "proto/overlap.h"

#include <stdlib.h>

static bool may_have_turn(const struct use *use) {
    const struct use *ahead = TAILQ_PREV(use, use_list, hold_link);
    return !ahead || (ahead->state == USE_HAS_TURN && !ahead->writes && !use->writes);
}

/* Readers that share a turn follow the same writers. */
static void give_turn(struct use *use) {
    const struct use *ahead = TAILQ_PREV(use, use_list, hold_link);
    use->follows_failure |= ahead && ahead->follows_failure;
    use->state = USE_HAS_TURN;
}

static void line_up(struct use *use) {
    TAILQ_REMOVE(&use->hold->expected, use, hold_link);
    TAILQ_INSERT_TAIL(&use->hold->line, use, hold_link);
    use->follows_failure = use->hold->writer_failed;
    use->hold->writer_failed = false;
    use->state = USE_WAITING;
    if (may_have_turn(use))
        give_turn(use);
    use->job->obstacles += use->state == USE_WAITING;
}

/* A fetch counts as writing, since the held matrix is its `c`. False when out of memory. */
static bool add_use(struct sched_job *job, struct sched_hold *hold) {
    const struct task *task = &job->task;
    struct use *use = malloc(sizeof *use);
    if (!use)
        return false;
    *use =
        (struct use){.job = job,
                     .hold = hold,
                     .reads = rectangles_overlap(task->a, hold->matrix) ||
                              rectangles_overlap(task->b, hold->matrix),
                     .writes = job->fetches == hold || rectangles_overlap(task->c, hold->matrix)};
    LIST_INSERT_HEAD(&job->uses, use, job_link);
    TAILQ_INSERT_TAIL(&hold->expected, use, hold_link);
    hold->client->user->use_count++;
    if (job->serial)
        line_up(use);
    return true;
}

static void destroy(struct use *use) {
    struct sched_hold *hold = use->hold;
    struct use_list *list = use->state == USE_EXPECTED ? &hold->expected : &hold->line;
    if (use->state == USE_WAITING)
        job_clear_obstacle(use->job);
    TAILQ_REMOVE(list, use, hold_link);
    LIST_REMOVE(use, job_link);
    hold->client->user->use_count--;
    free(use);
}

/* The indexes' owners are the `found_node` of a hold or a job. A search collects those in a tree,
 * and so gives each once, oldest first. */
static bool collect(void *node, void *found) {
    tree_set(found, node, true);
    return false;
}

static void *take_oldest(struct tree *found) {
    struct tree_node *node = found->root;
    while (node && node->below)
        node = node->below;
    if (node)
        tree_set(found, node, false);
    return node ? node->owner : NULL;
}

bool uses_find_holds(struct sched_job *job) {
    const struct matrix operands[TASK_OPERANDS] = {job->task.a, job->task.b, job->task.c};
    struct tree found = {0};
    if (job->fetches) /* even an empty one */
        collect(&job->fetches->found_node, &found);
    for (size_t i = 0; i < TASK_OPERANDS; i++)
        matrix_index_find(&job->client->holds, operands[i], collect, &found);
    bool added = true;
    for (struct sched_hold *hold; (hold = take_oldest(&found));)
        added = added && add_use(job, hold);
    if (!added)
        uses_drop_job(job);
    return added;
}

/* Jobs enter the index only when a hold comes after them, so clients without holds pay nothing.
 * Those that are missing are the youngest. False when out of memory. */
static bool index_jobs(struct sched_client *client) {
    struct sched_job *first = NULL;
    for (struct sched_job *job = TAILQ_LAST(&client->jobs, job_list); job && !job->operands;
         job = TAILQ_PREV(job, job_list, client_link))
        first = job;
    for (struct sched_job *job = first; job; job = TAILQ_NEXT(job, client_link)) {
        const struct matrix operands[TASK_OPERANDS] = {job->task.a, job->task.b, job->task.c};
        if (!(job->operands = calloc(TASK_OPERANDS, sizeof *job->operands)))
            return false;
        job->found_node = (struct tree_node){.key = {{job->serial}}, .owner = job};
        for (size_t i = 0; i < TASK_OPERANDS; i++)
            matrix_index_add(&client->operands, &job->operands[i], operands[i], &job->found_node);
    }
    return true;
}

bool uses_add_hold(struct sched_hold *hold) {
    struct sched_client *client = hold->client;
    struct tree found = {0};
    bool added = index_jobs(client) && add_use(hold->release, hold);
    matrix_index_find(&client->operands, hold->matrix, collect, &found);
    for (struct sched_job *job; (job = take_oldest(&found));)
        added = added && add_use(job, hold);
    /* A release that has been submitted was among the jobs. */
    matrix_index_find(&client->holds, hold->matrix, collect, &found);
    for (struct sched_hold *other; (other = take_oldest(&found));)
        added = added && add_use(hold->release, other) &&
                (other->release->serial || add_use(other->release, hold));

    hold->found_node = (struct tree_node){.key = {{hold->serial}}, .owner = hold};
    matrix_index_add(&client->holds, &hold->entry, hold->matrix, &hold->found_node);
    client->hold_count++;
    if (!added) {
        uses_drop_job(hold->release);
        uses_drop_hold(hold);
    }
    return added;
}

void uses_line_up(struct sched_job *job) {
    struct use *use = NULL;
    LIST_FOREACH (use, &job->uses, job_link)
        line_up(use);
}

static void pass_turn(struct use *use) {
    for (; use && use->state == USE_WAITING && may_have_turn(use);
         use = TAILQ_NEXT(use, hold_link)) {
        give_turn(use);
        job_clear_obstacle(use->job);
    }
}

/* A failure travels down the line until a fetch of this hold has reported it. */
static bool passes_failure_on(const struct use *use) {
    const struct sched_job *job = use->job;
    if (use->state == USE_EXPECTED || job->fetches == use->hold)
        return false;
    return use->follows_failure || (use->writes && !job->fetches && job->result != JOB_DONE);
}

void uses_drop_job(struct sched_job *job) {
    for (struct use *use = LIST_FIRST(&job->uses), *next; use; use = next) {
        next = LIST_NEXT(use, job_link);
        struct use *behind = TAILQ_NEXT(use, hold_link);
        *(behind ? &behind->follows_failure : &use->hold->writer_failed) |= passes_failure_on(use);
        destroy(use);
        pass_turn(behind);
    }
    for (size_t i = 0; job->operands && i < TASK_OPERANDS; i++)
        matrix_index_remove(&job->client->operands, &job->operands[i]);
    free(job->operands);
    job->operands = NULL;
}

static void destroy_all(struct use_list *list) {
    for (struct use *use = TAILQ_FIRST(list), *next; use; use = next) {
        next = TAILQ_NEXT(use, hold_link);
        destroy(use);
    }
}

void uses_drop_hold(struct sched_hold *hold) {
    destroy_all(&hold->line);
    destroy_all(&hold->expected);
    matrix_index_remove(&hold->client->holds, &hold->entry);
    hold->client->hold_count--;
}
