#include "client/lib/stager.h"

#include "client/lib/hold.h"
#include "client/lib/job.h"
#include "client/lib/pipeline.h"
#include "client/lib/team.h"

/* Bytes per second, until they have been measured. */
static const double THREAD_RATE = 5e9, TEAM_RATE = 25e9;
static const double TIMED_BYTES_MIN = 1 << 20; /* less than this measures the cache */

/* What one more job or hold costs, however small: two messages and the threads that they wake. */
static const double REQUEST_SECONDS = 50e-6;

static double guessed_rate(size_t threads) {
    double rate = THREAD_RATE * (double)threads;
    return rate < TEAM_RATE ? rate : TEAM_RATE;
}

/* Speeds are kept relative to the guess, which carries them over to teams of other sizes. */
static double *copy_speed(const struct staged_run *run) {
    return &run->client->staging.copy_speeds[run->threads > 1];
}

static enum error offer(struct connection *connection, const struct call *call, double seconds,
                        struct wait_limit limit) {
    struct message message = {.type = MESSAGE_OFFER, .call = *call, .seconds = seconds};
    return connection_call(connection, &message, limit);
}

/* The daemon judges the arithmetic as one job, so what the cut adds to that is taken off first. */
static enum error offer_staged(const struct staged_run *run, const struct invocation *invocation) {
    if (invocation->options.worthwhile == 0)
        return ERROR_OK;
    const double worthwhile = invocation->options.worthwhile;
    const struct traffic traffic = cut_traffic(&run->task, &run->cut);
    const double requests = cut_requests(&run->task, &run->cut);
    double *speed = copy_speed(run), rate = *speed * guessed_rate(run->threads);
    const double waiting = (requests - 1) * REQUEST_SECONDS, own = traffic.bytes / rate + waiting;
    enum error error = own < worthwhile
                           ? offer(run->connection, &invocation->call,
                                   worthwhile - traffic.exposed / rate - waiting, run->limit)
                           : REPORT(ERROR_DECLINED,
                                    "staging alone would take %.3g s (requests: %.0f), but only "
                                    "%.3g s is worthwhile",
                                    own, requests, worthwhile);
    /* One slow measurement must not keep away all the calls that would correct it. */
    if (error == ERROR_DECLINED && *speed < 1)
        *speed += (1 - *speed) / 64;
    return error;
}

static void plan(struct staged_run *run, struct staged staged) {
    struct staging *staging = &run->client->staging;
    run->cut = cut_choose(&run->task, staged, staging_allowance(staging));
    if (staging_review(staging, cut_bytes(&run->cut), run->client->settings.local_ranks))
        run->cut = cut_choose(&run->task, staged, staging_allowance(staging));
    run->threads =
        team_size(cut_traffic(&run->task, &run->cut).bytes, run->client->settings.copy_threads);
}

/* Makes do with less when the daemon's limits or this process's refuse the memory. */
static enum error lease_memory(struct staged_run *run, struct staged staged,
                               struct staging_lease *lease) {
    for (;;) {
        size_t allowance = staging_allowance(&run->client->staging);
        enum error error =
            staging_lease(run->client, run->connection, cut_bytes(&run->cut), run->limit, lease);
        if ((error != ERROR_LIMIT && error != ERROR_NO_MEMORY) ||
            staging_allowance(&run->client->staging) >= allowance)
            return error;
        plan(run, staged);
    }
}

/* A call that is declined should cost no memory, so the offer comes first. If the memory then
 * forces a finer cut, that one must be worthwhile too. */
static enum error prepare(struct staged_run *run, const struct invocation *invocation,
                          struct staged staged, struct staging_lease *lease) {
    plan(run, staged);
    const double offered = cut_requests(&run->task, &run->cut);
    enum error error = offer_staged(run, invocation);
    if (!error)
        error = lease_memory(run, staged, lease);
    if (error || cut_requests(&run->task, &run->cut) <= offered)
        return error;
    error = offer_staged(run, invocation);
    if (error)
        staging_return(run->client, lease, false);
    return error;
}

