#include "daemon/device/pipeline.h"

#include "daemon/sched/model/cost.h"

#include <math.h>
#include <time.h>

/* A queue holds the step that runs, and behind it just enough to last until the feeder learns that
 * it has ended; more would only delay urgent work. A transfer's end shows at once. A kernel's
 * shows, with NVIDIA's driver, only when the transfers enqueued before it have ended too
 * (clWaitForEvents is no sooner), which is also why those are kept short. */
static const double queued_seconds[QUEUE_COUNT] = {
    [QUEUE_UPLOAD] = 1.5e-4, [QUEUE_COMPUTE] = 1.8e-3, [QUEUE_DOWNLOAD] = 1.5e-4};

enum { COPY_POLL_NANOSECONDS = 1000000 }; /* about what the copy of a full slot takes */

cl_int pipeline_open(struct pipeline *pipeline, cl_context context, const struct card *card,
                     size_t slot_bytes) {
    cl_int status = CL_SUCCESS;
    pipeline->card = pipeline->cache.card = card;
    pipeline->context = pipeline->cache.context = context;
    pipeline->slot_bytes = slot_bytes;
    pipeline->pack_queue =
        clCreateCommandQueue(context, card->id, CL_QUEUE_PROFILING_ENABLE, &status);
    for (size_t q = 0; q < QUEUE_COUNT; q++) {
        TAILQ_INIT(&pipeline->active[q]);
        if (status == CL_SUCCESS)
            pipeline->queues[q] =
                clCreateCommandQueue(context, card->id, CL_QUEUE_PROFILING_ENABLE, &status);
    }
    if (status == CL_SUCCESS)
        status = staging_buffer_create(&pipeline->verdicts, context, pipeline->pack_queue,
                                       OPERATIONS_MAX * sizeof(struct verdicts));
    for (size_t s = 0; s < SLOTS && status == CL_SUCCESS; s++) {
        cl_mem raw = card_allocate(card, context, slot_bytes, &status);
        pipeline->slots[s].raw = raw;
        /* Drivers allocate at first use, which should not be during a job. */
        if (status == CL_SUCCESS)
            status = clEnqueueWriteBuffer(pipeline->pack_queue, raw, CL_TRUE, 0, sizeof(double),
                                          &(double){0}, 0, NULL, NULL);
    }
    return status;
}

void pipeline_close(struct pipeline *pipeline) {
    buffer_cache_release_spares(&pipeline->cache);
    for (size_t s = 0; s < SLOTS; s++) {
        staging_buffer_destroy(&pipeline->slots[s].staging, pipeline->pack_queue);
        if (pipeline->slots[s].raw)
            clReleaseMemObject(pipeline->slots[s].raw);
    }
    for (size_t q = 0; q < QUEUE_COUNT; q++)
        if (pipeline->queues[q])
            clReleaseCommandQueue(pipeline->queues[q]);
    staging_buffer_destroy(&pipeline->verdicts, pipeline->pack_queue);
    if (pipeline->pack_queue)
        clReleaseCommandQueue(pipeline->pack_queue);
}

/* No queue is shorter than the one that packs. */
bool pipeline_pin(const struct pipeline *pipeline, struct link_pin *pin, void *memory,
                  size_t bytes) {
    return link_pin(pin, pipeline->card, pipeline->context, pipeline->pack_queue, memory, bytes);
}

static bool succeeds(struct pipeline *pipeline, cl_int status, const char *what) {
    if (status != CL_SUCCESS && pipeline->status == CL_SUCCESS) {
        pipeline->status = status;
        pipeline->failed = what;
    }
    return pipeline->status == CL_SUCCESS;
}

/* The operation's rectangle as the driver sees it: in the client's memory, or in staging. */
static struct matrix driver_side(const struct operation *operation) {
    struct matrix stored = matrix_stored(operation->step->host);
    if (operation->staged) {
        stored.data = operation->slot->staging.data;
        stored.ld = stored.rows;
        stored.structure = STRUCTURE_GENERAL;
        stored.hermitian = false;
    }
    return stored;
}

