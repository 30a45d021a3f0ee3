/* How the daemon's processor time grows with the number of clients, jobs, holds and blocks, and how
 * long another process waits meanwhile. Each load computes one product, cut into equal strips, so
 * one check covers all its jobs. */
#include "tests/bench/check.h"
#include "tests/bench/neighbour.h"
#include "tests/bench/sections.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>

enum { RUNS_MAX = 5, WAIT_MILLISECONDS_MAX = 50 };

/* How much dearer each client, job, hold or block may become. */
static const double GROWTH_MAX = 1.5;
/* A load is repeated until this much time has passed, since a short one is noisy. */
static const double REPEAT_SECONDS = 0.3;

enum axis { ROWS, COLUMNS, DEPTH };

struct work {
    struct dgemmc_client *client;
    const struct load *load;
    struct call whole;
    size_t count; /* of strips */
};

struct load {
    const char *name;
    bool (*run)(const struct work *work);
    struct shape strip;
    enum axis axis;    /* along which the strips follow each other */
    size_t largest;    /* count of strips */
    size_t factors[2]; /* by which the smaller counts fall short of that; the second may be 0 */
};

struct cost {
    double processor_seconds, longest_wait;
};

static struct shape whole_shape(const struct load *load, size_t count) {
    struct shape shape = load->strip;
    *(load->axis == ROWS ? &shape.m : load->axis == COLUMNS ? &shape.n : &shape.k) *= count;
    return shape;
}

/* Of rows or of columns. */
static struct call strip_of(const struct work *work, size_t index) {
    struct call strip = work->whole;
    strip.shape = work->load->strip;
    if (work->load->axis == ROWS) {
        strip.a += index * strip.shape.m;
        strip.c += index * strip.shape.m;
    } else {
        strip.b += index * strip.shape.n * strip.ldb;
        strip.c += index * strip.shape.n * strip.ldc;
    }
    return strip;
}

static bool submit(struct dgemmc_client *client, struct call call, unsigned flags,
                   struct dgemmc_job *after, struct dgemmc_job **job) {
    const struct dgemmc_options options = {
        .size = sizeof options, .flags = flags, .after = &after, .after_count = after != NULL};
    return product_submit(client, &call, &options, job);
}

static struct dgemmc_job **new_jobs(size_t count) {
    return allocate(count, sizeof(struct dgemmc_job *));
}

/* Waits for the jobs if all is `good` so far, and frees them and the array in any case. */
static bool finish(struct dgemmc_job **jobs, size_t count, bool good) {
    for (size_t i = 0; i < count && jobs[i]; i++) {
        good = good && product_succeeds(dgemmc_job_wait(jobs[i], -1), "dgemmd");
        dgemmc_job_free(jobs[i]);
    }
    free(jobs);
    return good;
}

static bool run_whole(const struct work *work) {
    struct dgemmc_job **jobs = new_jobs(1);
    return finish(jobs, 1, submit(work->client, work->whole, 0, NULL, jobs));
}

static bool submit_strips(const struct work *work, unsigned flags, struct dgemmc_job **jobs) {
    bool good = true;
    for (size_t i = 0; good && i < work->count; i++)
        good = submit(work->client, strip_of(work, i), flags, NULL, &jobs[i]);
    return good;
}

static bool run_unordered(const struct work *work) {
    struct dgemmc_job **jobs = new_jobs(work->count);
    return finish(jobs, work->count, submit_strips(work, 0, jobs));
}

static bool open_gate(const struct work *work, struct dgemmc_job *job) {
    return product_succeeds(dgemmc_job_ready(job, (int64_t)work->load->strip.n), "a gate");
}

/* The first job waits at a gate until the whole chain is queued. */
static bool run_chained(const struct work *work) {
    struct dgemmc_job **jobs = new_jobs(work->count);
    bool good = submit(work->client, strip_of(work, 0), DGEMMC_GATED, NULL, &jobs[0]);
    for (size_t i = 1; good && i < work->count; i++)
        good = submit(work->client, strip_of(work, i), 0, jobs[i - 1], &jobs[i]);
    return finish(jobs, work->count, good && open_gate(work, jobs[0]));
}

