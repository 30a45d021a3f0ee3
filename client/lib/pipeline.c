#include "client/lib/pipeline.h"

#include "client/lib/copy.h"
#include "client/lib/hold.h"
#include "client/lib/job.h"
#include "proto/routine.h"

static const double CACHE_BYTES = 32 << 20; /* about what a last-level cache keeps */

/* Belongs to the calling thread. Steps count through the slabs of each panel in turn. */
struct staged_pipeline {
    const struct staged_run *run;
    const struct cut *cut;
    double beta, kept; /* of the old output: what the daemon keeps, and what copying out does */
    struct pipeline_result *result;
    struct team team;
    struct batch batch;        /* copies that are due, to be made together */
    size_t submitted, retired; /* steps; those between are in flight */
    size_t due;                /* the end of the columns that the batch copies out */
    struct request jobs[STEPS_IN_FLIGHT_MAX][SLAB_PARTS_MAX];
    uint64_t hold; /* on the operand that stays while the other streams past; or 0 */
    bool borrowed; /* that operand is the caller's own, not a staged copy */
    bool unchecked;
};

/* The pieces of one step, where the caller has them or where the daemon finds them. */
struct staged_step {
    size_t panel, slab;
    struct range columns, depth;
    struct task inputs; /* from task_slab_inputs() */
};

static struct staged_step step_in_place(const struct staged_pipeline *pipeline, size_t index) {
    const struct task *task = &pipeline->run->task;
    const struct cut *cut = pipeline->cut;
    struct staged_step step = {.panel = index / cut->slabs, .slab = index % cut->slabs};
    step.columns = range_part(task->c.cols, cut->width, step.panel);
    step.depth = range_part(task->a.cols, cut->depth, step.slab);
    step.inputs = task_slab_inputs(task_columns(*task, step.columns), step.depth);
    step.inputs.beta = pipeline->beta;
    return step;
}

/* Moves a view to its slot, if it is staged, and moves `memory` past the ring. */
static void move_to_slot(struct matrix *view, struct ring ring, size_t turn, char **memory) {
    const size_t slot_bytes = ring.slot_elements * element_bytes(view->element);
    if (slot_bytes == 0)
        return;
    *view = matrix_packed(*view, *memory + turn % ring.slots * slot_bytes);
    *memory += ring.slots * slot_bytes;
}

static struct staged_step step_staged(const struct staged_pipeline *pipeline, size_t index) {
    struct staged_step step = step_in_place(pipeline, index);
    char *memory = pipeline->run->memory;
    move_to_slot(&step.inputs.a, pipeline->cut->a, index, &memory);
    move_to_slot(&step.inputs.b, pipeline->cut->b, index, &memory);
    move_to_slot(&step.inputs.c, pipeline->cut->c, step.panel, &memory);
    return step;
}

static void make_copies(struct staged_pipeline *pipeline) {
    if (pipeline->batch.count > 0) {
        pthread_mutex_unlock(&pipeline->run->client->lock);
        double start = clock_now();
        batch_run(&pipeline->batch, &pipeline->team);
        pipeline->result->copy_seconds += clock_now() - start;
        pthread_mutex_lock(&pipeline->run->client->lock);
    }
    pipeline->result->outcome.done = (int64_t)pipeline->due;
}

static void load(struct staged_pipeline *pipeline, size_t index) {
    const struct cut *cut = pipeline->cut;
    struct staged_step from = step_in_place(pipeline, index), to = step_staged(pipeline, index);
    if (cut->a.slot_elements && (cut->slabs > 1 || index == 0))
        batch_add(&pipeline->batch, to.inputs.a, from.inputs.a, 0);
    if (cut->b.slot_elements)
        batch_add(&pipeline->batch, to.inputs.b, from.inputs.b, 0);
    if (cut->c.slot_elements && to.slab == 0 && pipeline->beta != 0)
        batch_add(&pipeline->batch, to.inputs.c, from.inputs.c, 0);
    make_copies(pipeline);
}

/* Once the release has been sent, or there was no hold to be had. */
static void forget_hold(struct staged_pipeline *pipeline) {
    if (pipeline->borrowed)
        jobs_return(pipeline->run->client);
    pipeline->borrowed = false;
    pipeline->hold = 0;
}

