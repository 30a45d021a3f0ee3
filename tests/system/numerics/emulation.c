/* Emulated products in every kind of job. The tile counts show which way each went. */
#include "tests/system/numerics/emulated.h"
#include "tests/system/numerics/groups.h"
#include "tests/system/numerics/linear.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ALWAYS(...) ON_DEVICE("--emulate", "always", __VA_ARGS__)

static int64_t sized(int64_t on_pocl, int64_t on_gpu) {
    return test_on_gpu() ? on_gpu : on_pocl;
}

static void the_status_names_the_kernel(void **state) {
    (void)state;
    const char *kernel_asked = test_setting("DGEMMD_TEST_INT8_KERNEL", "auto");
    assert_false(status_is(rig.dgemmd, "devices.0.int8_kernel", ""));
    assert_true(strcmp(kernel_asked, "auto") == 0 ||
                status_is(rig.dgemmd, "devices.0.int8_kernel", kernel_asked));
}

static void check_way(struct operation *operation, const struct dgemmc_options *options,
                      enum way wanted) {
    assert_true(way_is(way_of(operation, options), wanted, operation));
    assert_true(operation_is_right(operation));
}

static void a_reproducible_job_is_not_emulated(void **state) {
    (void)state;
    struct operation product = plain_product('d');
    check_way(&product, OPTIONS(.flags = DGEMMC_REPRODUCIBLE), UNTRIED);
    check_way(&product, NULL, EMULATED);
    operation_free(&product);
}

static void assert_metric(const char *metrics, const char *name, double wanted) {
    char *start = text_format("\ndgemmd_device_%s_total{", name);
    const char *line = strstr(metrics, start);
    require(line && strchr(line, '}'));
    assert_true(strtod(strchr(line, '}') + 1, NULL) == wanted);
    free(start);
}

static void the_trace_and_the_metrics_show_both_ways(void **state) {
    (void)state;
    struct operation product = plain_product('d');
    check_way(&product, NULL, EMULATED);
    array_set_part(&product.matrices[MATRIX_A], 0, 0, 0, NAN);
    assert_true(way_of(&product, NULL) & FELL_BACK);
    operation_free(&product);

    char *trace = NULL;
    assert_ok(dgemmc_command(rig.client, WORDS("trace"), 1, &trace));
    assert_true(strstr(trace, "\"emulate\"") && strstr(trace, "\"fall back\""));
    free(trace);
    struct output metrics =
        process_run(WORDS(dgemmctl_program(), "--socket", rig.dgemmd->socket, "metrics"), NULL);
    assert_metric(metrics.out, "emulated_tiles", verdicts_now().emulated);
    assert_metric(metrics.out, "fallback_tiles", verdicts_now().fell_back);
    output_free(&metrics);
}

static double four_orders_apart(struct entry entry) {
    return ldexp(entry.value, entry.k % 2 == entry.matrix ? 0 : -4);
}

/* The first B needs no more moduli, the second has the held panel of A converted again, and the
 * third must follow that. The fourth fails, and leaves the panel fit for the fifth. */
static void a_held_panel_serves_products_that_need_different_moduli(void **state) {
    (void)state;
    for (const char *type = "dz"; *type; type++) {
        struct operation product = plain_product(*type);
        product_rewrite(&product, four_orders_apart);
        struct dgemmc_hold *hold = NULL;
        assert_ok(array_hold(&product.matrices[MATRIX_A], &hold));
        const struct array *b = &product.matrices[MATRIX_B];
        for (int turn = 0; turn < 5; turn++) {
            for (int64_t at = 0; at < b->rows * b->cols; at++) {
                const int64_t k = at % b->rows;
                const double size = k % 2 == (turn == 1) ? 1 : 1.0 / 16;
                array_set(b, k, at / b->rows,
                          (struct number){size * rng_real(&rig.rng), size * rng_real(&rig.rng)});
            }
            if (turn == 3)
                array_set_part(b, 0, 0, 0, INFINITY);
            const struct traffic start = traffic_now();
            const enum way way = way_of(&product, NULL);
            assert_true(turn == 3 ? (way & FELL_BACK) && operation_is_right(&product)
                                  : way == EMULATED && share_of_bound(&product) <= 1);
            assert_true(!turn ||
                        traffic_since(start).up == (double)(b->rows * b->cols * type_bytes(*type)));
        }
        assert_ok(dgemmc_hold_release(hold));
        operation_free(&product);
    }
}

