#include "client/lib/stager.h"

#include "client/lib/crew.h"
#include "client/lib/hold.h"
#include "client/lib/job.h"
#include "client/lib/pipeline.h"

/* Bytes per second, until they have been measured. */
static const double THREAD_RATE = 5e9, CREW_RATE = 25e9;
static const double TIMED_BYTES_MIN = 1 << 20; /* less than this measures the cache */

static double guessed_rate(size_t threads) {
    double rate = THREAD_RATE * (double)threads;
    return rate < CREW_RATE ? rate : CREW_RATE;
}

/* Speeds are kept relative to the guess, which carries them over to crews of other sizes. */
static double *copy_speed(const struct pipeline_task *task) {
    return &task->client->staging.copy_speeds[task->threads > 1];
}

static enum error offer(struct connection *connection, const struct call *call, double seconds,
                        struct limit limit) {
    struct message message = {.type = MESSAGE_OFFER, .call = *call, .seconds = seconds};
    return connection_call(connection, &message, limit);
}

static enum error offer_staged(const struct pipeline_task *task, const struct call *call,
                               double seconds) {
    struct traffic traffic = cut_traffic(&task->problem, &task->cut);
    double *speed = copy_speed(task), rate = *speed * guessed_rate(task->threads);
    enum error error =
        traffic.bytes / rate < seconds
            ? offer(task->connection, call, seconds - traffic.exposed / rate, task->limit)
            : REPORT(ERROR_DECLINED,
                     "staging alone would take %.3g s, but only %.3g s is worthwhile",
                     traffic.bytes / rate, seconds);
    /* One slow measurement must not keep away all the calls that would correct it. */
    if (error == ERROR_DECLINED && *speed < 1)
        *speed += (1 - *speed) / 64;
    return error;
}

static void plan(struct pipeline_task *task, struct staged staged) {
    struct staging *staging = &task->client->staging;
    task->cut = cut_choose(&task->problem, staged, staging_allowance(staging));
    if (staging_review(staging, cut_bytes(&task->cut), task->client->settings.local_ranks))
        task->cut = cut_choose(&task->problem, staged, staging_allowance(staging));
    task->threads = crew_size(cut_traffic(&task->problem, &task->cut).bytes,
                              task->client->settings.copy_threads);
}

/* Makes do with less when the daemon's limits or this process's refuse the memory. */
static enum error lease_memory(struct pipeline_task *task, struct staged staged,
                               struct lease *lease) {
    for (;;) {
        size_t allowance = staging_allowance(&task->client->staging);
        enum error error = staging_lease(task->client, task->connection, cut_bytes(&task->cut),
                                         task->limit, lease);
        if ((error != ERROR_LIMIT && error != ERROR_NO_MEMORY) ||
            staging_allowance(&task->client->staging) >= allowance)
            return error;
        plan(task, staged);
    }
}

static enum error run_staged(struct pipeline_task *task, const struct invocation *invocation,
                             struct staged staged, struct dgemmc_outcome *outcome) {
    plan(task, staged);
    double worthwhile = invocation->options.worthwhile;
    struct lease lease;
    enum error error =
        worthwhile > 0 ? offer_staged(task, &invocation->call, worthwhile) : ERROR_OK;
    if (!error)
        error = lease_memory(task, staged, &lease);
    if (error)
        return error;

    task->memory = lease.memory;
    task->max_devices = invocation->options.max_devices;
    task->flags = invocation->options.flags & ~(unsigned)DGEMMC_PROGRESS;
    /* The pieces of a large call are not small, urgent jobs. */
    if (task->cut.panels * task->cut.slabs > 1 && !(task->flags & DGEMMC_SIDE_LANE))
        task->flags |= DGEMMC_MAIN_LANE;
    struct pipeline_result result;
    error = pipeline_run(task, &result);
    staging_return(task->client, &lease, result.abandoned);
    *outcome = result.outcome;

    double bytes = cut_traffic(&task->problem, &task->cut).bytes, *speed = copy_speed(task);
    if (!error && bytes >= TIMED_BYTES_MIN && result.copy_seconds > 0)
        *speed += (bytes / result.copy_seconds / guessed_rate(task->threads) - *speed) / 4;
    return error;
}

