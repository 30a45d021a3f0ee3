#include "client/lib/pipeline.h"

#include "client/lib/copy.h"
#include "client/lib/hold.h"
#include "client/lib/job.h"

enum { STEP_JOBS_MAX = 2 }; /* a slab of a solve is a diagonal block, and an update of the rest */

static const double CACHE_BYTES = 32 << 20; /* about what a last-level cache keeps */

/* Belongs to the calling thread. Steps count through the slabs of each panel in turn. */
struct pipeline {
    const struct pipeline_task *task;
    const struct cut *cut;
    double beta, kept; /* of the old output: what the daemon keeps, and what copying out does */
    struct pipeline_result *result;
    struct crew crew;
    struct batch batch;         /* copies that are due, to be made together */
    int64_t submitted, retired; /* steps; those between are in flight */
    int64_t due;                /* the end of the columns that the batch copies out */
    struct request jobs[STEPS_IN_FLIGHT_MAX][STEP_JOBS_MAX];
    uint64_t hold; /* on the operand that stays while the other streams past; or 0 */
    bool borrowed; /* that operand is the caller's own, not a staged copy */
    bool unchecked;
};

/* The pieces of one step, where the caller has them or where the daemon finds them. */
struct step {
    int64_t panel, slab;
    struct span columns, depth;
    struct view a, b, c;
};

static struct span piece(int64_t total, int64_t size, int64_t index) {
    return (struct span){index * size, count_min(size, total - index * size)};
}

static struct step step_at_home(const struct pipeline *pipeline, int64_t index) {
    const struct problem *problem = &pipeline->task->problem;
    const struct cut *cut = pipeline->cut;
    struct step step = {.panel = index / cut->slabs, .slab = index % cut->slabs};
    step.columns = piece(problem->c.cols, cut->width, step.panel);
    /* An upper triangle is solved from its last row up. */
    step.depth =
        piece(problem->a.cols, cut->depth, problem->upper ? cut->slabs - 1 - step.slab : step.slab);
    step.a = view_block(problem->a, span_all(problem->a.rows), step.depth);
    step.b = view_block(problem->b, problem->solve ? span_all(0) : step.depth, step.columns);
    step.c = view_block(problem->c, span_all(problem->c.rows), step.columns);
    return step;
}

/* Moves a view to its slot, if it is staged, and moves `memory` past the ring. */
static struct view in_slot(struct view view, struct ring ring, int64_t turn, double **memory) {
    if (ring.slot_elements == 0)
        return view;
    double *slot = *memory + turn % ring.slots * ring.slot_elements;
    *memory += ring.slots * ring.slot_elements;
    return view_packed(view, slot);
}

static struct step step_staged(const struct pipeline *pipeline, int64_t index) {
    struct step step = step_at_home(pipeline, index);
    double *memory = pipeline->task->memory;
    step.a = in_slot(step.a, pipeline->cut->a, index, &memory);
    step.b = in_slot(step.b, pipeline->cut->b, index, &memory);
    step.c = in_slot(step.c, pipeline->cut->c, step.panel, &memory);
    return step;
}

/* The rows that a solve's slab has yet to reach. */
static struct span unsolved_rows(const struct problem *problem, struct span depth) {
    int64_t end = depth.first + depth.count;
    return problem->upper ? span_all(depth.first) : (struct span){end, problem->a.rows - end};
}

static struct view view_rows(struct view view, struct span rows) {
    return view_block(view, rows, span_all(view.cols));
}

static void make_copies(struct pipeline *pipeline) {
    if (pipeline->batch.count > 0) {
        pthread_mutex_unlock(&pipeline->task->client->lock);
        double start = clock_now();
        batch_run(&pipeline->batch, &pipeline->crew);
        pipeline->result->copy_seconds += clock_now() - start;
        pthread_mutex_lock(&pipeline->task->client->lock);
    }
    pipeline->result->outcome.done = pipeline->due;
}

static void copy_a(struct pipeline *pipeline, const struct step *to, const struct step *from) {
    const struct problem *problem = &pipeline->task->problem;
    if (!problem->solve) {
        batch_add(&pipeline->batch, to->a, from->a, PART_ALL);
        return;
    }
    struct span rest = unsolved_rows(problem, to->depth);
    batch_add(&pipeline->batch, view_rows(to->a, to->depth), view_rows(from->a, to->depth),
              problem->upper ? PART_UPPER : PART_LOWER);
    batch_add(&pipeline->batch, view_rows(to->a, rest), view_rows(from->a, rest), PART_ALL);
}

