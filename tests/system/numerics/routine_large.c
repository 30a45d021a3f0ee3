/* Every level-3 routine at sizes that are large for its tiles, its budget or its staging memory.
 * The values are integers, so that even in single precision one wrong term shows. */
#include "tests/system/numerics/each.h"
#include "tests/system/numerics/groups.h"

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* Filling and judging the matrices takes far longer than a GPU's work on them. */
enum { THREADS_MAX = 12 };

struct batch {
    struct dgemmc_client *client;
    struct operation_shape shapes[BLAS_COUNT];
    struct rng rngs[BLAS_COUNT];
    int count;
    atomic_int next, failed;
};

static bool run(struct dgemmc_client *client, const struct operation *operation, struct rng *rng) {
    return operation_succeeded(operation, operation_call(client, operation, NULL, NULL)) &&
           operation_projects_exactly(operation, rng);
}

/* A product with the same triangle makes right-hand sides whose solution is small integers. */
static bool check(struct dgemmc_client *client, struct operation_shape shape, struct rng *rng) {
    struct operation operation = operation_new(client, shape, rng);
    bool right = true;
    if (shape.blas->family == TRSM) {
        operation.blas = blas_of(TRMM, shape.blas->name[0]);
        right = run(client, &operation, rng);
        operation.blas = shape.blas;
        operation_remember(&operation);
    }
    right = right && run(client, &operation, rng);
    operation_free(&operation);
    return right;
}

static void *work(void *argument) {
    struct batch *batch = argument;
    for (int i = batch->next++; i < batch->count; i = batch->next++)
        batch->failed += !check(batch->client, batch->shapes[i], &batch->rngs[i]);
    return NULL;
}

/* Each size is up to a tenth more. Returns the tiles that were finished. */
static struct tiles check_all(struct dgemmc_client *client, int64_t size, bool ordinary) {
    struct batch batch = {.client = client};
    rig.rng = rng_seeded(rig.seed + (uint32_t)size);
    for (int i = BLAS_COUNT - 1; i >= 0; i--) {
        const int64_t rows = size + rng_between(&rig.rng, 0, size / 10);
        const int64_t columns = size + rng_between(&rig.rng, 0, size / 10);
        struct operation_shape shape = exact_shape_of(&blas_routines[i], rows, columns, size + 1);
        shape.beta = rng_one_in(&rig.rng, 4) ? (struct number){0, 0} : shape.beta;
        if (ordinary)
            shape.ordinary = rng_one_in(&rig.rng, 2) ? 7 : (unsigned)rng_between(&rig.rng, 1, 6);
        batch.shapes[batch.count] = shape;
        batch.rngs[batch.count] = rng_seeded(rig.seed + (uint32_t)i);
        batch.count += routine_is_chosen(shape.blas);
    }
    const struct tiles start = tiles_now(rig.dgemmd);
    pthread_t threads[THREADS_MAX];
    const int helpers = test_on_gpu() ? THREADS_MAX : 1;
    for (int i = 0; i < helpers; i++)
        require(pthread_create(&threads[i], NULL, work, &batch) == 0);
    for (int i = 0; i < helpers; i++)
        pthread_join(threads[i], NULL);
    if (batch.failed)
        test_fail("%d of %d routines failed", batch.failed, batch.count);
    return tiles_since(rig.dgemmd, start);
}

static void check_all_on_devices(struct dgemmc_client *client, int64_t size, bool ordinary) {
    const struct tiles tiles = check_all(client, size, ordinary);
    assert_true(tiles.devices > 0 && tiles.cpu == 0);
}

static void large_routines_are_exact(void **state) {
    (void)state;
    check_all_on_devices(rig.client, test_on_gpu() ? 3100 : UNLESS_SANITIZED(270, 70), false);
}

static void routines_are_exact_through_little_staging_memory(void **state) {
    (void)state;
    setenv("DGEMMD_STAGING", test_on_gpu() ? "8M" : "128K", 1);
    struct dgemmc_client *client = dgemmd_connect(rig.dgemmd);
    unsetenv("DGEMMD_STAGING");
    check_all_on_devices(client, test_on_gpu() ? 1300 : 150, true);
    dgemmc_disconnect(client);
}

/* Here the daemon chooses the tiles. */
static void a_large_syrk_uploads_a_once(void **state) {
    (void)state;
    const int64_t n = test_on_gpu() ? 6001 : 701, k = test_on_gpu() ? 1003 : 43;
    struct operation_shape shape =
        exact_shape_of(blas_named(rig.singles_only ? "ssyrk" : "dsyrk"), n, n, k);
    shape.beta = (struct number){0, 0};
    const struct traffic start = traffic_now();
    assert_true(check(rig.client, shape, &rig.rng));
    const struct traffic moved = traffic_since(start);
    const int64_t bytes = type_bytes(shape.blas->name[0]);
    assert_int_equal(moved.up, n * k * bytes);
    assert_in_range(moved.down, n * n * bytes / 2, n * n * bytes * (test_on_gpu() ? 3 : 4) / 4);
}

