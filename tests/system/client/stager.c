/* Blocking calls on ordinary memory. */
#include "tests/system/client/groups.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

/* Holds keep matrices on a device, so the cut-up calls run on one. */
static struct dgemmd *device_daemon(void) {
    static struct dgemmd *dgemmd;
    if (!dgemmd)
        dgemmd = dgemmd_start(WORDS("--cpu-threads", "0", "--tile", "64"), NULL);
    return dgemmd;
}

static void maybe_share(struct dgemmc_client *client, struct grid *grid, bool share) {
    if (!share)
        return;
    struct grid shared = grid_new(client, grid->layout, grid->rows, grid->cols, 3, 1);
    grid_copy(shared, *grid);
    grid_free(grid);
    *grid = shared;
}

static void check_product(struct dgemmc_client *client, struct product *product,
                          struct dgemmc_options options) {
    struct dgemmc_outcome outcome = NEW_OUTCOME;
    options.outcome = &outcome;
    assert_ok(product_run(client, product, &options));
    assert_true(product_is_right(product));
    assert_int_equal(outcome.done, product_column_count(product));
    assert_int_equal(outcome.touched, outcome.done);
    assert_int_equal(outcome.verdict,
                     options.flags & DGEMMC_VERIFIED ? DGEMMC_PASSED : DGEMMC_UNCHECKED);
    product_free(product);
}

static void random_products(struct dgemmd *dgemmd, const char *bound, int count) {
    struct dgemmc_client *client = connect_with_staging(dgemmd, bound);
    struct rng rng = rng_seeded(11);
    for (int i = 0; i < count; i++) {
        int64_t sizes[3];
        for (int j = 0; j < 3; j++)
            sizes[j] = rng_between(&rng, 1, j == i % 3 ? 500 : 70);
        struct product product = product_random(NULL, sizes[0], sizes[1], sizes[2], &rng);
        if (rng_one_in(&rng, 4)) {
            product.beta = 0;
            grid_fill(product.c, NAN);
        }
        maybe_share(client, &product.a, rng_one_in(&rng, 4));
        maybe_share(client, &product.b, rng_one_in(&rng, 4));
        maybe_share(client, &product.c, rng_one_in(&rng, 4));
        check_product(client, &product,
                      *OPTIONS(.patience = i % 2 ? TEST_PATIENCE : 0,
                               .flags = i % 5 == 0 ? DGEMMC_VERIFIED : 0));
    }
    dgemmc_disconnect(client);
}

static void all_solves(struct dgemmd *dgemmd, const char *bound, int64_t order, int64_t count) {
    struct dgemmc_client *client = connect_with_staging(dgemmd, bound);
    struct rng rng = rng_seeded(12);
    for (unsigned which = 0; which < SOLVE_CASES; which++) {
        struct solve solve = solve_new(NULL, which, order, count, &rng);
        struct dgemmc_outcome outcome = NEW_OUTCOME;
        maybe_share(client, &solve.a, rng_one_in(&rng, 5));
        maybe_share(client, &solve.b, rng_one_in(&rng, 5));
        assert_ok(solve_run(client, &solve, OPTIONS(.outcome = &outcome)));
        assert_true(solve_is_right(&solve));
        assert_int_equal(outcome.done, count);
        solve_free(&solve);
    }
    dgemmc_disconnect(client);
}

static void products_are_right_under_any_bound(void **state) {
    (void)state;
    for (const char *const *bound = WORDS("16K", "128K", "64M"); *bound; bound++)
        random_products(common_daemon(), *bound, test_long() ? 2000 : 60);
}

static void solves_are_right_under_any_bound(void **state) {
    (void)state;
    all_solves(common_daemon(), "16K", 61, 47);
    all_solves(common_daemon(), "64K", 29, 400);
    all_solves(common_daemon(), "64M", 50, 30);
    all_solves(common_daemon(), "0", 9, 4);
}

static void cut_up_calls_are_right_on_a_device(void **state) {
    (void)state;
    struct dgemmd *dgemmd = device_daemon();
    random_products(dgemmd, "128K", test_long() ? 500 : 24);
    all_solves(dgemmd, "32K", 70, 50);
    assert_true(status_devices_total(dgemmd, "tiles") > 0);
    assert_true(status_number(dgemmd, "jobs.completed") > 4 * (24 + SOLVE_CASES));
}