/* The last gate opens first, so that the jobs which can run stand behind those which cannot. */
static bool run_gated(const struct work *work) {
    struct dgemmc_job **jobs = new_jobs(work->count);
    bool good = submit_strips(work, DGEMMC_GATED, jobs);
    for (size_t i = work->count; good && i-- > 0;)
        good = open_gate(work, jobs[i]);
    return finish(jobs, work->count, good);
}

static bool run_held(const struct work *work) {
    struct dgemmc_hold **holds = allocate(work->count, sizeof(struct dgemmc_hold *));
    bool good = true;
    for (size_t i = 0; good && i < work->count; i++) {
        const struct call s = strip_of(work, i);
        good = product_succeeds(dgemmc_hold(work->client, DGEMMC_COL_MAJOR, (int64_t)s.shape.m,
                                            (int64_t)s.shape.n, s.c, (int64_t)s.ldc, &holds[i]),
                                "dgemmc_hold");
    }
    good = good && run_unordered(work);
    for (size_t i = 0; i < work->count && holds[i]; i++) {
        const enum dgemmc_error error = dgemmc_hold_release(holds[i]);
        good = good && product_succeeds(error, "dgemmc_hold_release");
    }
    free(holds);
    return good;
}

/* A connection with its own copy of one strip of columns. */
struct member {
    struct dgemmc_client *client;
    struct call call;
};

static bool member_open(struct member *member, struct call strip) {
    const struct counts n = shape_counts(strip.shape);
    void *memory = NULL;
    if (!product_succeeds(dgemmc_connect(NULL, &member->client), "dgemmc_connect") ||
        !product_succeeds(
            dgemmc_alloc(member->client, (n.a + n.b + n.c) * sizeof(double), 0, &memory),
            "dgemmc_alloc"))
        return false;
    double *a = memory;
    member->call = call_bind(strip.shape, a, a + n.a, a + n.a + n.b);
    memcpy(member->call.a, strip.a, n.a * sizeof(double));
    memcpy(member->call.b, strip.b, n.b * sizeof(double));
    memcpy(member->call.c, strip.c, n.c * sizeof(double));
    return true;
}

static bool run_clients(const struct work *work) {
    struct member *members = allocate(work->count, sizeof *members);
    struct dgemmc_job **jobs = new_jobs(work->count);
    bool good = true;
    for (size_t i = 0; good && i < work->count; i++)
        good = member_open(&members[i], strip_of(work, i));
    for (size_t i = 0; good && i < work->count; i++)
        good = submit(members[i].client, members[i].call, 0, NULL, &jobs[i]);
    good = finish(jobs, work->count, good);
    for (size_t i = 0; i < work->count && members[i].client; i++) {
        if (good)
            memcpy(strip_of(work, i).c, members[i].call.c,
                   shape_counts(work->load->strip).c * sizeof(double));
        dgemmc_disconnect(members[i].client);
    }
    free(members);
    return good;
}

static const struct load LOADS[] = {
    {"clients", run_clients, {.m = 96, .n = 96, .k = 96}, COLUMNS, 2000, {10}},
    {"unordered jobs", run_unordered, {.m = 16, .n = 16, .k = 16}, COLUMNS, 8000, {10}},
    {"chained jobs", run_chained, {.m = 16, .n = 16, .k = 16}, COLUMNS, 8000, {10}},
    {"gated jobs", run_gated, {.m = 16, .n = 16, .k = 16}, COLUMNS, 8000, {10}},
    {"held rows", run_held, {.m = 16, .n = 16, .k = 16}, ROWS, 8000, {10}},
    {"held columns", run_held, {.m = 16, .n = 16, .k = 16}, COLUMNS, 8000, {10}},
    {"m x 1 x 1", run_whole, {.m = 1, .n = 1, .k = 1}, ROWS, 1U << 26U, {10, 4}},
    {"1 x n x 1", run_whole, {.m = 1, .n = 1, .k = 1}, COLUMNS, 1U << 25U, {10}},
    {"1 x 1 x k", run_whole, {.m = 1, .n = 1, .k = 1}, DEPTH, 1U << 22U, {10}},
};

