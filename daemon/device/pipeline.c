#include "daemon/device/pipeline.h"

#include "daemon/sched/cost.h"

#include <math.h>
#include <time.h>

/* A queue holds the step that runs, and behind it just enough to last until the feeder learns that
 * it has ended; more would only delay urgent work. A transfer's end shows at once. A kernel's
 * shows, with NVIDIA's driver, only when the transfers enqueued before it have ended too
 * (clWaitForEvents is no sooner), which is also why those are kept short. */
static const double queued_seconds[QUEUE_COUNT] = {
    [QUEUE_UPLOAD] = 1.5e-4, [QUEUE_COMPUTE] = 1.8e-3, [QUEUE_DOWNLOAD] = 1.5e-4};

cl_int pipeline_open(struct pipeline *pipeline, cl_context context, cl_device_id device,
                     size_t slot_bytes) {
    cl_int status = CL_SUCCESS;
    pipeline->context = pipeline->stock.context = context;
    pipeline->slot_bytes = slot_bytes;
    pipeline->pack_queue =
        clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    for (size_t q = 0; q < QUEUE_COUNT; q++) {
        TAILQ_INIT(&pipeline->flying[q]);
        if (status == CL_SUCCESS)
            pipeline->queues[q] =
                clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    }
    for (size_t s = 0; s < SLOTS && status == CL_SUCCESS; s++) {
        cl_mem raw = clCreateBuffer(context, CL_MEM_READ_WRITE, slot_bytes, NULL, &status);
        pipeline->slots[s].raw = raw;
        /* Drivers allocate at first use, which should not be during a job. */
        if (status == CL_SUCCESS)
            status = clEnqueueWriteBuffer(pipeline->pack_queue, raw, CL_TRUE, 0, sizeof(double),
                                          &(double){0}, 0, NULL, NULL);
    }
    return status;
}

void pipeline_close(struct pipeline *pipeline) {
    stock_release_spares(&pipeline->stock);
    for (size_t s = 0; s < SLOTS; s++) {
        staging_destroy(&pipeline->slots[s].staging, pipeline->pack_queue);
        if (pipeline->slots[s].raw)
            clReleaseMemObject(pipeline->slots[s].raw);
    }
    for (size_t q = 0; q < QUEUE_COUNT; q++)
        if (pipeline->queues[q])
            clReleaseCommandQueue(pipeline->queues[q]);
    if (pipeline->pack_queue)
        clReleaseCommandQueue(pipeline->pack_queue);
}

static bool succeeds(struct pipeline *pipeline, cl_int status, const char *what) {
    if (status != CL_SUCCESS && pipeline->status == CL_SUCCESS) {
        pipeline->status = status;
        pipeline->failed = what;
    }
    return pipeline->status == CL_SUCCESS;
}

/* The flight's rectangle as the driver sees it: in the client's memory, or in staging. */
static struct matrix driver_side(const struct flight *flight) {
    struct matrix stored = matrix_stored(flight->step->host);
    if (flight->staged) {
        stored.data = flight->slot->staging.data;
        stored.ld = stored.rows;
    }
    return stored;
}

static bool adds_on_host(const struct step *step) {
    return step->kind == STEP_STORE && step->add;
}

static bool is_adding(const struct flight *flight) {
    return adds_on_host(flight->step) && flight->stages[flight->at] == STAGE_COPY;
}

static void start_copy(struct pipeline *pipeline, enum queue queue, struct flight *flight) {
    const struct matrix client = matrix_stored(flight->step->host), staging = driver_side(flight);
    const bool up = queue == QUEUE_UPLOAD;
    struct copy *copy = &flight->copy;
    copy->to = up ? staging : client;
    copy->from = up ? client : staging;
    copy->add = adds_on_host(flight->step);
    copy->factor = flight->step->factor;
    copy->threads = copy->add ? flight->step->threads : 0;
    copier_start(pipeline->copier, copy);
}