static bool adds_on_host(const struct step *step) {
    return step->kind == STEP_STORE && step->add;
}

static bool is_adding(const struct operation *operation) {
    return adds_on_host(operation->step) && operation->stages[operation->at] == STAGE_COPY;
}

static void start_copy(struct pipeline *pipeline, enum queue queue, struct operation *operation) {
    const struct matrix client = matrix_stored(operation->step->host),
                        staging = driver_side(operation);
    const bool up = queue == QUEUE_UPLOAD;
    struct host_copy *copy = &operation->copy;
    copy->work.to = up ? staging : client;
    copy->work.from = up ? client : staging;
    copy->work.add = adds_on_host(operation->step);
    copy->work.factor =
        client.conjugated ? scalar_conjugate(operation->step->factor) : operation->step->factor;
    copy->threads = copy->work.add ? operation->step->threads : 0;
    copier_start(pipeline->copier, copy);
}

static void start_transfer(struct pipeline *pipeline, enum queue queue,
                           struct operation *operation) {
    const struct step *step = operation->step;
    const struct matrix host = driver_side(operation);
    const struct buffer_position position =
        operation->packed
            ? (struct buffer_position){operation->slot->raw, 0, 0, host.rows}
            : (struct buffer_position){step->c->memory, step->row, step->col, step->c->ld};
    cl_command_queue commands = pipeline->queues[queue];
    if (succeeds(pipeline, link_enqueue(commands, queue, host, position, &operation->events.first),
                 "enqueueing a transfer"))
        succeeds(pipeline, clFlush(commands), "starting a transfer");
}

static const struct program *program_of(const struct pipeline *pipeline, const struct step *step) {
    return &pipeline->programs[method_of_blocks(step->method)];
}

/* Only those of the compute queue have verdicts. */
static size_t verdict_slot(const struct pipeline *pipeline, enum queue queue,
                           const struct operation *operation) {
    return (size_t)(operation - pipeline->operations[queue]);
}

static struct verdicts *verdicts_of(const struct pipeline *pipeline,
                                    const struct operation *operation) {
    return (struct verdicts *)pipeline->verdicts.data +
           verdict_slot(pipeline, QUEUE_COMPUTE, operation);
}

/* They take their turn among the downloads. In the compute queue they would hold up the next
 * product, and NVIDIA's driver serves a queue of their own only once the downloads pause. */
static void start_reading_verdicts(struct pipeline *pipeline, struct operation *operation) {
    cl_command_queue commands = pipeline->queues[QUEUE_DOWNLOAD];
    if (succeeds(pipeline,
                 emulator_read_verdicts(program_of(pipeline, operation->step)->emulator, commands,
                                        verdict_slot(pipeline, QUEUE_COMPUTE, operation),
                                        verdicts_of(pipeline, operation), &operation->events.first),
                 "enqueueing a transfer"))
        succeeds(pipeline, clFlush(commands), "starting a transfer");
}

static void start_kernel(struct pipeline *pipeline, enum queue queue, struct operation *operation) {
    cl_command_queue commands = operation->packed ? pipeline->pack_queue : pipeline->queues[queue];
    cl_mem raw = operation->slot ? operation->slot->raw : NULL;
    if (succeeds(pipeline,
                 launch_step(program_of(pipeline, operation->step), commands, operation->step, raw,
                             verdict_slot(pipeline, queue, operation), &operation->events),
                 "enqueueing a kernel"))
        succeeds(pipeline, clFlush(commands), "starting a kernel");
}

static void start_stage(struct pipeline *pipeline, enum queue queue, struct operation *operation) {
    operation->started = worker_clock(pipeline->worker);
    if (operation->stages[operation->at] == STAGE_COPY)
        start_copy(pipeline, queue, operation);
    else if (operation->stages[operation->at] == STAGE_TRANSFER)
        start_transfer(pipeline, queue, operation);
    else if (operation->stages[operation->at] == STAGE_KERNEL)
        start_kernel(pipeline, queue, operation);
    else
        start_reading_verdicts(pipeline, operation);
}

