/* When jobs are emulated, and what that gains, on a simulated GPU and in simulated time. */
#include "tests/system/support/testing.h"
#include "tests/unit/sched/simulation.h"

#include <math.h>

static const size_t roomy = (size_t)64 << 30;
/* An H100 computes at the first rate in a burst, and at the second when that is sustained. */
static const double burst_flops = 60e12, sustained_flops = 54e12;
static double fp64_flops;

enum kind { GEMM, GEMM_NT, GEMM_HELD, ZGEMM, SYRK, TRSM, LU, CHOLESKY };
enum outlook { EMULATED, NATIVE, EITHER };

static const struct shape {
    enum kind kind;
    size_t m, n, k;
    enum outlook outlook;
} shapes[] = {
    {GEMM, 512, 512, 512, NATIVE},
    {GEMM, 2048, 2048, 2048, NATIVE},
    {GEMM, 4096, 4096, 4096, NATIVE},
    {GEMM, 8192, 8192, 8192, NATIVE},
    {GEMM, 12288, 12288, 12288, EITHER},
    {GEMM, 16384, 16384, 16384, EITHER},
    {GEMM, 20000, 20001, 20002, EITHER},
    {GEMM, 24576, 24576, 24576, EMULATED},
    {GEMM, 32768, 32768, 32768, EMULATED},
    {GEMM, 32768, 32768, 128, NATIVE},
    {GEMM, 32768, 32768, 1024, NATIVE},
    {GEMM, 16384, 16384, 4096, NATIVE},
    {GEMM, 32768, 32768, 8192, EITHER},
    {GEMM, 65536, 1024, 16384, NATIVE},
    {GEMM, 1024, 65536, 16384, NATIVE},
    {GEMM, 2048, 2048, 262144, NATIVE},
    {GEMM, 8192, 8192, 131072, EITHER},
    {ZGEMM, 2048, 2048, 2048, NATIVE},
    {ZGEMM, 4096, 4096, 4096, EITHER},
    {ZGEMM, 8192, 8192, 8192, EITHER},
    {ZGEMM, 12288, 12288, 12288, EMULATED},
    {ZGEMM, 16384, 16384, 16384, EMULATED},
    {SYRK, 16384, 16384, 16384, EITHER},
    {SYRK, 32768, 32768, 32768, EITHER},
    {GEMM_HELD, 2048, 2048, 2048, EITHER},
    {GEMM_HELD, 4096, 4096, 4096, EITHER},
    {GEMM_HELD, 8192, 8192, 8192, EMULATED},
    {GEMM_HELD, 16384, 16384, 16384, EMULATED},
    {GEMM_HELD, 16384, 16384, 1024, EITHER},
    {GEMM_HELD, 16384, 16384, 256, NATIVE},
    {GEMM_NT, 32768, 32768, 32768, EMULATED},
    {GEMM_NT, 24576, 24576, 24576, EITHER},
    {TRSM, 16384, 16384, 0, EITHER},
    {TRSM, 32768, 32768, 0, EITHER},
    {LU, 4096, 4096, 0, NATIVE},
    {LU, 16384, 16384, 0, EITHER},
    {LU, 32768, 32768, 0, EITHER},
    {LU, 49152, 49152, 0, EMULATED},
    {CHOLESKY, 16384, 16384, 0, EITHER},
    {CHOLESKY, 32768, 32768, 0, EITHER},
    {CHOLESKY, 49152, 49152, 0, EMULATED},
};

static struct matrix of_complex(size_t rows, size_t cols) {
    struct matrix matrix = sim_gemm(2 * rows, cols, 1).c;
    matrix.rows = matrix.ld = rows;
    matrix.element = ELEMENT_DOUBLE_COMPLEX;
    return matrix;
}

static struct task task_of(struct shape shape) {
    const size_t m = shape.m, n = shape.n, k = shape.k;
    struct task product = sim_gemm(m, n, k);
    switch (shape.kind) {
    case ZGEMM:
        return task_product(1, of_complex(m, k), of_complex(k, n), 1, of_complex(m, n));
    case GEMM_NT:
        product.b = matrix_transpose(sim_gemm(n, k, 1).c);
        return product;
    case SYRK:
        product.c.structure = STRUCTURE_LOWER;
        return task_product(1, product.a, matrix_transpose(product.a), 1, product.c);
    case TRSM:
        return sim_trsm(m, n);
    case LU:
        return sim_lu(m, n);
    case CHOLESKY:
        return sim_cholesky(n);
    default:
        return product;
    }
}

enum trial { NEVER, PASSING, FAILING };

struct outcome {
    double seconds, longest_kernel;
    struct worker_report report;
};

static struct sim *one_gpu(enum trial trial, size_t budget) {
    struct sim *sim = sim_create(0);
    sim->next_emulates = trial == NEVER ? SIM_NEVER : SIM_AUTO;
    sim_add_device(sim, fp64_flops, budget);
    sim->devices[0].checks_fail = trial == FAILING;
    return sim;
}