/* A slab that crosses a diagonal may have too few products in some element, and fall back. */
static bool is_emulated(struct operation_shape shape) {
    struct operation operation = rig_operation(shape);
    if (shape.integers && shape.blas->family == TRSM) {
        /* This makes right-hand sides whose solution is small integers. */
        operation.blas = blas_of(TRMM, shape.blas->name[0]);
        way_of(&operation, NULL);
        operation.blas = shape.blas;
    }
    const enum way way = way_of(&operation, NULL);
    const bool right = way_is(way & EMULATED, EMULATED, &operation) &&
                       (shape.integers ? operation_projects_exactly(&operation, &rig.rng)
                                       : operation_is_right(&operation));
    operation_free(&operation);
    return right;
}

/* The results of integers can be checked quickly, however large. */
static bool routine_is_emulated(const struct blas *blas) {
    return is_emulated(test_on_gpu() ? exact_shape_of(blas, 700, 450, 600)
                                     : shape_of(blas, 100, 70, 100));
}

static void every_routine_is_emulated(void **state) {
    (void)state;
    each_routine_on_intended_workers(routine_is_emulated);
}

static void factorisations_are_emulated(void **state) {
    (void)state;
    for (int i = 0; i < 8; i++) {
        struct linear linear =
            linear_new(linear_shape_of(i / 4 ? POTRF : GETRF, "dzsc"[i % 4], sized(197, 1543), 0));
        const struct verdict_counts start = verdicts_now();
        linear_remember(&linear);
        assert_int_equal(linear_finish(linear_submit(&linear, NULL)), 0);
        assert_true(linear_is_right(&linear));
        assert_true(way_since(start) & EMULATED);
        linear_free(&linear);
    }
}

static void a_nan_sends_only_its_own_blocks_back(void **state) {
    (void)state;
    struct operation product =
        rig_operation(shape_of(blas_named("dgemm"), sized(128, 512), sized(128, 512), 64));
    array_set_part(&product.matrices[MATRIX_A], 5, 5, 0, NAN);
    const struct verdict_counts start = verdicts_now();
    check_way(&product, NULL, BOTH_WAYS);
    const struct verdict_counts end = verdicts_now();
    assert_true(end.emulated - start.emulated == 2 && end.fell_back - start.fell_back == 2);
    operation_free(&product);
}

/* A reproducible job is planned for FP64, and finds the blocks that an emulated one left. */
static void holds_pass_between_emulated_and_fp64_jobs(void **state) {
    (void)state;
    for (const char *type = "dz"; *type; type++) {
        struct operation product =
            rig_operation(exact_shape_of(blas_of(GEMM, *type), sized(70, 300), sized(70, 280), 64));
        struct dgemmc_hold *holds[MATRIX_COUNT];
        for (int i = 0; i < MATRIX_COUNT; i++)
            assert_ok(array_hold(&product.matrices[i], &holds[i]));
        for (int turn = 0; turn < 4; turn++) {
            const struct verdict_counts start = verdicts_now();
            assert_ok(operation_call(rig.client, &product,
                                     OPTIONS(.flags = turn % 2 ? DGEMMC_REPRODUCIBLE : 0), NULL));
            assert_true(way_is(way_since(start), turn % 2 ? UNTRIED : EMULATED, &product));
            if (turn)
                operation_compute_before(&product);
        }
        for (int i = 0; i < MATRIX_COUNT; i++)
            assert_ok(dgemmc_hold_release(holds[i]));
        assert_true(operation_projects_exactly(&product, &rig.rng));
        operation_free(&product);
    }
}

/* A sixteenth of it is about the least scratch memory that the kernels can use. */
static int64_t small_budget(void) {
    return sized(8, 96) << 20;
}