static bool run_watched(struct service *service, struct child *neighbour, const struct work *work,
                        struct cost *cost) {
    service_watch(service);
    neighbour_longest_wait(neighbour);
    const double before = service_processor_seconds(service);
    const bool good = work->load->run(work);
    cost->longest_wait = neighbour_longest_wait(neighbour);
    cost->processor_seconds = service_processor_seconds(service) - before;
    service_unwatch();
    return good && !isnan(cost->longest_wait);
}

/* The median processor time of a few runs, and the longest wait in any. All NaN on failure. */
static struct cost cost_of(struct bench *bench, struct child *neighbour, const struct work *work) {
    struct service *service = &bench->service;
    struct check *check = check_begin(&work->whole);
    const double flops = service_devices_count(service, "flops");
    const double end = now() + bench_effort(bench, 1, REPEAT_SECONDS).seconds;
    double samples[RUNS_MAX];
    double longest_wait = 0;
    size_t runs = 0;
    bool good = true;
    while (good && runs < RUNS_MAX && (runs == 0 || now() < end)) {
        struct cost cost;
        good = run_watched(service, neighbour, work, &cost);
        samples[runs++] = cost.processor_seconds;
        longest_wait = fmax(longest_wait, cost.longest_wait);
    }
    const char *name = work->load->name;
    good = good && (check_passes(check, runs) || report_failure("%s: wrong result", name)) &&
           (service_devices_count(service, "flops") - flops >=
                (double)runs * shape_flops(work->whole.shape) ||
            report_failure("%s: the devices did not do all the work", name));
    check_free(check);
    return good ? (struct cost){percentile(samples, runs, 0.5), longest_wait}
                : (struct cost){NAN, NAN};
}

/* The first `count` strips' worth of the same memory. */
static struct work part_of(struct work work, size_t count) {
    work.count = count;
    work.whole = call_bind(whole_shape(work.load, count), work.whole.a, work.whole.b, work.whole.c);
    return work;
}

/* Counts do not depend on the hardware's speed, so only --scale divides them. */
static size_t divisor(const struct bench *bench) {
    return MAX(bench->options->scale, 1);
}

static struct target at_most(const struct bench *bench, double bound) {
    return (struct target){divisor(bench) == 1 ? AT_MOST : NO_TARGET, bound};
}

static void report_growth(struct bench *bench, struct child *neighbour, const struct work *work) {
    const struct load *load = work->load;
    const struct work least = part_of(*work, work->count / load->factors[0]);
    service_watch(&bench->service);
    load->run(&least); /* a warm-up, in which the daemon pins the memory */
    service_unwatch();
    const struct cost large = cost_of(bench, neighbour, work);
    for (size_t i = 0; i < COUNT_OF(load->factors) && load->factors[i]; i++) {
        const struct work part = part_of(*work, work->count / load->factors[i]);
        const struct cost small = cost_of(bench, neighbour, &part);
        report_row((struct row){.name = name_format("%s, %zu", load->name, work->count).text,
                                .unit = "CPU s",
                                .value = large.processor_seconds,
                                .peer = name_format("%zu", part.count).text,
                                .peer_value = small.processor_seconds,
                                .target = at_most(bench, GROWTH_MAX * (double)load->factors[i])});
    }
    report_row((struct row){.name = name_format("%s, neighbour", load->name).text,
                            .unit = "ms",
                            .value = 1e3 * large.longest_wait,
                            .target = at_most(bench, WAIT_MILLISECONDS_MAX)});
}

/* Each client takes a few descriptors. */
static void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

void section_growth(struct bench *bench) {
    raise_descriptor_limit();
    for (size_t i = 0; i < COUNT_OF(LOADS) && bench_use(bench, &NO_POOL); i++) {
        const struct load *load = &LOADS[i];
        struct work work = {.client = bench->service.client,
                            .load = load,
                            .count = MAX(load->largest / divisor(bench), load->factors[0])};
        if (!product_new_call(work.client, whole_shape(load, work.count), &work.whole))
            continue;
        struct child neighbour;
        neighbour_start(&neighbour);
        report_growth(bench, &neighbour, &work);
        child_finish(&neighbour);
        product_free_call(work.client, &work.whole);
    }
}