static struct slot *free_slot(struct pipeline *pipeline, enum queue queue) {
    const bool up = queue == QUEUE_UPLOAD;
    for (size_t s = up ? 0 : UPLOAD_SLOTS; s < (up ? UPLOAD_SLOTS : SLOTS); s++)
        if (!pipeline->slots[s].taken)
            return &pipeline->slots[s];
    return NULL;
}

/* Whether a transfer can go straight to or from its place in a block. */
static bool is_plain(const struct pipeline *pipeline, const struct step *step) {
    const struct matrix *host = &step->host;
    const bool unchanged =
        step->kind == STEP_STORE || (step->kind == STEP_LOAD_C && step->factor == 1 && !step->add);
    return unchanged && !host->transposed && !host->rows_reversed && !host->cols_reversed &&
           !host->conjugated && !host->mirrored &&
           !program_widens(program_of(pipeline, step), host->element);
}

static void route_transfer(struct pipeline *pipeline, enum queue queue,
                           struct operation *operation) {
    const struct matrix *host = &operation->step->host;
    const bool reached =
        pipeline->direct == DIRECT_ALL || (pipeline->direct == DIRECT_PINNED && host->pinned);
    /* A transfer would write the whole rectangle. */
    const bool stores_triangle = queue == QUEUE_DOWNLOAD && host->structure != STRUCTURE_GENERAL;
    operation->staged = !reached || !link_takes(pipeline->card, matrix_stored(*host)) ||
                        adds_on_host(operation->step) || stores_triangle;
    operation->packed = !is_plain(pipeline, operation->step);
    if (operation->staged || operation->packed) {
        operation->slot = free_slot(pipeline, queue);
        operation->slot->taken = true;
    }
    const bool needed[] = {[STAGE_COPY] = operation->staged,
                           [STAGE_TRANSFER] = true,
                           [STAGE_KERNEL] = operation->packed};
    size_t count = 0;
    for (unsigned s = 0; s <= STAGE_KERNEL; s++) {
        const enum stage stage = queue == QUEUE_UPLOAD ? s : STAGE_KERNEL - s;
        if (needed[stage])
            operation->stages[count++] = stage;
    }
    operation->stages[count] = STAGE_END;
}

/* Finds the operation's memory, and starts the stage that it is at. */
static void start_operation(struct pipeline *pipeline, enum queue queue,
                            struct operation *operation) {
    const struct step *step = operation->step;
    TAILQ_INSERT_TAIL(&pipeline->active[queue], operation, link);
    struct buffer *const buffers[] = {step->a, step->b, step->c, step->notes};
    for (size_t i = 0; i < 4 && pipeline->status == CL_SUCCESS; i++)
        succeeds(pipeline, buffer_cache_bind(&pipeline->cache, pipeline->worker, buffers[i]),
                 "allocating device memory");
    if (operation->staged && !operation->slot->staging.memory)
        succeeds(pipeline,
                 staging_buffer_create(&operation->slot->staging, pipeline->context,
                                       pipeline->pack_queue, pipeline->slot_bytes),
                 "allocating staging memory");
    if (pipeline->status == CL_SUCCESS)
        start_stage(pipeline, queue, operation);
}

static void accept_step(struct pipeline *pipeline, enum queue queue, struct operation *operation,
                        struct step *step) {
    *operation = (struct operation){
        .step = step, .stages = {STAGE_KERNEL, STAGE_END}, .packed = step->from_block};
    if (queue != QUEUE_COMPUTE && !step->from_block)
        route_transfer(pipeline, queue, operation);
    start_operation(pipeline, queue, operation);
}

/* As flops at the device's rate. */
static double compute_work(const struct pipeline *pipeline, const struct step *step) {
    return step->cost > 0 ? step->cost : step_flops(step) / pipeline->methods[step->method].speed;
}