/* The planes of a block's products do not fit the scratch memory, so each step goes in parts. */
static void large_jobs_keep_a_small_budget(void **state) {
    (void)state;
    static const char *const names[] = {"dgemm", "zgemm", "dsyrk", "dtrmm", "dtrsm"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const int64_t edge = sized(350, 2500) / type_parts(names[i][0]);
        assert_true(
            is_emulated(exact_shape_of(blas_named(names[i]), edge + 3, 2 * edge + 1, edge - 5)));
    }
    assert_in_range(injection->device_bytes_peak, 1, small_budget());
}

static void nothing_is_emulated(void **state) {
    (void)state;
    struct operation product = plain_product('d');
    check_way(&product, NULL, UNTRIED);
    json_t *status = dgemmd_status(rig.dgemmd);
    assert_true(json_is_null(json_at(status, "devices.0.int8_kernel")));
    json_decref(status);
    operation_free(&product);
}

/* Which launch of the job the driver refuses. The tenth comes between the decision for more moduli
 * and the conversion to them. */
static long refused_launch;

static void a_refused_launch_leaves_no_panel_half_converted(void **state) {
    (void)state;
    struct operation product = plain_product('d');
    struct dgemmc_hold *holds[2];
    product_rewrite(&product, four_orders_apart);
    for (int i = 0; i < 2; i++)
        assert_ok(array_hold(&product.matrices[i], &holds[i]));
    inject("clEnqueueNDRangeKernel", MISCHIEF_NO_MEMORY, refused_launch);
    way_of(&product, NULL);
    assert_true(injection_has_struck() && operation_is_right(&product));
    array_erase(&product.matrices[MATRIX_C]);
    assert_eventually(way_of(&product, NULL) == EMULATED);
    assert_true(share_of_bound(&product) <= 1);
    for (int i = 0; i < 2; i++)
        assert_ok(dgemmc_hold_release(holds[i]));
    operation_free(&product);
}

/* A driver may allocate a block only at its first use, which comes late among the launches of an
 * emulated step. The held output would be lost if that step could not be tried again. */
static void a_step_that_is_refused_before_it_writes_is_tried_again(void **state) {
    (void)state;
    enum { LAUNCH_OF_REBUILDING = 7 }; /* if both panels are converted already */
    struct operation product = rig_operation(exact_shape_of(blas_named("dgemm"), 48, 32, 64));
    product.beta = (struct number){1, 0};
    struct dgemmc_hold *holds[MATRIX_COUNT];
    for (int i = 0; i < MATRIX_COUNT; i++)
        assert_ok(array_hold(&product.matrices[i], &holds[i]));
    assert_ok(operation_call(rig.client, &product, NULL, NULL));
    inject("clEnqueueNDRangeKernel", MISCHIEF_NO_MEMORY, LAUNCH_OF_REBUILDING);
    assert_ok(operation_call(rig.client, &product, NULL, NULL));
    assert_true(injection_has_struck());
    operation_compute_before(&product);
    for (int i = 0; i < MATRIX_COUNT; i++)
        assert_ok(dgemmc_hold_release(holds[i]));
    assert_true(operation_projects_exactly(&product, &rig.rng));
    operation_free(&product);
}

/* Verdicts are read among the downloads, so they come late if those do. */
static void verdicts_keep_their_blocks_behind_slow_downloads(void **state) {
    valve_slow(COMMAND_DOWNLOAD, 0.02);
    a_nan_sends_only_its_own_blocks_back(state);
}