static void load(struct pipeline *pipeline, int64_t index) {
    const struct cut *cut = pipeline->cut;
    struct step from = step_at_home(pipeline, index), to = step_staged(pipeline, index);
    if (cut->a.slot_elements && (cut->slabs > 1 || index == 0))
        copy_a(pipeline, &to, &from);
    if (cut->b.slot_elements)
        batch_add(&pipeline->batch, to.b, from.b, PART_ALL);
    if (cut->c.slot_elements && to.slab == 0 && pipeline->beta != 0)
        batch_add(&pipeline->batch, to.c, from.c, PART_ALL);
    make_copies(pipeline);
}

/* Once the release has been sent, or there was no hold to be had. */
static void forget_hold(struct pipeline *pipeline) {
    if (pipeline->borrowed)
        jobs_return(pipeline->task->client);
    pipeline->borrowed = false;
    pipeline->hold = 0;
}

/* A hold saves transfers and changes no result, so a refusal is no failure. */
static enum error hold_what_stays(struct pipeline *pipeline, const struct step *step) {
    const struct pipeline_task *task = pipeline->task;
    bool panel_stays = task->cut.slabs > 1;
    bool wanted = panel_stays ? step->slab == 0 && !task->problem.solve
                              : step->panel == 0 && task->cut.panels > 1 && step->a.cols > 0;
    struct view view = panel_stays ? step->c : step->a;
    if (!wanted || holds_touch(task->client, view))
        return ERROR_OK;
    bool staged = (panel_stays ? task->cut.c : task->cut.a).slot_elements > 0;
    if (!staged && !jobs_borrow(task->client))
        return ERROR_OK;
    pipeline->borrowed = !staged;
    enum error error =
        hold_take(task->client, task->connection, view, task->limit, &pipeline->hold);
    if (error)
        forget_hold(pipeline);
    return error == ERROR_TIMEOUT ? error : ERROR_OK;
}

static enum error drop_hold(struct pipeline *pipeline) {
    const struct pipeline_task *task = pipeline->task;
    enum error error =
        pipeline->hold ? hold_drop(task->connection, pipeline->hold, task->limit) : ERROR_OK;
    forget_hold(pipeline);
    return error;
}

static struct request *jobs_of(struct pipeline *pipeline, int64_t index) {
    return pipeline->jobs[index % STEPS_IN_FLIGHT_MAX];
}

static enum error send_job(struct pipeline *pipeline, const struct problem *part,
                           struct request *earlier, struct request *request) {
    const struct pipeline_task *task = pipeline->task;
    struct invocation invocation = problem_invocation(part);
    invocation.options.flags = task->flags;
    invocation.options.max_devices = task->max_devices;
    return job_send(task->client, task->connection, &invocation, earlier, request, task->limit);
}

/* The job that a slab must follow, unless that has been retired. */
static struct request *predecessor(struct pipeline *pipeline, int64_t index) {
    if (index % pipeline->cut->slabs == 0 || index == pipeline->retired)
        return NULL;
    struct request *jobs = jobs_of(pipeline, index - 1);
    return jobs[1].connection ? &jobs[1] : &jobs[0];
}

static enum error submit(struct pipeline *pipeline, int64_t index) {
    struct step step = step_staged(pipeline, index);
    struct request *jobs = jobs_of(pipeline, index), *earlier = predecessor(pipeline, index);
    struct problem part = pipeline->task->problem;
    part.beta = step.slab == 0 ? pipeline->beta : 1;
    enum error error = hold_what_stays(pipeline, &step);
    if (error)
        return error;
    if (!part.solve) {
        part.a = step.a;
        part.b = step.b;
        part.c = step.c;
        return send_job(pipeline, &part, earlier, &jobs[0]);
    }

    /* X1 = inverse(T11) (beta C1), and then C2 = beta C2 - T21 X1. */
    struct span rest = unsolved_rows(&part, step.depth);
    part.a = view_rows(step.a, step.depth);
    part.c = view_rows(step.c, step.depth);
    struct problem update = {.alpha = -1,
                             .beta = part.beta,
                             .a = view_rows(step.a, rest),
                             .b = part.c,
                             .c = view_rows(step.c, rest)};
    error = send_job(pipeline, &part, earlier, &jobs[0]);
    return error || rest.count == 0 ? error : send_job(pipeline, &update, &jobs[0], &jobs[1]);
}

/* Waits for a job, if it was sent, and takes note of what it did. */
static enum error collect(struct pipeline *pipeline, int64_t index, struct request *job) {
    if (!job->connection)
        return ERROR_OK;
    enum error error = request_wait(job, pipeline->task->limit);
    struct dgemmc_outcome *outcome = &pipeline->result->outcome;
    struct span columns = step_at_home(pipeline, index).columns;
    if (job->touched > 0)
        outcome->touched = count_max(outcome->touched, columns.first + columns.count);
    if (job->verdict == DGEMMC_FAILED)
        outcome->verdict = DGEMMC_FAILED;
    pipeline->unchecked |= job->verdict != DGEMMC_PASSED;
    if (job->ended)
        request_finish(job);
    return error;
}