static void staging_is_lazy_bounded_and_reused(void **state) {
    (void)state;
    struct dgemmd *dgemmd = common_daemon();
    struct dgemmc_client *client = connect_with_staging(dgemmd, "256K");
    assert_eventually(status_number(dgemmd, "memory.mapped") == 0);
    struct rng rng = rng_seeded(13);
    for (int64_t size = 20; size < 330; size += size / 2) {
        struct product product = product_random(NULL, size, size, size, &rng);
        check_product(client, &product, *OPTIONS(.flags = 0));
        assert_in_range(status_number(dgemmd, "memory.mapped"), 1, 256 << 10);
    }
    assert_true(status_number(dgemmd, "clients.0.regions") == 1);
    assert_true(status_number(dgemmd, "clients.0.holds") == 0);
    dgemmc_disconnect(client);
}

static void unused_operands_are_not_read(void **state) {
    (void)state;
    struct dgemmc_client *client = connect_with_staging(common_daemon(), "16K");
    struct grid c = grid_new(NULL, DGEMMC_ROW_MAJOR, 70, 90, 2, 1);
    grid_fill(c, 3);
    assert_ok(dgemmc_dgemm(client, c.layout, DGEMMC_TRANS, DGEMMC_NO_TRANS, 70, 90, 5, 0, NULL, 70,
                           NULL, 90, 2, c.data, c.ld, NULL));
    assert_true(grid_is_all(c, 6));
    assert_ok(dgemmc_dgemm(client, c.layout, DGEMMC_NO_TRANS, DGEMMC_NO_TRANS, 70, 90, 0, 1, NULL,
                           1, NULL, 90, 0.5, c.data, c.ld, NULL));
    assert_true(grid_is_all(c, 3));
    grid_fill(c, NAN);
    assert_ok(dgemmc_dtrsm(client, c.layout, DGEMMC_LEFT, DGEMMC_UPPER, DGEMMC_NO_TRANS,
                           DGEMMC_UNIT, 70, 90, 0, NULL, 70, c.data, c.ld, NULL));
    assert_true(grid_is_all(c, 0));
    assert_true(grid_guards_intact(c));
    grid_free(&c);
    dgemmc_disconnect(client);
}

static void a_column_pitch_over_4_gib_is_staged_tightly(void **state) {
    (void)state;
    const int64_t size = 8, ld = ((int64_t)1 << 29) + 8;
    const size_t bytes = (size_t)(size * ld) * sizeof(double);
    double *sparse = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(sparse != MAP_FAILED);
    struct dgemmc_client *client = dgemmd_connect(common_daemon());
    struct rng rng = rng_seeded(14);
    struct product tight = product_random(NULL, size, size, size, &rng), wide = tight;
    struct grid *grids[] = {&wide.a, &wide.b, &wide.c};
    for (size_t i = 0; i < COUNT_OF(grids); i++) {
        struct grid spread = {.layout = grids[i]->layout,
                              .rows = size,
                              .cols = size,
                              .ld = ld,
                              .data = sparse + (int64_t)i * size};
        grid_copy(spread, *grids[i]);
        *grids[i] = spread;
    }
    assert_ok(product_run(client, &wide, NULL));
    assert_true(product_is_right(&wide));
    product_free(&tight);
    munmap(sparse, bytes);
    dgemmc_disconnect(client);
}

/* Large enough for helper threads, several panels, and stores that bypass the cache. */
static void a_large_call_is_copied_by_several_threads(void **state) {
    (void)state;
    setenv("DGEMMD_COPY_THREADS", "4", 1);
    struct dgemmc_client *client = connect_with_staging(common_daemon(), "64M");
    unsetenv("DGEMMD_COPY_THREADS");
    struct rng rng = rng_seeded(15);
    struct product product = product_random(NULL, 2203, 2101, 3, &rng);
    check_product(client, &product, *OPTIONS(.flags = 0));
    dgemmc_disconnect(client);
}

