/* Every routine's arguments, and its staging. */
#include "tests/system/client/groups.h"
#include "tests/system/support/definition.h"

#include <stdlib.h>
#include <string.h>

enum { ALL_ORDINARY = 7 };

static const struct number SCALARS[] = {{0, 0}, {1, 0}, {-0.5, 0}, {0.75, -1.25}, {2, 0.5}};

static struct operation_shape plain_shape(const struct blas *blas, unsigned variant) {
    return (struct operation_shape){
        blas, variant, 5, 4, 3, .alpha = {2, 1}, .beta = {3, -1}, .ordinary = ALL_ORDINARY};
}

static void assert_refused(struct dgemmc_client *client, const struct operation *operation,
                           const char *name) {
    struct dgemmc_job *job = NULL;
    assert_error(operation_call(client, operation, NULL, NULL), DGEMMC_INVALID);
    assert_true(!strncmp(dgemmc_message(), name, strlen(name)));
    assert_error(operation_call(client, operation, NULL, &job), DGEMMC_INVALID);
    assert_true(!strncmp(dgemmc_message(), name, strlen(name)));
}

#define ASSERT_REFUSED(member, value, name)                                                        \
    do {                                                                                           \
        struct operation bad = *good;                                                              \
        bad.member = (value);                                                                      \
        assert_refused(client, &bad, name);                                                        \
    } while (0)

static void refuse_flags(struct dgemmc_client *client, const struct operation *good) {
    const struct blas *blas = good->blas;
    const bool general = blas->family == GEMM || blas->family == GEMMT;
    ASSERT_REFUSED(layout, 100, "layout is 100");
    if (blas->family != GEMM)
        ASSERT_REFUSED(uplo, 123, "uplo is 123");
    if (blas_has_side(blas))
        ASSERT_REFUSED(side, 140, "side is 140");
    if (blas_is_in_place(blas))
        ASSERT_REFUSED(diag, 0, "diag is 0");
    if (general)
        ASSERT_REFUSED(transb, 114, "transb is 114");
    if (general || blas_is_in_place(blas))
        ASSERT_REFUSED(transa, 110, "transa is 110");
    else if (blas->family == HERK || blas->family == HER2K)
        ASSERT_REFUSED(transa, DGEMMC_TRANS, "trans is 112");
    else if (!blas_has_side(blas) && type_parts(blas->name[0]) == 2)
        ASSERT_REFUSED(transa, DGEMMC_CONJ_TRANS, "trans is 113");
}

static void refuse_sizes(struct dgemmc_client *client, const struct operation *good) {
    ASSERT_REFUSED(n, -1, "n is -1");
    if (!blas_writes_triangle(good->blas))
        ASSERT_REFUSED(m, -1, "m is -1");
    if (!blas_has_side(good->blas))
        ASSERT_REFUSED(k, -1, "k is -1");
}

static void refuse_matrices(struct dgemmc_client *client, const struct operation *good) {
    static const char *const names[][3] = {{"lda is", "A is NULL", "A is at"},
                                           {"ldb is", "B is NULL", "B is at"},
                                           {"ldc is", "C is NULL", "C is at"}};
    for (int i = 0; i < MATRIX_COUNT; i++) {
        int64_t rows = 0, cols = 0;
        if (!operation_matrix_size(good, i, &rows, &cols))
            continue;
        const char *const *name =
            names[i == MATRIX_C && blas_is_in_place(good->blas) ? MATRIX_B : i];
        ASSERT_REFUSED(matrices[i].ld, (good->layout == DGEMMC_COL_MAJOR ? rows : cols) - 1,
                       name[0]);
        ASSERT_REFUSED(matrices[i].data, NULL, name[1]);
        ASSERT_REFUSED(matrices[i].data, (char *)good->matrices[i].data + 2, name[2]);
    }
}