/* A hold only saves transfers, though it may change the result's last bits, so a refusal is no
 * failure. */
static enum error hold_what_stays(struct staged_pipeline *pipeline,
                                  const struct staged_step *step) {
    const struct staged_run *run = pipeline->run;
    bool panel_stays = run->cut.slabs > 1;
    bool wanted = panel_stays ? step->slab == 0 && cut_holds_panels(&run->task, &run->cut)
                              : step->panel == 0 && run->cut.panels > 1 && step->depth.count > 0;
    struct matrix view = panel_stays ? step->inputs.c : step->inputs.a;
    view.structure = STRUCTURE_GENERAL; /* a hold is on the whole rectangle */
    if (!wanted || holds_touch(run->client, view))
        return ERROR_OK;
    bool staged = (panel_stays ? run->cut.c : run->cut.a).slot_elements > 0;
    if (!staged && !jobs_borrow(run->client))
        return ERROR_OK;
    pipeline->borrowed = !staged;
    enum error error = hold_take(run->client, run->connection, view, run->limit, &pipeline->hold);
    if (error)
        forget_hold(pipeline);
    return error == ERROR_TIMEOUT ? error : ERROR_OK;
}

static enum error drop_hold(struct staged_pipeline *pipeline) {
    const struct staged_run *run = pipeline->run;
    enum error error =
        pipeline->hold ? hold_drop(run->connection, pipeline->hold, run->limit) : ERROR_OK;
    forget_hold(pipeline);
    return error;
}

static struct request *jobs_of(struct staged_pipeline *pipeline, size_t index) {
    return pipeline->jobs[index % STEPS_IN_FLIGHT_MAX];
}

static enum error send_job(struct staged_pipeline *pipeline, const struct task *part,
                           struct request *earlier, struct request *request) {
    const struct staged_run *run = pipeline->run;
    struct invocation invocation = {.call = task_call(part)};
    invocation.options.flags = run->flags;
    invocation.options.max_devices = run->max_devices;
    return job_send(run->client, run->connection, &invocation, earlier, request, run->limit);
}

/* The job that a slab must follow, unless that has been retired. */
static struct request *predecessor(struct staged_pipeline *pipeline, size_t index) {
    if (index % pipeline->cut->slabs == 0 || index == pipeline->retired)
        return NULL;
    struct request *jobs = jobs_of(pipeline, index - 1);
    size_t last = SLAB_PARTS_MAX - 1;
    while (last > 0 && !jobs[last].connection)
        last--;
    return &jobs[last];
}

static enum error submit(struct staged_pipeline *pipeline, size_t index) {
    struct staged_step step = step_staged(pipeline, index);
    struct request *jobs = jobs_of(pipeline, index), *earlier = predecessor(pipeline, index);
    const struct slab_parts parts = task_slab_parts(&step.inputs, step.depth);
    enum error error = hold_what_stays(pipeline, &step);
    for (size_t i = 0; !error && i < parts.count; i++)
        error = send_job(pipeline, &parts.part[i], i ? &jobs[i - 1] : earlier, &jobs[i]);
    return error;
}

/* Waits for a job, if it was sent, and takes note of what it did. */
static enum error collect(struct staged_pipeline *pipeline, size_t index, struct request *job) {
    if (!job->connection)
        return ERROR_OK;
    enum error error = request_wait(job, pipeline->run->limit);
    struct dgemmc_outcome *outcome = &pipeline->result->outcome;
    const int64_t end = (int64_t)range_end(step_in_place(pipeline, index).columns);
    if (job->touched > 0 && end > outcome->touched)
        outcome->touched = end;
    if (job->verdict == DGEMMC_FAILED)
        outcome->verdict = DGEMMC_FAILED;
    pipeline->unchecked |= job->verdict != DGEMMC_PASSED;
    if (job->ended)
        request_finish(job);
    return error;
}