static void start_transfer(struct pipeline *pipeline, enum queue queue, struct flight *flight) {
    const struct step *step = flight->step;
    const struct matrix host = driver_side(flight);
    const struct placing placing =
        flight->packed ? (struct placing){flight->slot->raw, 0, 0, host.rows}
                       : (struct placing){step->c->memory, step->row, step->col, step->c->ld};
    cl_command_queue commands = pipeline->queues[queue];
    if (succeeds(pipeline, link_enqueue(commands, queue, host, placing, &flight->events.first),
                 "enqueueing a transfer"))
        succeeds(pipeline, clFlush(commands), "starting a transfer");
}

static void start_kernel(struct pipeline *pipeline, enum queue queue, struct flight *flight) {
    cl_command_queue commands = flight->packed ? pipeline->pack_queue : pipeline->queues[queue];
    cl_mem raw = flight->packed ? flight->slot->raw : NULL;
    if (succeeds(pipeline,
                 program_launch(pipeline->program, commands, flight->step, raw, &flight->events),
                 "enqueueing a kernel"))
        succeeds(pipeline, clFlush(commands), "starting a kernel");
}

static void start_stage(struct pipeline *pipeline, enum queue queue, struct flight *flight) {
    flight->started = worker_clock(pipeline->worker);
    if (flight->stages[flight->at] == STAGE_COPY)
        start_copy(pipeline, queue, flight);
    else if (flight->stages[flight->at] == STAGE_TRANSFER)
        start_transfer(pipeline, queue, flight);
    else
        start_kernel(pipeline, queue, flight);
}

static struct slot *free_slot(struct pipeline *pipeline, enum queue queue) {
    const bool up = queue == QUEUE_UPLOAD;
    for (size_t s = up ? 0 : UPLOAD_SLOTS; s < (up ? UPLOAD_SLOTS : SLOTS); s++)
        if (!pipeline->slots[s].taken)
            return &pipeline->slots[s];
    return NULL;
}

/* Whether a transfer can go straight to or from its place in a block. */
static bool is_plain(const struct step *step) {
    const struct matrix *host = &step->host;
    const bool unchanged =
        step->kind == STEP_STORE || (step->kind == STEP_LOAD_C && step->factor == 1 && !step->add);
    return unchanged && !host->transposed && !host->rows_reversed && !host->cols_reversed;
}

static void route_transfer(struct pipeline *pipeline, enum queue queue, struct flight *flight) {
    const struct matrix *host = &flight->step->host;
    const bool reached =
        pipeline->reach == REACH_ALL || (pipeline->reach == REACH_PINNED && host->pinned);
    flight->staged = !reached || !link_takes(matrix_stored(*host)) || adds_on_host(flight->step);
    flight->packed = !is_plain(flight->step);
    if (flight->staged || flight->packed) {
        flight->slot = free_slot(pipeline, queue);
        flight->slot->taken = true;
    }
    const bool needed[] = {
        [STAGE_COPY] = flight->staged, [STAGE_TRANSFER] = true, [STAGE_KERNEL] = flight->packed};
    size_t count = 0;
    for (unsigned s = 0; s < STAGE_END; s++) {
        const enum stage stage = queue == QUEUE_UPLOAD ? s : STAGE_KERNEL - s;
        if (needed[stage])
            flight->stages[count++] = stage;
    }
    flight->stages[count] = STAGE_END;
}

/* Finds the flight's memory, and starts the stage that it is at. */
static void embark(struct pipeline *pipeline, enum queue queue, struct flight *flight) {
    const struct step *step = flight->step;
    TAILQ_INSERT_TAIL(&pipeline->flying[queue], flight, link);
    struct buffer *const buffers[] = {step->a, step->b, step->c};
    for (size_t i = 0; i < 3 && pipeline->status == CL_SUCCESS; i++)
        succeeds(pipeline, stock_bind(&pipeline->stock, pipeline->worker, buffers[i]),
                 "allocating device memory");
    if (flight->staged && !flight->slot->staging.memory)
        succeeds(pipeline,
                 staging_create(&flight->slot->staging, pipeline->context, pipeline->pack_queue,
                                pipeline->slot_bytes),
                 "allocating staging memory");
    if (pipeline->status == CL_SUCCESS)
        start_stage(pipeline, queue, flight);
}