/* All that is left of it is to read its verdicts, or to be reported. */
static bool has_run(const struct operation *operation) {
    return operation->stages[operation->at] >= STAGE_VERDICTS;
}

/* Whether less is queued behind the command that runs than it takes to keep the queue busy. */
static bool queue_is_short(const struct pipeline *pipeline, enum queue queue) {
    bool running = false;
    double behind = 0;
    const struct operation *operation = NULL;
    TAILQ_FOREACH (operation, &pipeline->active[queue], link) {
        const struct step *step = operation->step;
        if ((operation->packed && operation->stages[operation->at] == STAGE_KERNEL) ||
            is_adding(operation) || has_run(operation))
            continue;
        if (running)
            behind += queue == QUEUE_COMPUTE ? compute_work(pipeline, step)
                                             : (double)matrix_bytes(step->host);
        running = true;
    }
    return behind < queued_seconds[queue] * pipeline->rates[queue];
}

/* NVIDIA's driver runs a kernel only after the transfers that were enqueued before it, and reports
 * its end milliseconds later. So stores are unpacked as far ahead as there are slots, and each
 * waits there for a short queue. Sent down all at once, they would leave the link idle for half of
 * the time, while the next ones are unpacked. */
static bool queue_has_room(struct pipeline *pipeline, enum queue queue) {
    const struct operation *last = TAILQ_LAST(&pipeline->active[queue], operation_list);
    const bool unpacks_ahead = queue == QUEUE_DOWNLOAD && last && last->packed;
    return (unpacks_ahead || queue_is_short(pipeline, queue)) &&
           (queue == QUEUE_COMPUTE || free_slot(pipeline, queue));
}

static const struct operation *first_unpacking(const struct pipeline *pipeline) {
    const struct operation *operation = NULL;
    TAILQ_FOREACH (operation, &pipeline->active[QUEUE_DOWNLOAD], link)
        if (operation->stages[operation->at] == STAGE_KERNEL)
            break;
    return operation;
}

/* Two kernels may end between the polls of one and the next. Their stores still go down in order,
 * which keeps a lookahead first. */
static bool waits_for_link(const struct pipeline *pipeline, enum queue queue,
                           const struct operation *operation) {
    return queue == QUEUE_DOWNLOAD && operation->stages[operation->at] == STAGE_KERNEL &&
           (operation != first_unpacking(pipeline) || !queue_is_short(pipeline, queue));
}

static void fill_queue(struct pipeline *pipeline, enum queue queue) {
    for (size_t f = 0; f < OPERATIONS_MAX && pipeline->status == CL_SUCCESS; f++) {
        struct operation *operation = &pipeline->operations[queue][f];
        if (operation->step)
            continue;
        struct step *step =
            queue_has_room(pipeline, queue) ? worker_next(pipeline->worker, queue) : NULL;
        if (!step)
            break;
        accept_step(pipeline, queue, operation, step);
    }
}

void pipeline_fill(struct pipeline *pipeline) {
    for (enum queue queue = QUEUE_UPLOAD; queue < QUEUE_COUNT; queue++)
        fill_queue(pipeline, queue);
}

static bool event_has_succeeded(struct pipeline *pipeline, cl_event event) {
    cl_int state = CL_QUEUED;
    const cl_int status =
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return succeeds(pipeline, status, "asking for a command's state") &&
           succeeds(pipeline, state < 0 ? state : CL_SUCCESS, "a command") && state == CL_COMPLETE;
}

static bool stage_is_over(struct pipeline *pipeline, const struct operation *operation) {
    if (operation->stages[operation->at] == STAGE_COPY)
        return copy_is_done(&operation->copy);
    return event_has_succeeded(pipeline, operation->events.first) &&
           (!operation->events.last || event_has_succeeded(pipeline, operation->events.last));
}

static bool event_time(cl_event event, cl_profiling_info which, cl_ulong *nanoseconds) {
    return clGetEventProfilingInfo(event, which, sizeof *nanoseconds, nanoseconds, NULL) ==
           CL_SUCCESS;
}

