/* Steering a job: order, gates, progress, lookahead, lanes, cancelling and draining. The injector's
 * valves stop a job in mid-flight, so that no test depends on how fast the device is. */
#include "tests/system/numerics/groups.h"
#include "tests/system/numerics/projection.h"

#include <math.h>

enum { ROWS = 70, COLUMNS = 640, DEPTH = 40 }; /* 3 x 20 tiles */

static struct product wide_product(bool row_major) {
    struct product_shape shape = {ROWS, COLUMNS, DEPTH, .transb = true, .alpha = 1.5, .beta = -1};
    if (row_major)
        shape = (struct product_shape){COLUMNS, ROWS, DEPTH, true, .alpha = 1.5, .beta = -1};
    return product_new(rig.client, shape, &rig.rng);
}

static void assert_right_and_free(struct product *product) {
    assert_true(product_is_right(product));
    product_free(product);
}

static void a_chain_runs_in_order(void **state) {
    (void)state;
    enum { LINKS = 5, N = 70 };
    struct product_shape shape = {N, N, N, .alpha = 0.2, .beta = 1};
    struct product links[LINKS];
    struct dgemmc_job *jobs[LINKS + 1];
    valve_shut_after(COMMAND_DOWNLOAD, 0);
    for (int i = 0; i < LINKS; i++) {
        links[i] = product_new(rig.client, shape, &rig.rng);
        if (i) {
            grid_free(&links[i].b);
            links[i].b = grid_op(links[i - 1].c, DGEMMC_NO_TRANS);
        }
        jobs[i] =
            rig_submit(&links[i], i ? OPTIONS(.after = &jobs[i - 1], .after_count = 1) : NULL);
    }
    struct solve solve = solve_new(rig.client, 0, N, N, &rig.rng);
    struct product feed = {DGEMMC_NO_TRANS, DGEMMC_NO_TRANS,    1,           0,
                           links[0].a,      links[LINKS - 1].c, .c = solve.b};
    jobs[LINKS] = rig_submit(&feed, OPTIONS(.after = jobs, .after_count = LINKS));
    struct dgemmc_job *last = NULL;
    assert_ok(
        solve_submit(rig.client, &solve, OPTIONS(.after = &jobs[LINKS], .after_count = 1), &last));
    catch_up();
    injection_lift();
    job_finish(last);
    reference_multiply(1, feed.a, feed.b, 0, solve.before);
    assert_true(solve_projects_right(&solve, &rig.rng));
    solve_free(&solve);
    job_finish(jobs[LINKS]);
    for (int i = LINKS - 1; i >= 0; i--) {
        assert_true(dgemmc_job_test(jobs[i]));
        job_finish(jobs[i]);
        assert_right_and_free(&links[i]);
    }
}

static void a_cancelled_job_fails_those_that_follow_it(void **state) {
    (void)state;
    struct product product = wide_product(false);
    struct dgemmc_job *jobs[4] = {rig_submit(&product, OPTIONS(.flags = DGEMMC_GATED))};
    jobs[1] = rig_submit(&product, OPTIONS(.after = &jobs[0], .after_count = 1));
    jobs[2] = rig_submit(&product, OPTIONS(.after = &jobs[1], .after_count = 1));
    assert_ok(dgemmc_job_cancel(jobs[0]));
    assert_error(dgemmc_job_wait(jobs[0], TEST_PATIENCE), DGEMMC_CANCELLED);
    for (int i = 1; i < 3; i++) {
        assert_error(dgemmc_job_wait(jobs[i], TEST_PATIENCE), DGEMMC_DEPENDENCY);
        assert_int_equal(outcome_of(jobs[i]).touched, 0);
    }
    /* So does one that had ended before. */
    enum dgemmc_error error =
        product_submit(rig.client, &product, OPTIONS(.after = jobs, .after_count = 1), &jobs[3]);
    assert_error(error ? error : dgemmc_job_wait(jobs[3], TEST_PATIENCE), DGEMMC_DEPENDENCY);
    assert_true(product_matches(&product, 0, 0));
    for (int i = 0; i < (error ? 3 : 4); i++)
        dgemmc_job_free(jobs[i]);
    product_free(&product);
}

/* Everything past the gate is NaN until the gate moves, so an early read spoils the result. */
static void check_gate(bool row_major, unsigned flags) {
    static const int64_t gates[] = {1, 32, 33, 100, 351, COLUMNS};
    struct product product = wide_product(row_major), source = product;
    source.a = grid_clone(product.a);
    source.b = grid_clone(product.b);
    grid_fill(product.a, NAN);
    grid_fill(product.b, NAN);
    grid_fill(product.c, NAN);
    struct dgemmc_job *job =
        rig_submit(&product, OPTIONS(.flags = DGEMMC_GATED | DGEMMC_PROGRESS | flags));
    catch_up();
    assert_error(dgemmc_job_wait_columns(job, 1, 0.02), DGEMMC_TIMEOUT);
    for (size_t i = 0; i < COUNT_OF(gates); i++) {
        int64_t from = i ? gates[i - 1] : 0;
        struct product to = product_columns(&product, from, gates[i]);
        struct product values = product_columns(&source, from, gates[i]);
        assert_true(grid_is_all(product_columns(&product, from, COLUMNS).c, NAN));
        grid_copy(to.a, values.a);
        grid_copy(to.b, values.b);
        grid_copy(to.c, to.before);
        assert_ok(dgemmc_job_ready(job, gates[i]));
        assert_ok(dgemmc_job_wait_columns(job, gates[i], TEST_PATIENCE));
        assert_int_equal(outcome_of(job).done, gates[i]);
        assert_true(product_is_right(&to));
    }
    job_finish(job);
    grid_free(&source.a);
    grid_free(&source.b);
    assert_right_and_free(&product);
}

