/* Bad input gets an error that names the cause, and leaves the output alone. */
#include "tests/system/client/groups.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define assert_refused(call, error, part)                                                          \
    (assert_error(call, error), assert_contains(dgemmc_message(), part))

static enum dgemmc_error multiply(struct dgemmc_client *client, int64_t m, const double *a,
                                  int64_t lda, double *c, const struct dgemmc_options *options) {
    static const double identity[4] = {1, 0, 0, 1};
    return dgemmc_dgemm(client, DGEMMC_COL_MAJOR, DGEMMC_NO_TRANS, DGEMMC_NO_TRANS, m, 2, 2, 1, a,
                        lda, identity, 2, 1, c, 2, options);
}

static const double ones[4] = {1, 1, 1, 1};

static void bad_arguments_leave_the_output_untouched(void **state) {
    (void)state;
    struct dgemmc_client *client = dgemmd_connect(common_daemon());
    double c[4] = {1, 1, 1, 1};
    struct dgemmc_outcome outcome = NEW_OUTCOME;
    assert_refused(multiply(client, 2, ones, 1, c, OPTIONS(.outcome = &outcome)), DGEMMC_INVALID,
                   "lda is 1, but A has 2 rows");
    assert_int_equal(outcome.touched, 0);
    assert_refused(multiply(client, -1, ones, 2, c, NULL), DGEMMC_INVALID, "m is -1");
    assert_refused(multiply(client, 2, ones, INT64_MAX, c, NULL), DGEMMC_INVALID, "2^63");
    assert_refused(multiply(client, 2, NULL, 2, c, NULL), DGEMMC_INVALID, "A is NULL");
    assert_refused(multiply(client, 2, (const void *)((const char *)ones + 4), 2, c, NULL),
                   DGEMMC_INVALID, "aligned");
    assert_refused(multiply(NULL, 2, ones, 2, c, NULL), DGEMMC_INVALID, "client is NULL");
    assert_refused(dgemmc_dtrsm(client, DGEMMC_COL_MAJOR, DGEMMC_LEFT, (enum dgemmc_uplo)'L',
                                DGEMMC_NO_TRANS, DGEMMC_UNIT, 2, 2, 3, ones, 2, c, 2, NULL),
                   DGEMMC_INVALID, "uplo is 76");
    assert_memory_equal(c, ones, sizeof c);
    assert_ok(multiply(client, 0, NULL, 1, NULL, NULL));
    dgemmc_disconnect(client);
}

enum { ORDER = 4, PITCH = 2 * ORDER, ARENA = PITCH * PITCH };

static enum dgemmc_error square(struct dgemmc_client *client, const double *a, const double *b,
                                double *c, int64_t ldc, const struct dgemmc_options *options) {
    return dgemmc_dgemm(client, DGEMMC_COL_MAJOR, DGEMMC_NO_TRANS, DGEMMC_NO_TRANS, ORDER, ORDER,
                        ORDER, 1, a, PITCH, b, PITCH, 0, c, ldc, options);
}

/* The triangle's lower half is at `arena`, and the one right-hand side is at `b`. */
static enum dgemmc_error substitute(struct dgemmc_client *client, enum dgemmc_diag diag,
                                    const double *arena, double *b,
                                    const struct dgemmc_options *options) {
    return dgemmc_dtrsm(client, DGEMMC_COL_MAJOR, DGEMMC_LEFT, DGEMMC_LOWER, DGEMMC_NO_TRANS, diag,
                        ORDER, 1, 1, arena, PITCH, b, ORDER, options);
}