static enum error run_staged(struct staged_run *run, const struct invocation *invocation,
                             struct staged staged, struct dgemmc_outcome *outcome) {
    struct staging_lease lease;
    enum error error = prepare(run, invocation, staged, &lease);
    if (error)
        return error;

    run->memory = lease.memory;
    run->routine = invocation->call.routine;
    run->max_devices = invocation->options.max_devices;
    run->flags = invocation->options.flags & ~(unsigned)DGEMMC_PROGRESS;
    /* The pieces of a large call are not small, urgent jobs. */
    if (run->cut.panels * run->cut.slabs > 1 && !(run->flags & DGEMMC_SIDE_LANE))
        run->flags |= DGEMMC_MAIN_LANE;
    struct pipeline_result result;
    error = pipeline_run(run, &result);
    staging_return(run->client, &lease, result.abandoned);
    *outcome = result.outcome;

    double bytes = cut_traffic(&run->task, &run->cut).bytes, *speed = copy_speed(run);
    if (!error && bytes >= TIMED_BYTES_MIN && result.copy_seconds > 0)
        *speed += (bytes / result.copy_seconds / guessed_rate(run->threads) - *speed) / 4;
    return error;
}

static enum error run_shared(const struct staged_run *run, const struct invocation *invocation,
                             struct dgemmc_outcome *outcome) {
    double worthwhile = invocation->options.worthwhile;
    struct request request = {0};
    enum error error = ERROR_OK;
    if (worthwhile > 0)
        error = offer(run->connection, &invocation->call, worthwhile, run->limit);
    if (!error)
        error = job_send(run->client, run->connection, invocation, NULL, &request, run->limit);
    if (!error)
        error = request_wait(&request, run->limit);
    *outcome = job_outcome(&request, call_columns(&invocation->call));
    request_finish(&request);
    return error;
}

/* Nothing may be copied before the jobs that could write it have ended. */
static enum error await_predecessors(const struct dgemmc_options *options,
                                     struct wait_limit limit) {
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

static bool is_private(const struct dgemmc_client *client, struct matrix view) {
    return !matrix_is_empty(view) && !regions_find(&client->regions, view.data);
}

static enum error choose_staged(const struct staged_run *run, const struct invocation *invocation,
                                struct staged *staged) {
    const struct dgemmc_client *client = run->client;
    const struct task *task = &run->task;
    *staged = (struct staged){is_private(client, task->a), is_private(client, task->b),
                              (invocation->options.patience > 0 && !matrix_is_empty(task->c)) ||
                                  is_private(client, task->c)};
    if (staged->c && holds_touch(client, task->c))
        return REPORT(ERROR_INVALID,
                      "patience copies the output, which a hold forbids: release it first");
    return ERROR_OK;
}

/* To leave a call_rest(), an upper triangle runs from its last column back, as a lower one. */
static struct task task_of(const struct invocation *invocation) {
    struct task task = call_task(&invocation->call);
    if (invocation->resumable && task.c.structure == STRUCTURE_UPPER) {
        task.c = matrix_reverse(task.c);
        task.a.rows_reversed = task.b.cols_reversed = task.kind == TASK_PRODUCT;
    }
    return task;
}

enum error stager_call(struct dgemmc_client *client, const struct invocation *invocation,
                       struct dgemmc_outcome *outcome) {
    const struct dgemmc_options *options = &invocation->options;
    if (options->flags & DGEMMC_GATED)
        return REPORT(ERROR_INVALID, "a blocking call cannot be gated: submit it instead");
    struct staged_run run = {
        .client = client,
        .task = task_of(invocation),
        .limit = {INFINITY, options->patience > 0 ? options->patience : INFINITY}};
    struct staged staged = {0};
    enum error error = check_spans(client, invocation);
    /* The daemon sees only the copies of what is staged, and those never overlap. */
    if (!error)
        error = call_check_overlap(&invocation->call, thread_cause());
    if (!error)
        error = choose_staged(&run, invocation, &staged);
    bool stages = staged.a || staged.b || staged.c;
    if (!error && stages)
        error = await_predecessors(options, run.limit);
    if (!error)
        error = client_connection(client, run.limit, &run.connection);
    if (!error)
        error = client_check_call(client, run.connection, &invocation->call);
    if (!error)
        error = stages ? run_staged(&run, invocation, staged, outcome)
                       : run_shared(&run, invocation, outcome);
    connection_unref(run.connection);
    return error;
}