static void take_off(struct pipeline *pipeline, enum queue queue, struct flight *flight,
                     struct step *step) {
    *flight = (struct flight){.step = step, .stages = {STAGE_KERNEL, STAGE_END}};
    if (queue != QUEUE_COMPUTE)
        route_transfer(pipeline, queue, flight);
    embark(pipeline, queue, flight);
}

static bool is_shallow(struct pipeline *pipeline, enum queue queue) {
    bool running = false;
    double behind = 0;
    const struct flight *flight = NULL;
    TAILQ_FOREACH (flight, &pipeline->flying[queue], link) {
        const struct step *step = flight->step;
        if ((flight->packed && flight->stages[flight->at] == STAGE_KERNEL) || is_adding(flight))
            continue;
        if (running)
            behind += queue == QUEUE_COMPUTE ? step_flops(step) : (double)matrix_bytes(step->host);
        running = true;
    }
    return behind < queued_seconds[queue] * pipeline->rates[queue] &&
           (queue == QUEUE_COMPUTE || free_slot(pipeline, queue));
}

static void fill_queue(struct pipeline *pipeline, enum queue queue) {
    for (size_t f = 0; f < FLIGHTS_MAX && pipeline->status == CL_SUCCESS; f++) {
        struct flight *flight = &pipeline->flights[queue][f];
        if (flight->step)
            continue;
        struct step *step =
            is_shallow(pipeline, queue) ? worker_next(pipeline->worker, queue) : NULL;
        if (!step)
            break;
        take_off(pipeline, queue, flight, step);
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

static bool stage_is_over(struct pipeline *pipeline, const struct flight *flight) {
    if (flight->stages[flight->at] == STAGE_COPY)
        return copy_is_done(&flight->copy);
    return event_has_succeeded(pipeline, flight->events.first) &&
           (!flight->events.last || event_has_succeeded(pipeline, flight->events.last));
}

static bool stamp(cl_event event, cl_profiling_info which, cl_ulong *nanoseconds) {
    return clGetEventProfilingInfo(event, which, sizeof *nanoseconds, nanoseconds, NULL) ==
           CL_SUCCESS;
}

/* The device's clock is tied to the host's by the moment of enqueueing. */
static struct interval stage_interval(const struct pipeline *pipeline,
                                      const struct flight *flight) {
    const struct events *events = &flight->events;
    cl_ulong queued = 0, start = 0, end = 0;
    if (!events->first || !stamp(events->first, CL_PROFILING_COMMAND_QUEUED, &queued) ||
        !stamp(events->first, CL_PROFILING_COMMAND_START, &start) ||
        !stamp(events->last ? events->last : events->first, CL_PROFILING_COMMAND_END, &end) ||
        end <= start)
        return (struct interval){flight->started, worker_clock(pipeline->worker)};
    const double began = flight->started + 1e-9 * (double)(int64_t)(start - queued);
    return (struct interval){began, began + 1e-9 * (double)(end - start)};
}

static void end_stage(struct pipeline *pipeline, struct flight *flight) {
    struct step *step = flight->step;
    const struct interval took = stage_interval(pipeline, flight);
    if (flight->packed && flight->stages[flight->at] == STAGE_KERNEL) {
        step->packed = took;
    } else if (is_adding(flight)) {
        /* The copier takes pieces in turn. */
        step->merged = (struct interval){fmax(took.start, pipeline->merged_until), took.end};
        pipeline->merged_until = took.end;
    } else if (took.end - took.start > step->ran.end - step->ran.start) {
        step->ran = took; /* of a copy and its transfer, the slower one sets the pace */
    }
    events_release(&flight->events);
    flight->at++;
}

static void vacate(struct flight *flight) {
    if (flight->slot)
        flight->slot->taken = false;
    flight->step = NULL;
    flight->stalled = false;
}

static void forget(struct pipeline *pipeline, enum queue queue, struct flight *flight) {
    TAILQ_REMOVE(&pipeline->flying[queue], flight, link);
    vacate(flight);
}

static bool advance_queue(struct pipeline *pipeline, enum queue queue) {
    bool moved = false;
    for (struct flight *flight = TAILQ_FIRST(&pipeline->flying[queue]), *next;
         flight && pipeline->status == CL_SUCCESS; flight = next) {
        next = TAILQ_NEXT(flight, link);
        if (!stage_is_over(pipeline, flight)) {
            if (queue == QUEUE_COMPUTE) /* products are reported in order */
                break;
            continue;
        }
        moved = true;
        end_stage(pipeline, flight);
        if (flight->stages[flight->at] != STAGE_END) {
            start_stage(pipeline, queue, flight);
            continue;
        }
        struct step *step = flight->step;
        forget(pipeline, queue, flight);
        worker_done(pipeline->worker, step);
    }
    return moved;
}

bool pipeline_advance(struct pipeline *pipeline) {
    bool moved = false;
    for (enum queue queue = QUEUE_UPLOAD; queue < QUEUE_COUNT; queue++)
        moved |= advance_queue(pipeline, queue);
    return moved;
}

bool pipeline_is_idle(const struct pipeline *pipeline) {
    return TAILQ_EMPTY(&pipeline->flying[QUEUE_UPLOAD]) &&
           TAILQ_EMPTY(&pipeline->flying[QUEUE_COMPUTE]) &&
           TAILQ_EMPTY(&pipeline->flying[QUEUE_DOWNLOAD]);
}

static bool has_started(const struct flight *flight) {
    return flight->stages[flight->at] == STAGE_COPY ? flight->started > 0
                                                    : flight->events.first != NULL;
}

/* Nothing is enqueued after an error, so at most one flight has not started. */
bool pipeline_stall(struct pipeline *pipeline) {
    for (enum queue queue = QUEUE_UPLOAD; queue < QUEUE_COUNT; queue++) {
        struct flight *flight = NULL;
        TAILQ_FOREACH (flight, &pipeline->flying[queue], link) {
            if (has_started(flight))
                continue;
            TAILQ_REMOVE(&pipeline->flying[queue], flight, link);
            flight->stalled = true;
            pipeline->status = CL_SUCCESS;
            return true;
        }
    }
    return false;
}

static bool queue_is_stalled(const struct pipeline *pipeline, enum queue queue) {
    for (size_t f = 0; f < FLIGHTS_MAX; f++)
        if (pipeline->flights[queue][f].stalled)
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
        for (size_t f = 0; f < FLIGHTS_MAX; f++) {
            struct flight *flight = &pipeline->flights[queue][f];
            if (flight->stalled && worker_skip(pipeline->worker, flight->step)) {
                vacate(flight);
            } else if (flight->stalled && pipeline->status == CL_SUCCESS) {
                flight->stalled = false;
                embark(pipeline, queue, flight);
            }
        }
    }
}

void pipeline_abort(struct pipeline *pipeline) {
    /* Should these never return, the scheduler takes the device for hung. */
    clFinish(pipeline->pack_queue);
    for (enum queue queue = QUEUE_UPLOAD; queue < QUEUE_COUNT; queue++) {
        clFinish(pipeline->queues[queue]);
        while (!TAILQ_EMPTY(&pipeline->flying[queue])) {
            struct flight *flight = TAILQ_FIRST(&pipeline->flying[queue]);
            if (flight->events.first) /* in case clFinish() itself failed */
                clWaitForEvents(1, &flight->events.first);
            while (!copy_is_done(&flight->copy))
                nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
            events_release(&flight->events);
            forget(pipeline, queue, flight);
        }
        for (size_t f = 0; f < FLIGHTS_MAX; f++)
            if (pipeline->flights[queue][f].stalled)
                vacate(&pipeline->flights[queue][f]);
    }
}