/* Of the second product, which finds all three matrices on the device. */
static double time_held(struct sim *sim, struct task task) {
    struct sched_client *client = sched_client_open(sim->sched, 0);
    struct sched_hold *holds[] = {sched_hold(client, task.a), sched_hold(client, task.b),
                                  sched_hold(client, task.c)};
    struct sim_job job;
    double seconds = 0;
    for (int turn = 0; turn < 2; turn++) {
        sim_submit(client, task, (struct job_options){.lane = LANE_MAIN}, &job);
        seconds = sim_finish(sim, &job);
    }
    for (size_t i = 0; i < COUNT_OF(holds); i++) {
        job = (struct sim_job){.job = sched_fetch(holds[i], FETCH_DISCARD, &job)};
        sim_finish(sim, &job);
    }
    sched_client_close(client);
    return seconds;
}

static struct outcome run_alone(struct task task, bool held, enum trial trial, size_t budget) {
    struct sim *sim = one_gpu(trial, budget);
    struct outcome outcome = {.seconds = (held ? time_held : sim_time)(sim, task)};
    outcome.longest_kernel = sim->devices[0].longest_kernel;
    outcome.report = sched_device_report(sim->sched, 0);
    assert_true(sim->devices[0].memory_peak <= budget);
    sim_destroy(sim);
    return outcome;
}

static bool loses_little(struct shape shape, size_t budget) {
    static const char *const names[] = {"dgemm", "dgemm NT", "dgemm, held", "zgemm",
                                        "dsyrk", "dtrsm",    "dgetrf",      "dpotrf"};
    const struct task task = task_of(shape);
    const bool held = shape.kind == GEMM_HELD;
    const struct outcome never = run_alone(task, held, NEVER, budget),
                         passing = run_alone(task, held, PASSING, budget),
                         failing = run_alone(task, held, FAILING, budget);
    const bool emulated = passing.report.emulated_tiles > 0;
    /* Deep panels of a transposed B are wide too, so its first step starts later still. */
    const double failing_max = shape.kind == GEMM_NT ? 1.10 : 1.08;
    const bool right =
        passing.seconds <= 1.02 * never.seconds && failing.seconds <= failing_max * never.seconds &&
        (shape.outlook == EITHER || emulated == (shape.outlook == EMULATED)) &&
        (shape.outlook != EMULATED || passing.seconds < 0.9 * never.seconds) &&
        fabs(failing.report.flops - passing.report.flops) <= 1e-9 * passing.report.flops;
    print_message("simulation: %s %zu, %zu, %zu in %zu MiB: %s in %.3f of the time, or %.3f if it "
                  "fails; steps of %.1f ms and %.1f%s\n",
                  names[shape.kind], shape.m, shape.n, shape.k, budget >> 20,
                  emulated ? "emulated" : "native", passing.seconds / never.seconds,
                  failing.seconds / never.seconds, 1e3 * passing.longest_kernel,
                  1e3 * failing.longest_kernel, right ? "" : ": WRONG");
    return right;
}

static void emulation_is_chosen_where_it_gains_and_costs_little_where_it_fails(void **state) {
    (void)state;
    size_t wrong = 0;
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        wrong += !loses_little(shapes[i], roomy);
    assert_int_equal(wrong, 0);
}

static void no_budget_makes_it_a_loss(void **state) {
    (void)state;
    static const struct shape large[] = {{GEMM, 32768, 32768, 32768, EITHER},
                                         {ZGEMM, 16384, 16384, 16384, EITHER},
                                         {TRSM, 32768, 32768, 0, EITHER},
                                         {LU, 32768, 32768, 0, EITHER}};
    size_t wrong = 0;
    for (size_t budget = (size_t)512 << 20; budget < roomy; budget *= 2)
        for (size_t i = 0; i < COUNT_OF(large); i++)
            wrong += !loses_little(large[i], budget);
    assert_int_equal(wrong, 0);
}

/* Its A does not stay on the device, but each panel serves a whole group of blocks. */
static void a_gain_is_taken_where_a_streams(void **state) {
    (void)state;
    assert_true(
        loses_little((struct shape){ZGEMM, 16384, 16384, 16384, EMULATED}, (size_t)8 << 30));
}

/* As shares of the time without emulation. */
struct worst {
    double passing, failing;
};