static void nothing_is_read_past_a_gate(void **state) {
    (void)state;
    struct tiles start = tiles_now(rig.dgemmd);
    check_gate(false, 0);
    check_gate(true, 0);
    check_gate(false, DGEMMC_VERIFIED);
    assert_intended_workers_since(start);
}

static void a_gated_job_that_only_scales_waits_too(void **state) {
    (void)state;
    struct product product = wide_product(false);
    product.alpha = 0;
    struct dgemmc_job *job = rig_submit(&product, OPTIONS(.flags = DGEMMC_GATED | DGEMMC_PROGRESS));
    assert_ok(dgemmc_job_ready(job, 50));
    assert_ok(dgemmc_job_wait_columns(job, 50, TEST_PATIENCE));
    assert_true(product_matches(&product, 50, 50));
    assert_ok(dgemmc_job_ready(job, COLUMNS));
    job_finish(job);
    assert_right_and_free(&product);
}

static void a_job_at_its_gate_holds_up_nobody_and_ends_with_its_client(void **state) {
    (void)state;
    struct dgemmc_client *other = dgemmd_connect(rig.dgemmd);
    struct product gated = product_random(other, 100, 100, 100, &rig.rng);
    struct dgemmc_job *job = NULL;
    assert_ok(
        product_submit(other, &gated, OPTIONS(.flags = DGEMMC_GATED | DGEMMC_PROGRESS), &job));
    assert_ok(dgemmc_job_ready(job, 40));
    assert_ok(dgemmc_job_wait_columns(job, 40, TEST_PATIENCE));
    assert_eventually(status_devices_total(rig.dgemmd, "queues.steps") == 0);
    struct product product = wide_product(false);
    rig_multiply(&product);
    assert_right_and_free(&product);
    assert_false(dgemmc_job_test(job));
    grid_free(&gated.before);
    dgemmc_disconnect(other);
    assert_eventually(status_number(rig.dgemmd, "jobs.active") == 0);
    assert_eventually(status_devices_total(rig.dgemmd, "memory.used") == 0);
}

/* Columns that are done are the caller's again: what it writes there must stay. */
static void columns_are_final_once_reported(void **state) {
    (void)state;
    struct product product = wide_product(false);
    valve_slow(COMMAND_DOWNLOAD, 1e-3);
    struct dgemmc_job *job = rig_submit(&product, OPTIONS(.flags = DGEMMC_PROGRESS));
    for (int64_t seen = 0, done = 0; seen < COLUMNS; seen = done) {
        assert_ok(dgemmc_job_wait_columns(job, seen + 1, TEST_PATIENCE));
        done = outcome_of(job).done;
        assert_in_range(done, seen + 1, COLUMNS);
        struct product part = product_columns(&product, seen, done);
        assert_true(product_is_right(&part));
        grid_fill(part.c, 7);
    }
    job_finish(job);
    assert_true(grid_is_all(product.c, 7));
    product_free(&product);
}

static void lookahead_columns_finish_first(void **state) {
    (void)state;
    enum { AHEAD = 45, THEIR_TILES = 3 * 2 };
    struct product product = wide_product(false);
    valve_shut_after(COMMAND_DOWNLOAD, THEIR_TILES);
    struct dgemmc_job *job = rig_submit(&product, OPTIONS(.lookahead = AHEAD));
    assert_ok(dgemmc_job_wait_columns(job, AHEAD, TEST_PATIENCE));
    assert_true(product_matches(&product, AHEAD, AHEAD));
    injection_lift();
    job_finish(job);
    assert_right_and_free(&product);
}

/* Returns once the job has written some of its output, and cannot write more. */
static void await_stall(void) {
    assert_eventually(valve_holds_one(COMMAND_DOWNLOAD));
}

static struct dgemmc_outcome cancel_in_mid_flight(struct dgemmc_job *job, int64_t columns) {
    await_stall();
    assert_ok(dgemmc_job_cancel(job));
    catch_up();
    assert_false(dgemmc_job_test(job)); /* the download may yet write */
    injection_lift();
    assert_error(dgemmc_job_wait(job, TEST_PATIENCE), DGEMMC_CANCELLED);
    struct dgemmc_outcome outcome = outcome_of(job);
    assert_true(outcome.touched > 0 && outcome.done < columns);
    dgemmc_job_free(job);
    return outcome;
}