/* The device's clock is tied to the host's by the moment of enqueueing. */
static struct interval stage_interval(const struct pipeline *pipeline,
                                      const struct operation *operation) {
    const struct events *events = &operation->events;
    cl_ulong queued = 0, start = 0, end = 0;
    if (!events->first || !event_time(events->first, CL_PROFILING_COMMAND_QUEUED, &queued) ||
        !event_time(events->first, CL_PROFILING_COMMAND_START, &start) ||
        !event_time(events->last ? events->last : events->first, CL_PROFILING_COMMAND_END, &end) ||
        end <= start)
        return (struct interval){operation->started, worker_clock(pipeline->worker)};
    const double began = operation->started + 1e-9 * (double)(int64_t)(start - queued);
    return (struct interval){began, began + 1e-9 * (double)(end - start)};
}

static void end_stage(struct pipeline *pipeline, struct operation *operation) {
    struct step *step = operation->step;
    const struct interval took = stage_interval(pipeline, operation);
    if (operation->events.has_verdicts) {
        operation->stages[operation->at + 1] = STAGE_VERDICTS;
        operation->stages[operation->at + 2] = STAGE_END;
    }
    if (operation->stages[operation->at] == STAGE_VERDICTS) {
        step->emulated = verdicts_of(pipeline, operation)->emulated;
        step->fell_back = verdicts_of(pipeline, operation)->fell_back;
    } else if (operation->packed && operation->stages[operation->at] == STAGE_KERNEL) {
        step->packed = took;
    } else if (is_adding(operation)) {
        /* The copier takes pieces in turn. */
        step->merged = (struct interval){fmax(took.start, pipeline->merged_until), took.end};
        pipeline->merged_until = took.end;
    } else if (took.end - took.start > step->ran.end - step->ran.start) {
        step->ran = took; /* of a copy and its transfer, the slower one sets the pace */
    }
    events_release(&operation->events);
    operation->at++;
}

static void free_operation(struct operation *operation) {
    if (operation->slot)
        operation->slot->taken = false;
    operation->step = NULL;
    operation->stalled = false;
}

static void remove_operation(struct pipeline *pipeline, enum queue queue,
                             struct operation *operation) {
    TAILQ_REMOVE(&pipeline->active[queue], operation, link);
    free_operation(operation);
}

/* Starts the next stage if the present one is over, and returns whether it was. */
static bool advance_operation(struct pipeline *pipeline, enum queue queue,
                              struct operation *operation) {
    if (operation->stages[operation->at] == STAGE_END ||
        waits_for_link(pipeline, queue, operation) || !stage_is_over(pipeline, operation))
        return false;
    end_stage(pipeline, operation);
    if (operation->stages[operation->at] != STAGE_END)
        start_stage(pipeline, queue, operation);
    return true;
}

/* Products are reported in order. But one that waits for its verdicts must not hide the end of
 * those behind it, or the queue would seem full while the device is idle. */
static bool advance_queue(struct pipeline *pipeline, enum queue queue) {
    const bool in_order = queue == QUEUE_COMPUTE;
    bool moved = false;
    for (struct operation *operation = TAILQ_FIRST(&pipeline->active[queue]), *next;
         operation && pipeline->status == CL_SUCCESS; operation = next) {
        next = TAILQ_NEXT(operation, link);
        moved |= advance_operation(pipeline, queue, operation);
        if (in_order && !has_run(operation))
            break;
        if (operation->stages[operation->at] != STAGE_END ||
            (in_order && operation != TAILQ_FIRST(&pipeline->active[queue])))
            continue;
        struct step *step = operation->step;
        remove_operation(pipeline, queue, operation);
        worker_done(pipeline->worker, step);
        moved = true;
    }
    return moved;
}

bool pipeline_advance(struct pipeline *pipeline) {
    bool moved = false;
    for (enum queue queue = QUEUE_UPLOAD; queue < QUEUE_COUNT; queue++)
        moved |= advance_queue(pipeline, queue);
    return moved;
}