static void a_bad_argument_is_refused_by_name(void **state) {
    (void)state;
    struct dgemmc_client *client = dgemmd_connect(common_daemon());
    struct rng rng = rng_seeded(31);
    for (const struct blas *blas = blas_routines; blas < blas_routines + BLAS_COUNT; blas++)
        for (unsigned variant = 0; variant < blas_variants(blas); variant++) {
            struct operation good = operation_new(NULL, plain_shape(blas, variant), &rng);
            refuse_flags(client, &good);
            refuse_sizes(client, &good);
            refuse_matrices(client, &good);
            assert_true(operation_matches(&good, 0, 0));
            operation_free(&good);
        }
    dgemmc_disconnect(client);
}

static void a_complex_scalar_may_not_be_null(void **state) {
    (void)state;
    struct dgemmc_client *client = dgemmd_connect(common_daemon());
    const double a[] = {1, 2};
    double c[] = {3, 4};
    struct dgemmc_outcome outcome = NEW_OUTCOME;
    assert_error(dgemmc_zsyrk(client, DGEMMC_COL_MAJOR, DGEMMC_LOWER, DGEMMC_NO_TRANS, 1, 1, NULL,
                              a, 1, a, c, 1, OPTIONS(.outcome = &outcome)),
                 DGEMMC_INVALID);
    assert_contains(dgemmc_message(), "alpha is NULL");
    assert_int_equal(outcome.touched, 0);
    assert_error(dgemmc_zsyrk(client, DGEMMC_COL_MAJOR, DGEMMC_LOWER, DGEMMC_NO_TRANS, 1, 1, a, a,
                              1, NULL, c, 1, NULL),
                 DGEMMC_INVALID);
    assert_contains(dgemmc_message(), "beta is NULL");
    dgemmc_disconnect(client);
}

static void check_staged(struct dgemmc_client *client, struct operation_shape shape,
                         struct rng *rng) {
    struct operation operation = operation_new(client, shape, rng);
    struct dgemmc_outcome outcome = NEW_OUTCOME;
    const bool verified = rng_one_in(rng, 6), patient = rng_one_in(rng, 4);
    const enum dgemmc_error error = operation_call(
        client, &operation,
        OPTIONS(.flags = verified ? DGEMMC_VERIFIED : 0, .patience = patient ? TEST_PATIENCE : 0,
                .worthwhile = patient ? 1e6 : 0, .outcome = &outcome),
        NULL);
    if (error)
        operation_print(&operation);
    assert_ok(error);
    assert_true(operation_is_right(&operation));
    assert_int_equal(outcome.done, operation_columns(&operation));
    const bool multiplies = operation.k > 0 && !number_is(operation.alpha, 0);
    assert_int_equal(outcome.verdict, verified && multiplies ? DGEMMC_PASSED : DGEMMC_UNCHECKED);
    operation_free(&operation);
}

/* With `count` 0, every variant of every routine. */
static void stage_all(struct dgemmd *dgemmd, const char *bound, int64_t most, unsigned count) {
    struct dgemmc_client *client = connect_with_staging(dgemmd, bound);
    struct rng rng = rng_seeded(32);
    for (const struct blas *blas = blas_routines; blas < blas_routines + BLAS_COUNT; blas++)
        for (unsigned i = 0; i < (count ? count : blas_variants(blas)); i++) {
            struct operation_shape shape = {.blas = blas, .variant = i};
            if (count)
                shape.variant = (unsigned)rng_between(&rng, 0, blas_variants(blas) - 1);
            shape.rows = rng_between(&rng, 1, most);
            shape.columns = rng_between(&rng, 1, most);
            shape.depth = rng_between(&rng, 0, rng_one_in(&rng, 3) ? 4 : most);
            shape.alpha = SCALARS[rng_between(&rng, !rng_one_in(&rng, 3), 4)];
            shape.beta = SCALARS[rng_between(&rng, 0, 4)];
            shape.ordinary = rng_one_in(&rng, 2) ? ALL_ORDINARY : (unsigned)rng_between(&rng, 1, 6);
            check_staged(client, shape, &rng);
        }
    dgemmc_disconnect(client);
}

static void every_routine_is_right_under_any_bound(void **state) {
    (void)state;
    stage_all(common_daemon(), "0", 6, 0);
    stage_all(common_daemon(), "16K", 50, 0);
    stage_all(common_daemon(), "96K", 110, 4);
    stage_all(common_daemon(), "64M", 30, 0);
}