static void a_cancelled_product_says_what_it_wrote(void **state) {
    (void)state;
    for (int i = 0; i < 4; i++) {
        struct product product = wide_product(i & 1);
        valve_shut_after(COMMAND_DOWNLOAD, 7);
        struct dgemmc_job *job =
            rig_submit(&product, OPTIONS(.flags = i & 2 ? DGEMMC_PROGRESS : 0));
        struct dgemmc_outcome outcome = cancel_in_mid_flight(job, COLUMNS);
        assert_true(product_matches(&product, outcome.done, outcome.touched));
        product_free(&product);
    }
}

static void a_cancelled_solve_says_what_it_wrote(void **state) {
    (void)state;
    enum { COUNT = 3200 };
    for (unsigned which = 0; which < 2; which++) {
        struct solve solve = solve_new(rig.client, which, 40, COUNT, &rig.rng);
        struct dgemmc_job *job = NULL;
        valve_shut_after(COMMAND_DOWNLOAD, 3);
        assert_ok(solve_submit(rig.client, &solve, NULL, &job));
        struct dgemmc_outcome outcome = cancel_in_mid_flight(job, COUNT);
        assert_true(outcome.done > 0 && solve_matches(&solve, outcome.done, outcome.touched));
        solve_free(&solve);
    }
}

static void side_jobs_overtake_a_large_job(void **state) {
    (void)state;
    struct product large = product_random(rig.client, 1000, 1000, 8, &rig.rng);
    struct product small = product_random(rig.client, 30, 30, 30, &rig.rng);
    struct solve solve = solve_new(rig.client, 0, 30, 30, &rig.rng);
    valve_slow(COMMAND_DOWNLOAD, 2e-3);
    struct tiles start = tiles_now(rig.dgemmd);
    struct dgemmc_job *job = rig_submit(&large, OPTIONS(.flags = DGEMMC_MAIN_LANE));
    await_stall();
    assert_ok(product_run(rig.client, &small, OPTIONS(.flags = DGEMMC_SIDE_LANE)));
    assert_ok(solve_run(rig.client, &solve, NULL)); /* in the side lane by its size */
    assert_in_range(tiles_since(rig.dgemmd, start).devices, 2, 32 * 32 / 2);
    injection_lift();
    job_finish(job);
    assert_intended_workers_since(start);
    assert_true(solve_is_right(&solve));
    assert_true(product_projects_right(&large, &rig.rng));
    assert_right_and_free(&small);
    solve_free(&solve);
    product_free(&large);
}

static void changing_the_mode_in_mid_flight_loses_no_job(void **state) {
    (void)state;
    static const char *const modes[] = {"drain", "side"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        struct product product = product_random(rig.client, 600, 600, 8, &rig.rng);
        struct tiles start = tiles_now(rig.dgemmd);
        valve_shut_after(COMMAND_DOWNLOAD, 5);
        struct dgemmc_job *job = rig_submit(&product, OPTIONS(.flags = DGEMMC_MAIN_LANE));
        await_stall();
        device_set_mode(rig.dgemmd, 0, modes[i]);
        injection_lift();
        job_finish(job);
        device_set_mode(rig.dgemmd, 0, "enable");
        struct tiles tiles = tiles_since(rig.dgemmd, start);
        assert_true(tiles.device[0] > 0 && tiles.cpu + tiles.devices > tiles.device[0]);
        assert_right_and_free(&product);
    }
}

int test_control(void) {
    const struct CMUnitTest on_device[] = {
        RIG_TEST(a_chain_runs_in_order),
        RIG_TEST(a_cancelled_job_fails_those_that_follow_it),
        RIG_TEST(nothing_is_read_past_a_gate),
        RIG_TEST(a_gated_job_that_only_scales_waits_too),
        RIG_TEST(a_job_at_its_gate_holds_up_nobody_and_ends_with_its_client),
        RIG_TEST(columns_are_final_once_reported),
        RIG_TEST(lookahead_columns_finish_first),
        RIG_TEST(a_cancelled_product_says_what_it_wrote),
        RIG_TEST(a_cancelled_solve_says_what_it_wrote),
        RIG_TEST(side_jobs_overtake_a_large_job),
        RIG_TEST(changing_the_mode_in_mid_flight_loses_no_job),
    };
    const struct CMUnitTest on_cpu[] = {
        RIG_TEST(a_chain_runs_in_order),
        RIG_TEST(nothing_is_read_past_a_gate),
        RIG_TEST(columns_are_final_once_reported),
    };
    struct rig_settings pool = {WORDS("--devices", "none", "--cpu-threads", "2", "--tile", "32"),
                                .on_cpu = true};
    int failed = rig_run_with("control on a device", ON_DEVICE("--tile", "32"), on_device,
                              routine_control_tests);
    return failed + rig_run_with("control on the CPU", pool, on_cpu, routine_control_tests_on_cpu);
}