void pipeline_free_unused(struct pipeline *pipeline) {
    buffer_cache_collect(&pipeline->cache, pipeline->worker);
    buffer_cache_release_spares(&pipeline->cache);
}

bool pipeline_is_idle(const struct pipeline *pipeline) {
    return TAILQ_EMPTY(&pipeline->active[QUEUE_UPLOAD]) &&
           TAILQ_EMPTY(&pipeline->active[QUEUE_COMPUTE]) &&
           TAILQ_EMPTY(&pipeline->active[QUEUE_DOWNLOAD]);
}

static bool has_started(const struct operation *operation) {
    if (has_run(operation))
        return true;
    return operation->stages[operation->at] == STAGE_COPY ? operation->started > 0
                                                          : operation->events.first != NULL;
}

/* Nothing is enqueued after an error, so at most one operation has not started. */
bool pipeline_stall(struct pipeline *pipeline) {
    for (enum queue queue = QUEUE_UPLOAD; queue < QUEUE_COUNT; queue++) {
        struct operation *operation = NULL;
        TAILQ_FOREACH (operation, &pipeline->active[queue], link) {
            if (has_started(operation))
                continue;
            TAILQ_REMOVE(&pipeline->active[queue], operation, link);
            operation->stalled = true;
            pipeline->status = CL_SUCCESS;
            return true;
        }
    }
    return false;
}

static bool queue_is_stalled(const struct pipeline *pipeline, enum queue queue) {
    for (size_t f = 0; f < OPERATIONS_MAX; f++)
        if (pipeline->operations[queue][f].stalled)
            return true;
    return false;
}

bool pipeline_is_stalled(const struct pipeline *pipeline) {
    return queue_is_stalled(pipeline, QUEUE_UPLOAD) || queue_is_stalled(pipeline, QUEUE_COMPUTE) ||
           queue_is_stalled(pipeline, QUEUE_DOWNLOAD);
}

void pipeline_fill_around(struct pipeline *pipeline) {
    if (!pipeline_is_stalled(pipeline)) /* uploads only take memory */
        fill_queue(pipeline, QUEUE_UPLOAD);
    for (enum queue queue = QUEUE_COMPUTE; queue < QUEUE_COUNT; queue++)
        if (!queue_is_stalled(pipeline, queue))
            fill_queue(pipeline, queue);
}

void pipeline_retry(struct pipeline *pipeline) {
    for (enum queue queue = QUEUE_UPLOAD; queue < QUEUE_COUNT; queue++) {
        for (size_t f = 0; f < OPERATIONS_MAX; f++) {
            struct operation *operation = &pipeline->operations[queue][f];
            if (operation->stalled && worker_skip(pipeline->worker, operation->step)) {
                free_operation(operation);
            } else if (operation->stalled && pipeline->status == CL_SUCCESS) {
                operation->stalled = false;
                start_operation(pipeline, queue, operation);
            }
        }
    }
}

void pipeline_abort(struct pipeline *pipeline) {
    /* Should these never return, the scheduler takes the device for hung. */
    clFinish(pipeline->pack_queue);
    for (enum queue queue = QUEUE_UPLOAD; queue < QUEUE_COUNT; queue++) {
        clFinish(pipeline->queues[queue]);
        while (!TAILQ_EMPTY(&pipeline->active[queue])) {
            struct operation *operation = TAILQ_FIRST(&pipeline->active[queue]);
            if (operation->events.first) /* in case clFinish() itself failed */
                clWaitForEvents(1, &operation->events.first);
            while (!copy_is_done(&operation->copy))
                nanosleep(&(struct timespec){.tv_nsec = COPY_POLL_NANOSECONDS}, NULL);
            events_release(&operation->events);
            remove_operation(pipeline, queue, operation);
        }
        for (size_t f = 0; f < OPERATIONS_MAX; f++)
            if (pipeline->operations[queue][f].stalled)
                free_operation(&pipeline->operations[queue][f]);
    }
}