static struct worst worst_of(enum routine_id routine, enum element element) {
    static const size_t edges[] = {8192, 12288, 16384, 24576, 32768};
    const size_t budget = (size_t)39 << 30; /* an H100's */
    struct worst worst = {0, 0};
    for (size_t i = 0; i < COUNT_OF(edges) * SIM_FORMS; i++) {
        const size_t edge = edges[i / SIM_FORMS];
        const struct task task = sim_routine(routine, element, edge, edge, edge, i % SIM_FORMS);
        const struct outcome passing = run_alone(task, false, PASSING, budget);
        if (!passing.report.emulated_tiles)
            continue;
        const double never = run_alone(task, false, NEVER, budget).seconds,
                     failing = run_alone(task, false, FAILING, budget).seconds;
        require(isfinite(passing.seconds / never) && isfinite(failing / never));
        worst.passing = fmax(worst.passing, passing.seconds / never);
        worst.failing = fmax(worst.failing, failing / never);
    }
    return worst;
}

/* A job that fails the check keeps the plan that was made for emulation. That costs a complex
 * triangle more than it does a square. */
static void check_every_routine(double failing_max) {
    static const enum element elements[] = {ELEMENT_DOUBLE, ELEMENT_DOUBLE_COMPLEX};
    for (enum routine_id routine = ROUTINE_GEMM; routine < ROUTINE_END; routine++) {
        for (size_t i = 0; i < COUNT_OF(elements); i++) {
            if (!routine_is_blas(routine, elements[i]))
                continue;
            const struct worst worst = worst_of(routine, elements[i]);
            print_message(
                "simulation: %s: emulated in up to %.3f of the time, or %.3f if it fails\n",
                routine_name(routine, elements[i]).text, worst.passing, worst.failing);
            assert_true(worst.passing > 0 || elements[i] == ELEMENT_DOUBLE);
            assert_true(worst.passing < 1 && worst.failing < failing_max);
        }
    }
}

static void no_routine_is_emulated_at_a_loss(void **state) {
    (void)state;
    check_every_routine(1.25);
}

/* Smaller jobs are then emulated too, and their late start weighs more if the check fails. */
static void nor_is_any_at_the_sustained_rate(void **state) {
    (void)state;
    fp64_flops = sustained_flops;
    check_every_routine(1.3);
}

/* The job must stay on the device, with emulation or without. */
static void panels_fit_tiny_budgets(void **state) {
    (void)state;
    static const struct shape small[] = {{GEMM, 1500, 1400, 1300, EITHER},
                                         {ZGEMM, 900, 800, 700, EITHER},
                                         {SYRK, 900, 900, 700, EITHER}};
    uint64_t emulated = 0;
    for (size_t budget = 8 << 20; budget <= 512 << 20; budget += budget / 2) {
        for (size_t i = 0; i < COUNT_OF(small); i++) {
            struct sim *sim = sim_create(0);
            sim->next_emulates = SIM_ALWAYS;
            sim_add_device(sim, fp64_flops, budget);
            sim_time(sim, task_of(small[i]));
            assert_int_equal(sched_cpu_report(sim->sched).tiles, 0);
            assert_true(sim->devices[0].memory_peak <= budget);
            emulated += sched_device_report(sim->sched, 0).emulated_tiles;
            sim_destroy(sim);
        }
    }
    assert_true(emulated > 0);
}

static double longest_side_job(struct shape shape) {
    struct sim *sim = one_gpu(PASSING, roomy);
    struct sched_client *client = sched_client_open(sim->sched, 0),
                        *other = sched_client_open(sim->sched, 0);
    struct sim_job large, small;
    double longest = 0;
    sim_submit(client, task_of(shape), (struct job_options){.lane = LANE_MAIN}, &large);
    while (large.ended == 0) {
        sim_submit(other, sim_gemm(1024, 1024, 1024), (struct job_options){.lane = LANE_SIDE},
                   &small);
        longest = fmax(longest, sim_finish(sim, &small));
        sim_run_until(sim, sim_now() + 7e-3);
    }
    assert_true(sched_device_report(sim->sched, 0).emulated_tiles > 0);
    sched_client_close(client);
    sched_client_close(other);
    sim_destroy(sim);
    return longest;
}

static void the_side_lane_stays_quick(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        if (shapes[i].outlook != EMULATED || shapes[i].kind == GEMM_HELD)
            continue;
        const double longest = longest_side_job(shapes[i]);
        print_message("simulation: side jobs take up to %.1f ms\n", 1e3 * longest);
        assert_true(longest < 10e-3);
    }
}

static int at_the_burst_rate(void **state) {
    (void)state;
    fp64_flops = burst_flops;
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(emulation_is_chosen_where_it_gains_and_costs_little_where_it_fails),
        cmocka_unit_test(no_budget_makes_it_a_loss),
        cmocka_unit_test(a_gain_is_taken_where_a_streams),
        cmocka_unit_test(no_routine_is_emulated_at_a_loss),
        cmocka_unit_test_teardown(nor_is_any_at_the_sustained_rate, at_the_burst_rate),
        cmocka_unit_test(panels_fit_tiny_budgets),
        cmocka_unit_test(the_side_lane_stays_quick),
    };
    return cmocka_run_group_tests(tests, at_the_burst_rate, NULL);
}