static void a_call_that_is_not_worthwhile_is_declined_before_any_copy(void **state) {
    (void)state;
    struct dgemmd *dgemmd = common_daemon();
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    assert_eventually(status_number(dgemmd, "memory.mapped") == 0);
    struct rng rng = rng_seeded(16);
    struct product product = product_random(NULL, 100, 100, 100, &rng);
    assert_error(product_run(client, &product, OPTIONS(.worthwhile = 1e-9)), DGEMMC_DECLINED);
    assert_contains(dgemmc_message(), "staging alone");
    assert_true(status_number(dgemmd, "memory.mapped") == 0);

    double declined = status_number(dgemmd, "jobs.declined");
    struct product shared = product_random(client, 100, 100, 100, &rng);
    assert_error(product_run(client, &shared, OPTIONS(.worthwhile = 1e-9)), DGEMMC_DECLINED);
    assert_true(status_number(dgemmd, "jobs.declined") == declined + 1);
    assert_true(product_matches(&product, 0, 0) && product_matches(&shared, 0, 0));
    check_product(client, &product, *OPTIONS(.worthwhile = 1000));
    check_product(client, &shared, *OPTIONS(.worthwhile = 1000));
    dgemmc_disconnect(client);
}

static void staging_shrinks_to_the_daemons_limits(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(
        WORDS("--devices", "none", "--user-mapped", "200K", "--user-held", "1K"), NULL);
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct rng rng = rng_seeded(17);
    struct product product = product_random(NULL, 200, 210, 220, &rng);
    check_product(client, &product, *OPTIONS(.flags = 0));
    dgemmc_disconnect(client);
    dgemmd_stop(dgemmd);
}

/* The first call learns of the limit only after its offer has been taken. */
static void a_cut_of_very_many_jobs_is_not_worthwhile(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS("--devices", "none", "--user-mapped", "128K"), NULL);
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct rng rng = rng_seeded(23);
    struct product product = product_random(NULL, 1200, 1200, 1200, &rng);
    for (int call = 0; call < 2; call++) {
        assert_error(product_run(client, &product, OPTIONS(.worthwhile = 3)), DGEMMC_DECLINED);
        assert_contains(dgemmc_message(), "requests");
    }
    assert_true(product_matches(&product, 0, 0));
    assert_true(status_number(dgemmd, "jobs.completed") == 0);
    product_free(&product);
    product = product_random(NULL, 90, 90, 90, &rng);
    check_product(client, &product, *OPTIONS(.worthwhile = 3));
    dgemmc_disconnect(client);
    dgemmd_stop(dgemmd);
}

/* No node has 16 MiB to spare for each of so many ranks. */
static void staging_shrinks_to_a_ranks_share_of_the_available_memory(void **state) {
    (void)state;
    struct dgemmd *dgemmd = common_daemon();
    assert_eventually(status_number(dgemmd, "memory.mapped") == 0);
    setenv("OMPI_COMM_WORLD_LOCAL_SIZE", "100000000", 1);
    struct dgemmc_client *client = connect_with_staging(dgemmd, "64M");
    unsetenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    struct rng rng = rng_seeded(22);
    struct product product = product_random(NULL, 1200, 1200, 2, &rng);
    check_product(client, &product, *OPTIONS(.flags = 0));
    assert_in_range(status_number(dgemmd, "memory.mapped"), 1, 8 << 20);
    dgemmc_disconnect(client);
}

int test_stager(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(products_are_right_under_any_bound),
        cmocka_unit_test(solves_are_right_under_any_bound),
        cmocka_unit_test(cut_up_calls_are_right_on_a_device),
        cmocka_unit_test(staging_is_lazy_bounded_and_reused),
        cmocka_unit_test(unused_operands_are_not_read),
        cmocka_unit_test(a_column_pitch_over_4_gib_is_staged_tightly),
        cmocka_unit_test(a_large_call_is_copied_by_several_threads),
        cmocka_unit_test(a_call_that_is_not_worthwhile_is_declined_before_any_copy),
        cmocka_unit_test(staging_shrinks_to_the_daemons_limits),
        cmocka_unit_test(a_cut_of_very_many_jobs_is_not_worthwhile),
        cmocka_unit_test(staging_shrinks_to_a_ranks_share_of_the_available_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