/* It leaves the daemon degraded, which a RIG_TEST would not accept. */
static void a_device_that_fails_in_an_emulated_job_is_survived(void **state) {
    rig_connect(state);
    struct operation product =
        rig_operation(shape_of(blas_named("dgemm"), sized(130, 520), sized(130, 260), 128));
    struct dgemmc_outcome outcome = {.size = sizeof outcome};
    check_way(&product, NULL, EMULATED);
    operation_remember(&product);
    valve_slow(COMMAND_DOWNLOAD, 0.02); /* so that finished steps wait for their verdicts */
    inject("clEnqueueNDRangeKernel", MISCHIEF_ERROR, 60);
    const enum dgemmc_error error =
        operation_call(rig.client, &product, OPTIONS(.outcome = &outcome), NULL);
    assert_true(injection_has_struck());
    assert_error(error, error ? DGEMMC_DEVICE : DGEMMC_OK);
    assert_true(error ? operation_matches(&product, outcome.done, outcome.touched)
                      : operation_is_right(&product));
    assert_eventually(status_is(rig.dgemmd, "devices.0.mode", "failed"));
    operation_free(&product);
    dgemmc_disconnect(rig.client);
}

static int run_checked(void) {
    const struct CMUnitTest whole[] = {
        RIG_TEST(the_status_names_the_kernel),
        RIG_TEST(the_trace_and_the_metrics_show_both_ways),
        RIG_TEST(a_reproducible_job_is_not_emulated),
        RIG_TEST(a_held_panel_serves_products_that_need_different_moduli),
        RIG_TEST(factorisations_are_emulated),
    };
    const struct CMUnitTest tiled[] = {
        RIG_TEST(every_routine_is_emulated),
        RIG_TEST(a_nan_sends_only_its_own_blocks_back),
        RIG_TEST(verdicts_keep_their_blocks_behind_slow_downloads),
        RIG_TEST(holds_pass_between_emulated_and_fp64_jobs),
        cmocka_unit_test(a_device_that_fails_in_an_emulated_job_is_survived),
    };
    const struct CMUnitTest tight[] = {RIG_TEST(large_jobs_keep_a_small_budget)};
    char budget[24];
    snprintf(budget, sizeof budget, "%ldM", (long)(small_budget() >> 20));
    int failed =
        rig_run_with("emulation", ALWAYS("--single", "widened"), whole, emulation_input_tests);
    failed += rig_run("emulation in tiles",
                      ALWAYS("--single", "widened", "--tile", test_on_gpu() ? "256" : "64"), tiled);
    return failed +
           rig_run("emulation in a small budget", ALWAYS("--device-memory", budget), tight);
}

/* Every element passes with the fewest moduli, but for the self-test's bound that none can keep. */
static int run_unchecked(void) {
    struct rig_settings settings = ON_DEVICE("--emulate", "always");
    settings.edit = (struct source_edit){"fmin(bound, fmin(left.w, right.w) / 2) * magnitude",
                                         "bound < 0.5f ? 0 : INFINITY"};
    return rig_run_lists("emulation without its check", settings, &emulation_unchecked_tests, 1);
}

static int run_refusals(void) {
    const struct CMUnitTest tests[] = {RIG_TEST(a_refused_launch_leaves_no_panel_half_converted)};
    const struct CMUnitTest held[] = {
        RIG_TEST(a_step_that_is_refused_before_it_writes_is_tried_again)};
    const long last = test_long() ? 14 : 10;
    int failed =
        rig_run("emulation of held output with a refusal", ON_DEVICE("--emulate", "always"), held);
    for (refused_launch = test_long() ? 1 : last; refused_launch <= last; refused_launch++)
        failed += rig_run("emulation with a refusal", ON_DEVICE("--emulate", "always"), tests);
    return failed;
}

static int run_without(void) {
    const struct CMUnitTest tests[] = {RIG_TEST(nothing_is_emulated)};
    struct rig_settings unbuilt = ON_DEVICE("--emulate", "always", "--int8-kernel", "int8-plain"),
                        wrong = unbuilt;
    unbuilt.edit = (struct source_edit){"#define SLOT 128", "#error refused"};
    wrong.edit = (struct source_edit){"+= upper * column", "+= lower * column"};
    return rig_run("no emulation", ON_DEVICE("--emulate", "never"), tests) +
           rig_run("an int8 kernel that does not build", unbuilt, tests) +
           rig_run("an int8 kernel that is wrong", wrong, tests);
}

int test_emulation(void) {
    return run_checked() + run_unchecked() + run_refusals() + run_without();
}
