#include "daemon/sched/use.h"

#include "daemon/sched/job.h"
#include "proto/overlap.h"

#include <stdlib.h>

static bool may_have_turn(const struct use *use) {
    const struct use *ahead = TAILQ_PREV(use, use_list, hold_link);
    return !ahead || (ahead->state == USE_HAS_TURN && !ahead->writes && !use->writes);
}

/* Readers that share a turn follow the same writers. */
static void give_turn(struct use *use) {
    const struct use *ahead = TAILQ_PREV(use, use_list, hold_link);
    use->spoilt |= ahead && ahead->spoilt;
    use->state = USE_HAS_TURN;
}

static void line_up(struct use *use) {
    TAILQ_REMOVE(&use->hold->expected, use, hold_link);
    TAILQ_INSERT_TAIL(&use->hold->line, use, hold_link);
    use->spoilt = use->hold->spoilt;
    use->hold->spoilt = false;
    use->state = USE_WAITING;
    if (may_have_turn(use))
        give_turn(use);
    use->job->obstacles += use->state == USE_WAITING;
}

/* A fetch counts as writing, since the held matrix is its `c`. False when out of memory. */
static bool add_if_touched(struct sched_job *job, struct sched_hold *hold) {
    const struct task *task = &job->task;
    const bool reads =
        rectangles_overlap(task->a, hold->matrix) || rectangles_overlap(task->b, hold->matrix);
    const bool writes = job->fetches == hold || rectangles_overlap(task->c, hold->matrix);
    if (!reads && !writes)
        return true;
    struct use *use = malloc(sizeof *use);
    if (!use)
        return false;
    *use = (struct use){.job = job, .hold = hold, .reads = reads, .writes = writes};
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

static struct span span_of(struct matrix matrix) {
    const uintptr_t begin = (uintptr_t)matrix.data;
    return (struct span){begin, begin + matrix_span(matrix)};
}

static bool spans_meet(struct span a, struct span b) {
    return a.begin < b.end && b.begin < a.end;
}

bool uses_find_holds(struct sched_job *job) {
    const struct holds *holds = &job->client->holds;
    if (!holds->count)
        return true;
    const struct span a = span_of(job->task.a), b = span_of(job->task.b), c = span_of(job->task.c);
    for (const struct held *held = holds->at; held < holds->at + holds->count; held++) {
        const bool near = held->hold == job->fetches || spans_meet(held->span, a) ||
                          spans_meet(held->span, b) || spans_meet(held->span, c);
        if (near && !add_if_touched(job, held->hold)) {
            uses_drop_job(job);
            return false;
        }
    }
    return true;
}

static bool holds_append(struct holds *holds, struct held held) {
    if (holds->count == holds->capacity) {
        const size_t capacity = 2 * holds->capacity + 8;
        struct held *at = reallocarray(holds->at, capacity, sizeof *at);
        if (!at)
            return false;
        holds->at = at;
        holds->capacity = capacity;
    }
    held.hold->place = holds->count;
    holds->at[holds->count++] = held;
    return true;
}

bool uses_add_hold(struct sched_hold *hold) {
    struct holds *holds = &hold->client->holds;
    const struct span span = span_of(hold->matrix);
    if (!holds_append(holds, (struct held){span, hold}))
        return false;
    bool found = add_if_touched(hold->release, hold);
    for (struct sched_job *job = TAILQ_FIRST(&hold->client->jobs); job && found;
         job = TAILQ_NEXT(job, client_link))
        found = add_if_touched(job, hold);
    for (size_t i = 0; i < hold->place && found; i++) {
        struct sched_hold *other = holds->at[i].hold;
        if (spans_meet(holds->at[i].span, span))
            found = add_if_touched(hold->release, other) &&
                    (other->release->serial || add_if_touched(other->release, hold));
    }
    if (!found) {
        uses_drop_job(hold->release);
        uses_drop_hold(hold);
    }
    return found;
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
static bool spoils(const struct use *use) {
    const struct sched_job *job = use->job;
    if (use->state == USE_EXPECTED || job->fetches == use->hold)
        return false;
    return use->spoilt || (use->writes && !job->fetches && job->result != JOB_DONE);
}

void uses_drop_job(struct sched_job *job) {
    for (struct use *use = LIST_FIRST(&job->uses), *next; use; use = next) {
        next = LIST_NEXT(use, job_link);
        struct use *behind = TAILQ_NEXT(use, hold_link);
        *(behind ? &behind->spoilt : &use->hold->spoilt) |= spoils(use);
        destroy(use);
        pass_turn(behind);
    }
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
    struct holds *holds = &hold->client->holds;
    holds->at[hold->place] = holds->at[--holds->count];
    holds->at[hold->place].hold->place = hold->place;
}