static bool check_deep(const struct blas *blas) {
    const int64_t depth = test_on_gpu() ? 5003 : UNLESS_SANITIZED(1031, 131);
    return shape_check(shape_of(blas, blas_has_side(blas) ? depth / 5 : 7, 9, depth));
}

static void long_sums_keep_to_the_rounding_bound(void **state) {
    (void)state;
    each_routine_on_intended_workers(check_deep);
}

/* With a GPU's padding, a complex triangle's strip may not fit, and then runs on the pool. */
static void routines_are_exact_in_a_small_budget(void **state) {
    (void)state;
    const struct tiles tiles = check_all(rig.client, test_on_gpu() ? 700 : 130, false);
    assert_true(tiles.devices > 0 && (tiles.cpu == 0 || test_on_gpu()));
    assert_in_range(injection->device_bytes_peak, 1, test_on_gpu() ? 8 << 20 : 256 << 10);
}

static void routines_are_exact_in_many_blocks_and_slabs(void **state) {
    (void)state;
    check_all_on_devices(rig.client, 2100, false);
}

static bool check_tiny_tiles(const struct blas *blas) {
    return shape_check(shape_of(blas, 7, 8, 5));
}

static void routines_are_right_in_tiles_smaller_than_the_padding(void **state) {
    (void)state;
    each_routine_on_intended_workers(check_tiny_tiles);
}

/* Who gets work follows measured rates, which a busy machine upsets. */
static void routines_are_exact_on_two_devices_and_the_pool(void **state) {
    (void)state;
    const struct tiles tiles = check_all(rig.client, UNLESS_SANITIZED(330, 200), false);
    assert_true(tiles.device[0] > 0 && tiles.device[1] > 0 && tiles.cpu > 0);
}

static bool both_checks_say(const struct operation *operation, bool right) {
    return operation_is_right(operation) == right &&
           operation_projects_exactly(operation, &rig.rng) == right;
}

/* The last element of the diagonal is in every output, and what follows it is in none. */
static bool check_the_checks(const struct blas *blas) {
    struct operation operation = rig_operation(exact_shape_of(blas, 5, 5, 5));
    const struct array *output = &operation.matrices[MATRIX_C];
    operation_compute(&operation, 5, 5);
    const struct number last = array_get(output, 4, 4);
    const struct number wrong[] = {{last.re + 1, last.im}, {NAN, last.im}, {last.re, last.im + 1}};
    bool noticed = both_checks_say(&operation, true);
    for (int i = 0; i < 1 + type_parts(output->type); i++) {
        array_set(output, 4, 4, wrong[i]);
        noticed &= both_checks_say(&operation, false);
    }
    array_set(output, 4, 4, last);
    array_set(output, 5, 4, last);
    noticed &= both_checks_say(&operation, false);
    operation_free(&operation);
    return noticed;
}

/* What the checks print would look like failures in the log. */
static void the_routines_checks_notice_one_wrong_element(void **state) {
    (void)state;
    const int log = dup(STDERR_FILENO), nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    require(log >= 0 && nowhere >= 0 && dup2(nowhere, STDERR_FILENO) >= 0);
    int noticed = 0;
    for (size_t i = 0; i < BLAS_COUNT; i++)
        noticed += check_the_checks(&blas_routines[i]);
    dup2(log, STDERR_FILENO);
    close(log);
    close(nowhere);
    assert_int_equal(noticed, BLAS_COUNT);
}

static const struct CMUnitTest roomy[] = {
    RIG_TEST(large_routines_are_exact),
    RIG_TEST(routines_are_exact_through_little_staging_memory),
    RIG_TEST(a_large_syrk_uploads_a_once),
    RIG_TEST(long_sums_keep_to_the_rounding_bound),
};
static const struct CMUnitTest tight[] = {RIG_TEST(routines_are_exact_in_a_small_budget)};
static const struct CMUnitTest cut[] = {RIG_TEST(routines_are_exact_in_many_blocks_and_slabs)};
static const struct CMUnitTest tiny[] = {
    RIG_TEST(routines_are_right_in_tiles_smaller_than_the_padding),
    RIG_TEST(the_routines_checks_notice_one_wrong_element),
};
static const struct CMUnitTest hybrid[] = {
    RIG_TEST(routines_are_exact_on_two_devices_and_the_pool)};

const struct test_list routine_roomy_tests = {roomy, COUNT_OF(roomy)};
const struct test_list routine_tight_tests = {tight, COUNT_OF(tight)};
const struct test_list routine_cut_tests = {cut, COUNT_OF(cut)};
const struct test_list routine_tiny_tests = {tiny, COUNT_OF(tiny)};
const struct test_list routine_hybrid_tests = {hybrid, COUNT_OF(hybrid)};