static enum error run_shared(const struct pipeline_task *task, const struct invocation *invocation,
                             struct dgemmc_outcome *outcome) {
    double worthwhile = invocation->options.worthwhile;
    struct request request = {0};
    enum error error = ERROR_OK;
    if (worthwhile > 0)
        error = offer(task->connection, &invocation->call, worthwhile, task->limit);
    if (!error)
        error = job_send(task->client, task->connection, invocation, NULL, &request, task->limit);
    if (!error)
        error = request_wait(&request, task->limit);
    *outcome = job_outcome(&request, call_columns(&invocation->call));
    request_finish(&request);
    return error;
}

/* Nothing may be copied before the jobs that could write it have ended. */
static enum error await_predecessors(const struct dgemmc_options *options, struct limit limit) {
    for (size_t i = 0; i < options->after_count; i++) {
        struct request *earlier = &options->after[i]->request;
        enum error error = request_wait(earlier, limit);
        if (error && earlier->ended)
            return REPORT(ERROR_DEPENDENCY, "a job that this call was to follow failed: %s",
                          earlier->cause.text);
        if (error)
            return error;
    }
    return ERROR_OK;
}

/* A matrix that starts in shared memory and runs past its end cannot be read to stage it. */
static enum error check_spans(const struct dgemmc_client *client,
                              const struct invocation *invocation) {
    struct call call = invocation->call;
    enum error error = ERROR_OK;
    for (enum operand_name name = OPERAND_A; !error && name < OPERAND_COUNT; name++) {
        const char *data = call.operands[name].data;
        const struct region *region = regions_find(&client->regions, data);
        if (!region || !call_uses(&call, name))
            continue;
        call.operands[name].offset = (uint64_t)(data - region->memory);
        error = call_check_span(&call, name, region->bytes, thread_cause());
    }
    return error;
}

static bool is_private(const struct dgemmc_client *client, struct view view) {
    return view.rows > 0 && view.cols > 0 && !regions_find(&client->regions, view.data);
}

static enum error choose_staged(const struct pipeline_task *task,
                                const struct invocation *invocation, struct staged *staged) {
    const struct dgemmc_client *client = task->client;
    const struct problem *problem = &task->problem;
    *staged = (struct staged){is_private(client, problem->a), is_private(client, problem->b),
                              invocation->options.patience > 0 || is_private(client, problem->c)};
    if (staged->c && holds_touch(client, problem->c))
        return REPORT(ERROR_INVALID,
                      "patience copies the output, which a hold forbids: release it first");
    return staged->a || staged->b || staged->c ? check_spans(client, invocation) : ERROR_OK;
}

enum error stager_call(struct dgemmc_client *client, const struct invocation *invocation,
                       struct dgemmc_outcome *outcome) {
    const struct dgemmc_options *options = &invocation->options;
    if (options->flags & DGEMMC_GATED)
        return REPORT(ERROR_INVALID, "a blocking call cannot be gated: submit it instead");
    struct pipeline_task task = {
        .client = client,
        .limit = {INFINITY, options->patience > 0 ? options->patience : INFINITY}};
    struct staged staged = {0};
    enum error error = ERROR_OK;
    if (call_uses(&invocation->call, call_output(&invocation->call))) {
        task.problem = problem_of(invocation);
        error = choose_staged(&task, invocation, &staged);
    }
    bool stages = staged.a || staged.b || staged.c;
    if (!error && stages)
        error = await_predecessors(options, task.limit);
    if (!error)
        error = client_connection(client, task.limit, &task.connection);
    if (!error)
        error = holds_check(client, task.connection, invocation);
    if (!error)
        error = stages ? run_staged(&task, invocation, staged, outcome)
                       : run_shared(&task, invocation, outcome);
    connection_unref(task.connection);
    return error;
}