static void check_overlaps(struct dgemmc_client *client, double *arena, const double *other,
                           const struct dgemmc_options *options) {
    double *bottom = arena + ORDER, *last_column = arena + (ptrdiff_t)(ORDER - 1) * PITCH;
    for (size_t i = 0; i < ARENA; i++)
        arena[i] = 1;
    assert_refused(square(client, arena, other, arena, PITCH, options), DGEMMC_INVALID,
                   "the output C overlaps the input A");
    assert_refused(square(client, other, arena, bottom, PITCH + 1, options), DGEMMC_INVALID,
                   "the output C overlaps the input B");
    assert_refused(substitute(client, DGEMMC_NON_UNIT, arena, last_column, options), DGEMMC_INVALID,
                   "the output B overlaps the input A");
    for (size_t i = 0; i < ARENA; i++)
        assert_true(arena[i] == 1);

    assert_ok(square(client, arena, arena, bottom, (int64_t)2 * PITCH, options));
    assert_true(bottom[0] == ORDER && bottom[PITCH] == 1);
    assert_ok(substitute(client, DGEMMC_UNIT, arena, last_column, options));
    assert_memory_equal(last_column, ((double[ORDER]){1, 0, 0, 0}), ORDER * sizeof(double));
}

static void an_output_may_interleave_with_an_input_but_not_overlap_it(void **state) {
    (void)state;
    struct dgemmc_client *client = dgemmd_connect(common_daemon());
    double ordinary[2 * ARENA] = {0};
    void *shared = NULL;
    assert_ok(dgemmc_alloc(client, sizeof ordinary, 0, &shared));
    double *const memories[] = {ordinary, shared};
    for (unsigned which = 0; which < 8; which++)
        check_overlaps(client, memories[which & 1], memories[which >> 1 & 1] + ARENA,
                       OPTIONS(.patience = which & 4 ? TEST_PATIENCE : 0));
    dgemmc_disconnect(client);
}