/* Waits for the oldest step. If that finishes a panel, its copy out becomes due. */
static enum error retire(struct pipeline *pipeline) {
    int64_t index = pipeline->retired;
    struct step home = step_at_home(pipeline, index);
    bool finishes = home.slab == pipeline->cut->slabs - 1;
    make_copies(pipeline); /* an earlier panel's, rather than idle */
    enum error error = ERROR_OK;
    for (size_t i = 0; !error && i < STEP_JOBS_MAX; i++)
        error = collect(pipeline, index, &jobs_of(pipeline, index)[i]);
    if (!error && finishes && pipeline->cut->slabs > 1)
        error = drop_hold(pipeline);
    if (error)
        return error;
    pipeline->retired++;
    if (finishes && pipeline->cut->c.slot_elements)
        batch_add_sum(&pipeline->batch, home.c, step_staged(pipeline, index).c, pipeline->kept);
    if (finishes)
        pipeline->due = home.columns.first + home.columns.count;
    return ERROR_OK;
}

/* Frees the slots of the next step. Panels are copied out no sooner than that needs: feeding the
 * daemon comes first, and the copies left at the end hide its last steps. */
static enum error make_room(struct pipeline *pipeline) {
    const struct cut *cut = pipeline->cut;
    int64_t index = pipeline->submitted;
    int64_t panels_gone = index / cut->slabs - cut->c.slots + 1; /* must have left their slots */
    int64_t steps_gone = count_max(index - cut->in_flight + 1, panels_gone * cut->slabs);
    enum error error = ERROR_OK;
    while (!error && pipeline->retired < steps_gone)
        error = retire(pipeline);
    if (!error && pipeline->result->outcome.done < panels_gone * cut->width)
        make_copies(pipeline);
    return error;
}

static enum error run_steps(struct pipeline *pipeline) {
    int64_t steps = pipeline->cut->panels * pipeline->cut->slabs;
    enum error error = ERROR_OK;
    while (!error && pipeline->submitted < steps) {
        error = make_room(pipeline);
        if (!error) {
            load(pipeline, pipeline->submitted);
            error = submit(pipeline, pipeline->submitted++);
        }
    }
    while (!error && pipeline->retired < steps)
        error = retire(pipeline);
    make_copies(pipeline);
    return error;
}

/* Ends what is still in flight, and the hold. A daemon that is silent is not waited for. */
static void wind_down(struct pipeline *pipeline, bool silent) {
    struct connection *connection = pipeline->task->connection;
    int64_t first = pipeline->retired * STEP_JOBS_MAX, end = pipeline->submitted * STEP_JOBS_MAX;
    for (int64_t i = first; i < end; i++) {
        const struct request *job = &jobs_of(pipeline, i / STEP_JOBS_MAX)[i % STEP_JOBS_MAX];
        if (job->connection && !job->ended)
            connection_post(connection, MESSAGE_CANCEL, job->id);
    }
    for (int64_t i = first; i < end; i++) {
        struct request *job = &jobs_of(pipeline, i / STEP_JOBS_MAX)[i % STEP_JOBS_MAX];
        silent = silent || collect(pipeline, i / STEP_JOBS_MAX, job) == ERROR_TIMEOUT;
        request_finish(job);
    }
    if (silent && pipeline->hold) {
        connection_post(connection, MESSAGE_RELEASE, pipeline->hold);
        forget_hold(pipeline);
    }
    pipeline->result->abandoned = silent || drop_hold(pipeline) == ERROR_TIMEOUT;
}

enum error pipeline_run(const struct pipeline_task *task, struct pipeline_result *result) {
    *result = (struct pipeline_result){0};
    struct pipeline pipeline = {.task = task, .cut = &task->cut, .result = result};
    pipeline.kept = cut_kept_at_home(&task->problem, &task->cut);
    pipeline.beta = pipeline.kept != 0 ? 0 : task->problem.beta;
    pipeline.batch.bypass_cache = (double)cut_bytes(&task->cut) > CACHE_BYTES;
    crew_start(&pipeline.crew, task->threads);
    enum error error = run_steps(&pipeline);

    struct cause cause = *thread_cause();
    wind_down(&pipeline, error == ERROR_TIMEOUT);
    *thread_cause() = cause;
    pthread_mutex_unlock(&task->client->lock);
    crew_stop(&pipeline.crew);
    pthread_mutex_lock(&task->client->lock);

    if (!error || task->cut.c.slot_elements)
        result->outcome.touched = result->outcome.done;
    if (!error && !pipeline.unchecked)
        result->outcome.verdict = DGEMMC_PASSED;
    return error;
}
