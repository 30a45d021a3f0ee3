/* Two PoCL devices, with and without the CPU pool. */
#include "tests/system/numerics/groups.h"
#include "tests/system/numerics/projection.h"

/* Who gets work follows measured rates, which a busy machine upsets: a job may be tried this often.
 */
enum { ATTEMPTS = 8 };

static struct tiles multiply_large(const struct dgemmc_options *options) {
    struct product product = product_random(rig.client, 700, 710, 400, &rig.rng);
    struct tiles start = tiles_now(rig.dgemmd);
    assert_ok(product_run(rig.client, &product, options));
    assert_true(product_projects_right(&product, &rig.rng));
    product_free(&product);
    return tiles_since(rig.dgemmd, start);
}

static struct tiles solve_large(const struct dgemmc_options *options) {
    struct solve solve = solve_new(rig.client, SOLVE_UPPER, 300, 3000, &rig.rng);
    struct tiles start = tiles_now(rig.dgemmd);
    assert_ok(solve_run(rig.client, &solve, options));
    assert_true(solve_projects_right(&solve, &rig.rng));
    solve_free(&solve);
    return tiles_since(rig.dgemmd, start);
}

static int devices_used(struct tiles tiles) {
    return (tiles.device[0] > 0) + (tiles.device[1] > 0);
}

static void assert_uses(struct tiles (*job)(const struct dgemmc_options *), bool pool) {
    struct tiles tiles = {0};
    for (int i = 0; i < ATTEMPTS; i++) {
        tiles = job(NULL);
        if (devices_used(tiles) == 2 && (tiles.cpu > 0) == pool)
            return;
    }
    test_fail("the devices finished %g and %g tiles, and the pool %g", tiles.device[0],
              tiles.device[1], tiles.cpu);
}

static void one_product_uses_both_devices_and_the_pool(void **state) {
    (void)state;
    assert_uses(multiply_large, true);
}

static void one_solve_uses_both_devices_and_the_pool(void **state) {
    (void)state;
    assert_uses(solve_large, true);
}

static void a_job_can_cap_its_devices(void **state) {
    (void)state;
    assert_uses(multiply_large, false);
    assert_int_equal(devices_used(multiply_large(OPTIONS(.max_devices = 1))), 1);
    assert_int_equal(devices_used(solve_large(OPTIONS(.max_devices = 1))), 1);
}

static void small_jobs_spread_over_the_devices(void **state) {
    (void)state;
    enum { JOBS = 24 };
    struct product products[JOBS];
    struct dgemmc_job *jobs[JOBS];
    for (int i = 0; i < JOBS; i++)
        products[i] = product_random(rig.client, 60, 60, 60, &rig.rng);
    struct tiles start = tiles_now(rig.dgemmd);
    valve_shut_after(COMMAND_KERNEL, 0); /* so that all are there at once */
    for (int i = 0; i < JOBS; i++)
        jobs[i] = rig_submit(&products[i], NULL);
    assert_eventually(status_number(rig.dgemmd, "jobs.active") == JOBS);
    injection_lift();
    for (int i = 0; i < JOBS; i++) {
        job_finish(jobs[i]);
        assert_true(product_is_right(&products[i]));
        product_free(&products[i]);
    }
    struct tiles tiles = tiles_since(rig.dgemmd, start);
    assert_int_equal(devices_used(tiles), 2);
    assert_int_equal(tiles.devices, JOBS);
}

static void a_small_job_is_not_split(void **state) {
    (void)state;
    struct product product = product_random(rig.client, 130, 130, 8, &rig.rng);
    struct tiles start = tiles_now(rig.dgemmd);
    rig_multiply(&product);
    assert_int_equal(devices_used(tiles_since(rig.dgemmd, start)), 1);
    assert_true(product_is_right(&product));
    product_free(&product);
}

static void a_drained_device_gets_nothing_until_it_is_enabled(void **state) {
    (void)state;
    device_set_mode(rig.dgemmd, 0, "drain");
    struct tiles tiles = multiply_large(NULL);
    assert_true(tiles.device[0] == 0 && tiles.device[1] > 0 && tiles.cpu == 0);
    device_set_mode(rig.dgemmd, 1, "drain");
    tiles = multiply_large(NULL);
    assert_true(tiles.devices == 0 && tiles.cpu > 0);
    device_set_mode(rig.dgemmd, 0, "enable");
    device_set_mode(rig.dgemmd, 1, "enable");
    assert_uses(multiply_large, false);
}

static void a_side_device_serves_only_the_side_lane(void **state) {
    (void)state;
    device_set_mode(rig.dgemmd, 0, "side");
    struct tiles tiles = multiply_large(OPTIONS(.flags = DGEMMC_MAIN_LANE));
    assert_true(tiles.device[0] == 0 && tiles.device[1] > 0);
    device_set_mode(rig.dgemmd, 1, "drain");
    tiles = multiply_large(OPTIONS(.flags = DGEMMC_SIDE_LANE));
    assert_true(tiles.device[0] > 0 && tiles.device[1] == 0 && tiles.cpu == 0);
    device_set_mode(rig.dgemmd, 0, "enable");
    device_set_mode(rig.dgemmd, 1, "enable");
}

static void a_held_output_accumulates_over_both_devices(void **state) {
    (void)state;
    struct product product = product_new(
        rig.client, (struct product_shape){600, 610, 200, .alpha = 1, .beta = 1}, &rig.rng);
    struct dgemmc_hold *hold = rig_hold(rig.client, product.c);
    for (int i = 0; i < 4; i++) {
        if (i == 2)
            device_set_mode(rig.dgemmd, 0, "drain");
        rig_multiply(&product);
    }
    assert_ok(dgemmc_hold_release(hold));
    device_set_mode(rig.dgemmd, 0, "enable");
    product.alpha = 4;
    assert_true(product_projects_right(&product, &rig.rng));
    product_free(&product);
}

int test_devices(void) {
    const struct CMUnitTest hybrid[] = {
        RIG_TEST(one_product_uses_both_devices_and_the_pool),
        RIG_TEST(one_solve_uses_both_devices_and_the_pool),
    };
    const struct CMUnitTest alone[] = {
        RIG_TEST(a_job_can_cap_its_devices),
        RIG_TEST(small_jobs_spread_over_the_devices),
        RIG_TEST(a_small_job_is_not_split),
        RIG_TEST(a_drained_device_gets_nothing_until_it_is_enabled),
        RIG_TEST(a_side_device_serves_only_the_side_lane),
        RIG_TEST(a_held_output_accumulates_over_both_devices),
    };
    if (test_on_gpu())
        return 0;
    struct rig_settings settings = {WORDS("--cpu-threads", "1", "--tile", "64"),
                                    .two_devices = true};
    int failed = rig_run_with("two devices and the pool", settings, hybrid, routine_hybrid_tests);
    settings.flags = WORDS("--cpu-threads", "0", "--tile", "128");
    return failed + rig_run("two devices", settings, alone);
}