/* Waits for the oldest step. If that finishes a panel, its copy out becomes due. */
static enum error retire(struct staged_pipeline *pipeline) {
    size_t index = pipeline->retired;
    struct staged_step original = step_in_place(pipeline, index);
    bool finishes = original.slab == pipeline->cut->slabs - 1;
    make_copies(pipeline); /* an earlier panel's, rather than idle */
    enum error error = ERROR_OK;
    for (size_t i = 0; !error && i < SLAB_PARTS_MAX; i++)
        error = collect(pipeline, index, &jobs_of(pipeline, index)[i]);
    if (!error && finishes && pipeline->cut->slabs > 1)
        error = drop_hold(pipeline);
    if (error)
        return error;
    pipeline->retired++;
    if (finishes && pipeline->cut->c.slot_elements)
        batch_add(&pipeline->batch, original.inputs.c, step_staged(pipeline, index).inputs.c,
                  pipeline->kept);
    if (finishes)
        pipeline->due = range_end(original.columns);
    return ERROR_OK;
}

/* Frees the slots of the next step. Panels are copied out no sooner than that needs: feeding the
 * daemon comes first, and the copies left at the end hide its last steps. */
static enum error make_room(struct staged_pipeline *pipeline) {
    const struct cut *cut = pipeline->cut;
    size_t index = pipeline->submitted;
    /* These must have left their slots: */
    size_t panels_gone = size_max(index / cut->slabs + 1, cut->c.slots) - cut->c.slots;
    size_t steps_gone =
        size_max(size_max(index + 1, cut->in_flight) - cut->in_flight, panels_gone * cut->slabs);
    enum error error = ERROR_OK;
    while (!error && pipeline->retired < steps_gone)
        error = retire(pipeline);
    if (!error && (size_t)pipeline->result->outcome.done < panels_gone * cut->width)
        make_copies(pipeline);
    return error;
}

static enum error run_steps(struct staged_pipeline *pipeline) {
    size_t steps = pipeline->cut->panels * pipeline->cut->slabs;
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
static void wind_down(struct staged_pipeline *pipeline, bool silent) {
    struct connection *connection = pipeline->run->connection;
    size_t first = pipeline->retired * SLAB_PARTS_MAX, end = pipeline->submitted * SLAB_PARTS_MAX;
    for (size_t i = first; i < end; i++) {
        const struct request *job = &jobs_of(pipeline, i / SLAB_PARTS_MAX)[i % SLAB_PARTS_MAX];
        if (job->connection && !job->ended)
            connection_post(connection, MESSAGE_CANCEL, job->id);
    }
    for (size_t i = first; i < end; i++) {
        struct request *job = &jobs_of(pipeline, i / SLAB_PARTS_MAX)[i % SLAB_PARTS_MAX];
        silent = silent || collect(pipeline, i / SLAB_PARTS_MAX, job) == ERROR_TIMEOUT;
        request_finish(job);
    }
    if (silent && pipeline->hold) {
        connection_post(connection, MESSAGE_RELEASE, pipeline->hold);
        forget_hold(pipeline);
    }
    pipeline->result->abandoned = silent || drop_hold(pipeline) == ERROR_TIMEOUT;
}

enum error pipeline_run(const struct staged_run *run, struct pipeline_result *result) {
    *result = (struct pipeline_result){0};
    struct staged_pipeline pipeline = {.run = run, .cut = &run->cut, .result = result};
    pipeline.kept = cut_beta_on_host(&run->task, &run->cut);
    pipeline.beta = pipeline.kept != 0 ? 0 : scalar_real(run->task.beta);
    pipeline.batch.bypass_cache = (double)cut_bytes(&run->cut) > CACHE_BYTES;
    team_start(&pipeline.team, run->threads);
    enum error error = run_steps(&pipeline);

    struct cause cause = *thread_cause();
    wind_down(&pipeline, error == ERROR_TIMEOUT);
    *thread_cause() = cause;
    pthread_mutex_unlock(&run->client->lock);
    team_stop(&pipeline.team);
    pthread_mutex_lock(&run->client->lock);

    if (!error || run->cut.c.slot_elements)
        result->outcome.touched = result->outcome.done;
    if (!error && !pipeline.unchecked)
        result->outcome.verdict = DGEMMC_PASSED;
    return error;
}