/* Large enough for helper threads, whose shares end in mid-column, and stores that bypass the
 * cache. */
static void a_large_triangle_is_copied_by_several_threads(void **state) {
    (void)state;
    setenv("DGEMMD_COPY_THREADS", "4", 1);
    struct dgemmc_client *client = connect_with_staging(common_daemon(), "64M");
    unsetenv("DGEMMD_COPY_THREADS");
    struct rng rng = rng_seeded(34);
    for (const char *const *name = WORDS("zherk", "cher2k", "ssyrk"); *name; name++) {
        struct operation_shape shape =
            plain_shape(blas_named(*name), (unsigned)rng_between(&rng, 0, 7));
        shape.columns = 1501;
        shape.beta.re *= **name != 's';
        check_staged(client, shape, &rng);
    }
    dgemmc_disconnect(client);
}

static void cut_up_routines_are_right_on_a_device(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS("--cpu-threads", "0", "--tile", "32"), NULL);
    stage_all(dgemmd, "48K", 70, test_long() ? 0 : 3);
    assert_true(status_devices_total(dgemmd, "tiles") > 0);
    dgemmd_stop(dgemmd);
}

/* Under this bound, most of the parts are plain products. */
static void the_parts_of_a_staged_call_count_under_its_routine(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(CPU_ONLY, NULL);
    struct dgemmc_client *client = connect_with_staging(dgemmd, "48K");
    struct rng rng = rng_seeded(35);
    for (const char *const *name = WORDS("dsyr2k", "zherk", "chemm", "dtrsm"); *name; name++) {
        struct operation_shape shape = plain_shape(blas_named(*name), 0);
        shape.rows = shape.columns = shape.depth = 120;
        const double before = status_number(dgemmd, "jobs.completed");
        check_staged(client, shape, &rng);
        const double parts = status_number(dgemmd, "jobs.completed") - before;
        char *key = text_format("routines.%s.completed", *name);
        assert_true(parts > 2);
        assert_int_equal(status_number(dgemmd, key), parts);
        free(key);
    }
    dgemmc_disconnect(client);
    dgemmd_stop(dgemmd);
}

/* A is several times the bound, and C fits. */
static void a_staged_rank_update_moves_a_once_and_c_once(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS("--cpu-threads", "0", "--tile", "64"), NULL);
    struct dgemmc_client *client = connect_with_staging(dgemmd, "1M");
    struct rng rng = rng_seeded(33);
    struct operation_shape shape = plain_shape(blas_named("dsyrk"), 0);
    shape.columns = 256;
    shape.depth = 1024;
    struct operation operation = operation_new(NULL, shape, &rng);
    const double up = status_devices_total(dgemmd, "bytes_up"),
                 down = status_devices_total(dgemmd, "bytes_down");
    assert_ok(operation_call(client, &operation, NULL, NULL));
    assert_true(operation_is_right(&operation));
    assert_true(status_number(dgemmd, "jobs.completed") > 4);
    const int64_t a_bytes = 8 * shape.columns * shape.depth,
                  c_bytes = 8 * shape.columns * shape.columns;
    assert_in_range(status_devices_total(dgemmd, "bytes_up") - up, a_bytes, a_bytes + c_bytes);
    assert_in_range(status_devices_total(dgemmd, "bytes_down") - down, c_bytes / 2,
                    c_bytes * 3 / 4);
    operation_free(&operation);
    dgemmc_disconnect(client);
    dgemmd_stop(dgemmd);
}

int test_routines(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_argument_is_refused_by_name),
        cmocka_unit_test(a_complex_scalar_may_not_be_null),
        cmocka_unit_test(every_routine_is_right_under_any_bound),
        cmocka_unit_test(a_large_triangle_is_copied_by_several_threads),
        cmocka_unit_test(cut_up_routines_are_right_on_a_device),
        cmocka_unit_test(the_parts_of_a_staged_call_count_under_its_routine),
        cmocka_unit_test(a_staged_rank_update_moves_a_once_and_c_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