static void bad_options_are_named(void **state) {
    (void)state;
    struct dgemmc_client *client = dgemmd_connect(common_daemon());
    double c[4] = {1, 1, 1, 1};
    struct dgemmc_outcome unsized = {0};
    const struct {
        const struct dgemmc_options *options;
        const char *cause;
    } rows[] = {
        {&(struct dgemmc_options){0}, "options.size is 0"},
        {OPTIONS(.flags = 1 << 20), "flags is 0x100000"},
        {OPTIONS(.flags = DGEMMC_SIDE_LANE | DGEMMC_MAIN_LANE), "both"},
        {OPTIONS(.flags = DGEMMC_GATED), "cannot be gated"},
        {OPTIONS(.lookahead = -1), "lookahead is -1"},
        {OPTIONS(.after_count = 1), "after[0] is NULL"},
        {OPTIONS(.after_count = 65), "at most 64"},
        {OPTIONS(.worthwhile = NAN), "worthwhile"},
        {OPTIONS(.patience = NAN), "patience"},
        {OPTIONS(.outcome = &unsized), "outcome.size is 0"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        assert_refused(multiply(client, 2, ones, 2, c, rows[i].options), DGEMMC_INVALID,
                       rows[i].cause);
    assert_memory_equal(c, ones, sizeof c);
    dgemmc_disconnect(client);
}

static void longer_structs_work_unless_they_ask_for_more(void **state) {
    (void)state;
    struct dgemmc_client *client = dgemmd_connect(common_daemon());
    struct {
        struct dgemmc_outcome known;
        int64_t later;
    } outcome = {{.size = sizeof outcome}, 7};
    struct {
        struct dgemmc_options known;
        int64_t later;
    } options = {{.size = sizeof options, .outcome = &outcome.known}, 0};
    double c[4] = {0};
    assert_ok(multiply(client, 2, ones, 2, c, &options.known));
    assert_int_equal(outcome.known.done, 2);
    assert_int_equal(outcome.later, 7);
    options.later = 1;
    assert_refused(multiply(client, 2, ones, 2, c, &options.known), DGEMMC_INVALID,
                   "newer library");
    assert_memory_equal(c, ones, sizeof c);
    dgemmc_disconnect(client);
}

static void a_submit_needs_this_clients_shared_memory(void **state) {
    (void)state;
    struct dgemmc_client *client = dgemmd_connect(common_daemon());
    struct dgemmc_client *other = dgemmd_connect(common_daemon());
    struct rng rng = rng_seeded(1);
    struct product product = product_random(other, 5, 6, 7, &rng);
    struct dgemmc_job *job = NULL;
    assert_refused(product_submit(client, &product, NULL, &job), DGEMMC_NOT_SHARED, "dgemmc_alloc");
    assert_null(job);
    assert_true(product_matches(&product, 0, 0));

    assert_ok(product_submit(other, &product, NULL, &job));
    assert_refused(product_run(client, &product, OPTIONS(.after = &job, .after_count = 1)),
                   DGEMMC_INVALID, "another client");
    dgemmc_job_free(job);

    void *page = NULL;
    double c[4] = {0};
    assert_ok(dgemmc_alloc(client, 64, 0, &page));
    assert_refused(multiply(client, 2, page, 1 << 20, c, NULL), DGEMMC_NOT_SHARED,
                   "its region has");
    product_free(&product);
    dgemmc_disconnect(other);
    dgemmc_disconnect(client);
}

static void no_daemon_is_named_with_its_path(void **state) {
    (void)state;
    struct dgemmc_client *client = NULL;
    char *path = scratch_path("absent.sock");
    assert_refused(dgemmc_connect(path, &client), DGEMMC_NO_DAEMON, path);
    assert_null(client);
    setenv("DGEMMD_SOCKET", path, 1);
    assert_refused(dgemmc_connect(NULL, &client), DGEMMC_NO_DAEMON, path);
    unsetenv("DGEMMD_SOCKET");
    free(path);

    char too_long[200] = {0};
    memset(too_long, 'x', sizeof too_long - 1);
    assert_refused(dgemmc_connect(too_long, &client), DGEMMC_INVALID, "199 bytes");
}

static void a_bad_variable_is_named(void **state) {
    (void)state;
    const char *socket = common_daemon()->socket;
    struct dgemmc_client *client = NULL;
    for (const char *const *size = WORDS("lots", "-1", "4 X", "99999999999T"); *size; size++) {
        setenv("DGEMMD_STAGING", *size, 1);
        assert_refused(dgemmc_connect(socket, &client), DGEMMC_INVALID, "DGEMMD_STAGING");
    }
    for (const char *const *size = WORDS("8G", " 8 GiB ", "8gb", "4096", ""); *size; size++)
        dgemmc_disconnect(connect_with_staging(common_daemon(), *size));
}

static void commands_answer_in_json_or_with_a_cause(void **state) {
    (void)state;
    setenv("OMPI_COMM_WORLD_RANK", "0", 1);
    struct dgemmc_client *client = dgemmd_connect(common_daemon());
    unsetenv("OMPI_COMM_WORLD_RANK");
    assert_eventually(status_number(common_daemon(), "clients") == 1);
    assert_true(status_number(common_daemon(), "clients.0.rank") == 0);

    char *answer = NULL, word[200] = {0};
    assert_refused(dgemmc_command(client, WORDS("sing"), 1, &answer), DGEMMC_INVALID, "sing");
    assert_refused(dgemmc_command(client, NULL, 0, &answer), DGEMMC_INVALID, "0 words");
    memset(word, 'x', sizeof word - 1);
    assert_refused(dgemmc_command(client, WORDS(word), 1, &answer), DGEMMC_INVALID, "199 bytes");
    assert_null(answer);
    dgemmc_disconnect(client);
}

int test_arguments(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_arguments_leave_the_output_untouched),
        cmocka_unit_test(an_output_may_interleave_with_an_input_but_not_overlap_it),
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(longer_structs_work_unless_they_ask_for_more),
        cmocka_unit_test(a_submit_needs_this_clients_shared_memory),
        cmocka_unit_test(no_daemon_is_named_with_its_path),
        cmocka_unit_test(a_bad_variable_is_named),
        cmocka_unit_test(commands_answer_in_json_or_with_a_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
