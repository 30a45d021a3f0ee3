/* This daemon against another build of it. Both run at once, each with its own copy of the
 * matrices, and take turns at the same work, so that a host whose speed wanders slows both. */
#include "tests/bench/sections.h"
#include "tests/bench/sections/clients.h"

#include <math.h>

enum { OURS, BASELINE, DAEMONS };
enum { TURNS = 4, FIGURES_MAX = 3, LARGE_SIDE = 16384, UPDATE_DEPTH = 1024, STREAM_JOBS = 10 };

/* A figure has several turns, so each takes this share of the usual time. */
static const double TURN_EFFORT = 0.5;
/* The spread counts as noise within these bounds: a few turns may agree by chance, and wild ones
 * must not excuse a real loss. */
static const double NOISE_MIN = 0.02, NOISE_MAX = 0.1;

struct entrant {
    struct options options;
    struct bench bench;
    struct workers workers;
};

struct figures {
    double seconds[FIGURES_MAX];
};

struct comparison {
    const char *names[FIGURES_MAX];
    struct figures (*turn)(struct entrant *entrant);
    /* Optional, and not timed. `end` returns whether the figures stand. */
    void (*begin)(struct entrant *entrant);
    bool (*end)(struct entrant *entrant);
};

static struct shape cube(const struct entrant *e, size_t side) {
    return bench_shape(&e->bench, shape_cube(side));
}

static struct figures tiny_turn(struct entrant *e) {
    return (struct figures){{time_tiny(&e->bench)}};
}

static struct figures small_turn(struct entrant *e) {
    return (struct figures){{bench_time(&e->bench, &STANDARD, cube(e, 4096))}};
}

static struct figures large_turn(struct entrant *e) {
    return (struct figures){{bench_time(&e->bench, &STANDARD, cube(e, LARGE_SIDE))}};
}

static struct shape solve_shape(const struct entrant *e) {
    struct shape shape = cube(e, LARGE_SIDE);
    shape.family = FAMILY_TRSM;
    return shape;
}

static void solve_begin(struct entrant *e) {
    bench_fill(&e->bench, solve_shape(e), true);
}

static struct figures solve_turn(struct entrant *e) {
    return (struct figures){{bench_time(&e->bench, &STANDARD, solve_shape(e))}};
}

static bool solve_end(struct entrant *e) {
    bench_fill(&e->bench, solve_shape(e), false);
    return true;
}

static struct figures held_turn(struct entrant *e) {
    return (struct figures){
        {time_held(&e->bench, cube(e, LARGE_SIDE), bench_size(&e->bench, UPDATE_DEPTH))}};
}

static struct figures side_turn(struct entrant *e) {
    const struct side_times times =
        time_side(&e->bench, &STANDARD, cube(e, LARGE_SIDE), STREAM_JOBS);
    return (struct figures){{times.median, times.p99, times.stream}};
}

static void clients_begin(struct entrant *e) {
    bench_use(&e->bench, &STANDARD);
    workers_start(&e->workers, "dgemmd", bench_size(&e->bench, WORKER_SIDE));
    workers_run(&e->workers, 0, 0);
}

static struct figures clients_turn(struct entrant *e) {
    const double seconds = bench_effort(&e->bench, 1, 1.6).seconds;
    return (struct figures){{workers_run(&e->workers, 0, seconds).seconds}};
}

static bool clients_end(struct entrant *e) {
    return workers_finish(&e->workers);
}

static const struct comparison COMPARISONS[] = {
    {{"tiny round trip"}, .turn = tiny_turn},
    {{"small product"}, .turn = small_turn},
    {{"large product"}, .turn = large_turn},
    {{"DTRSM"}, .turn = solve_turn, .begin = solve_begin, .end = solve_end},
    {{"held updates"}, .turn = held_turn},
    {{"side job, median", "side job, p99", "the stream beside it"}, .turn = side_turn},
    {{"eight clients"}, .turn = clients_turn, .begin = clients_begin, .end = clients_end},
};

static void report_figure(const struct bench *bench, const char *name,
                          double seconds[DAEMONS][TURNS], bool good) {
    double ratios[TURNS];
    for (size_t turn = 0; turn < TURNS; turn++) {
        ratios[turn] = seconds[OURS][turn] / seconds[BASELINE][turn];
        good = good && isfinite(ratios[turn]);
    }
    const double spread = (percentile(ratios, TURNS, 1) - percentile(ratios, TURNS, 0)) / 2;
    const double noise = fmin(fmax(NOISE_MIN, round(1e3 * spread) / 1e3), NOISE_MAX);
    report_row(
        (struct row){.name = name,
                     .unit = "ms",
                     .value = good ? 1e3 * percentile(seconds[OURS], TURNS, 0.5) : NAN,
                     .peer = "baseline",
                     .peer_value = good ? 1e3 * percentile(seconds[BASELINE], TURNS, 0.5) : NAN,
                     .spread = good ? spread : 0,
                     .target = bench_at_most(bench, 1 + noise)});
}

static void compare(struct entrant entrants[DAEMONS], const struct comparison *comparison) {
    double seconds[FIGURES_MAX][DAEMONS][TURNS];
    for (size_t who = 0; comparison->begin && who < DAEMONS; who++)
        comparison->begin(&entrants[who]);
    for (size_t turn = 0; turn < TURNS; turn++) {
        for (size_t place = 0; place < DAEMONS; place++) {
            const size_t who = (turn + place) % DAEMONS; /* each goes first equally often */
            const struct figures figures = comparison->turn(&entrants[who]);
            for (size_t i = 0; i < FIGURES_MAX; i++)
                seconds[i][who][turn] = figures.seconds[i];
        }
    }
    bool good = true;
    for (size_t who = 0; comparison->end && who < DAEMONS; who++)
        good = comparison->end(&entrants[who]) && good;
    for (size_t i = 0; i < FIGURES_MAX && comparison->names[i]; i++)
        report_figure(&entrants[OURS].bench, comparison->names[i], seconds[i], good);
}

static bool entrant_open(struct entrant *e, const struct options *options, const char *daemon) {
    static const struct section MATRICES = {.side = LARGE_SIDE};
    e->options = *options;
    e->options.sections[0] = &MATRICES;
    e->options.section_count = 1;
    e->options.shape_count = 0;
    e->options.time *= TURN_EFFORT;
    e->options.profile = false;
    e->options.daemon = daemon;
    bench_open(&e->bench, &e->options);
    e->bench.times_afresh = true;
    return bench_use(&e->bench, &STANDARD);
}

static void entrant_close(struct entrant *e) {
    if (e->bench.service.variant && bench_at_full_size(&e->bench) &&
        !(service_devices_count(&e->bench.service, "flops") >
          service_count(&e->bench.service, "cpu", "flops")))
        report_failure("the CPU did most of the work");
    bench_close(&e->bench);
}

void section_baseline(struct bench *bench) {
    service_stop(&bench->service);
    struct entrant entrants[DAEMONS];
    bool good = entrant_open(&entrants[OURS], bench->options, NULL);
    good = entrant_open(&entrants[BASELINE], bench->options, bench->options->baseline) && good;
    for (size_t i = 0; good && i < COUNT_OF(COMPARISONS); i++)
        compare(entrants, &COMPARISONS[i]);
    for (size_t who = 0; who < DAEMONS; who++)
        entrant_close(&entrants[who]);
}
