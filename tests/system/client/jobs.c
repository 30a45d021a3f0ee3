/* Job handles. A gate that stays shut stands in for a job that takes long. */
#include "tests/system/client/groups.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

struct fixture {
    struct dgemmc_client *client;
    struct product product, other;
    struct dgemmc_job *gated; /* of `product` */
};

enum { SIZE = 40 };

static int set_up(void **state) {
    static struct fixture fixture;
    struct rng rng = rng_seeded(3);
    fixture.client = dgemmd_connect(common_daemon());
    fixture.product = product_random(fixture.client, SIZE, SIZE, 9, &rng);
    fixture.other = product_random(fixture.client, 7, 7, 7, &rng);
    assert_ok(product_submit(fixture.client, &fixture.product,
                             OPTIONS(.flags = DGEMMC_GATED | DGEMMC_PROGRESS), &fixture.gated));
    *state = &fixture;
    return 0;
}

static int tear_down(void **state) {
    struct fixture *fixture = *state;
    dgemmc_job_free(fixture->gated);
    product_free(&fixture->product);
    product_free(&fixture->other);
    dgemmc_disconnect(fixture->client);
    return 0;
}

static bool readable(int fd, int milliseconds) {
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, milliseconds) == 1;
}

static void a_timeout_ends_the_wait_and_not_the_job(void **state) {
    struct fixture *fixture = *state;
    double start = test_clock();
    assert_error(dgemmc_job_wait(fixture->gated, 0), DGEMMC_TIMEOUT);
    assert_error(dgemmc_job_wait(fixture->gated, 0.05), DGEMMC_TIMEOUT);
    assert_true(test_clock() - start >= 0.05);
    assert_false(dgemmc_job_test(fixture->gated));
    assert_ok(dgemmc_job_ready(fixture->gated, SIZE));
    assert_ok(dgemmc_job_wait(fixture->gated, -1));
    assert_ok(dgemmc_job_wait(fixture->gated, 0));
    assert_true(product_is_right(&fixture->product));
}

static void done_follows_ready(void **state) {
    struct fixture *fixture = *state;
    assert_error(dgemmc_job_ready(fixture->gated, SIZE + 1), DGEMMC_INVALID);
    assert_error(dgemmc_job_wait_columns(fixture->gated, -1, 0), DGEMMC_INVALID);
    for (int64_t columns = 1; columns <= SIZE; columns += 13) {
        assert_error(dgemmc_job_wait_columns(fixture->gated, columns, 0), DGEMMC_TIMEOUT);
        assert_ok(dgemmc_job_ready(fixture->gated, columns));
        assert_ok(dgemmc_job_wait_columns(fixture->gated, columns, TEST_PATIENCE));
        struct dgemmc_outcome outcome = NEW_OUTCOME;
        dgemmc_job_outcome(fixture->gated, &outcome);
        assert_int_equal(outcome.done, columns);
        assert_int_equal(outcome.touched, SIZE);
        assert_true(product_matches(&fixture->product, columns, columns));
    }
}

static void the_descriptor_wakes_a_poll(void **state) {
    struct fixture *fixture = *state;
    int fd = -1;
    assert_ok(dgemmc_job_fd(fixture->gated, &fd));
    assert_false(readable(fd, 0));
    assert_ok(dgemmc_job_ready(fixture->gated, SIZE));
    do
        assert_true(readable(fd, TEST_PATIENCE * 1000));
    while (!dgemmc_job_test(fixture->gated));
    assert_true(product_is_right(&fixture->product));
}

static void the_descriptor_shows_an_answer_that_another_call_read(void **state) {
    struct fixture *fixture = *state;
    size_t before = process_usage(getpid()).descriptors;
    int fd = -1;
    assert_ok(dgemmc_job_fd(fixture->gated, &fd));
    assert_ok(dgemmc_job_ready(fixture->gated, SIZE));
    assert_ok(product_run(fixture->client, &fixture->other,
                          OPTIONS(.after = &fixture->gated, .after_count = 1)));
    assert_true(readable(fd, 0));
    dgemmc_job_free(fixture->gated);
    fixture->gated = NULL;
    assert_int_equal(process_usage(getpid()).descriptors, before);
}

static void a_cancelled_job_fails_those_that_follow_whenever_they_come(void **state) {
    struct fixture *fixture = *state;
    const struct dgemmc_options *after = OPTIONS(.after = &fixture->gated, .after_count = 1);
    struct dgemmc_job *jobs[3] = {0};
    assert_ok(product_submit(fixture->client, &fixture->other, after, &jobs[0]));
    assert_ok(dgemmc_job_cancel(fixture->gated));
    assert_ok(product_submit(fixture->client, &fixture->other, after, &jobs[1]));
    assert_error(dgemmc_job_wait(fixture->gated, -1), DGEMMC_CANCELLED);
    assert_ok(product_submit(fixture->client, &fixture->other, after, &jobs[2]));
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        struct dgemmc_outcome outcome = NEW_OUTCOME;
        assert_error(dgemmc_job_wait(jobs[i], TEST_PATIENCE), DGEMMC_DEPENDENCY);
        dgemmc_job_outcome(jobs[i], &outcome);
        assert_int_equal(outcome.touched, 0);
        dgemmc_job_free(jobs[i]);
    }
    assert_error(product_run(fixture->client, &fixture->other, after), DGEMMC_DEPENDENCY);
    struct product tiny = fixture->other; /* which the daemon would compute on the spot */
    tiny.transa = tiny.transb = DGEMMC_NO_TRANS;
    tiny.a = grid_view(tiny.a, 0, 0, 2, 2);
    tiny.b = grid_view(tiny.b, 0, 0, 2, 2);
    tiny.c = grid_view(tiny.c, 0, 0, 2, 2);
    assert_error(product_run(fixture->client, &tiny, after), DGEMMC_DEPENDENCY);
    assert_error(product_run(fixture->client, &fixture->other,
                             OPTIONS(.after = &fixture->gated, .after_count = 1, .patience = 60)),
                 DGEMMC_DEPENDENCY);
    assert_true(product_matches(&fixture->product, 0, 0));
    assert_true(product_matches(&fixture->other, 0, 0));
}

/* More jobs than the socket holds, each naming one that may have ended already. */
static void a_long_chain_runs_in_order(void **state) {
    enum { LINKS = 800 };
    struct fixture *fixture = *state;
    struct grid grid = grid_new(fixture->client, DGEMMC_COL_MAJOR, 2, 1, 0, 0);
    double *one = grid.data, *sum = grid.data + 1, expected = 0;
    *one = 1;
    *sum = 0;
    struct dgemmc_job *jobs[LINKS];
    for (size_t i = 0; i < LINKS; i++) {
        assert_ok(dgemmc_dgemm_submit(
            fixture->client, DGEMMC_COL_MAJOR, DGEMMC_NO_TRANS, DGEMMC_NO_TRANS, 1, 1, 1,
            (double)(i * i), one, 1, one, 1, -1, sum, 1,
            i ? OPTIONS(.after = &jobs[i - 1], .after_count = 1) : NULL, &jobs[i]));
        expected = (double)(i * i) - expected;
    }
    assert_ok(dgemmc_job_wait(jobs[LINKS - 1], TEST_PATIENCE));
    assert_true(*sum == expected);
    for (size_t i = 0; i < LINKS; i++)
        dgemmc_job_free(jobs[i]);
    grid_free(&grid);
}

static void freeing_a_running_job_ends_it(void **state) {
    struct fixture *fixture = *state;
    assert_eventually(status_number(common_daemon(), "jobs.active") == 1);
    dgemmc_job_free(fixture->gated);
    fixture->gated = NULL;
    assert_true(status_number(common_daemon(), "jobs.active") == 0);
}

static void a_held_output_comes_back_and_refuses_patience(void **state) {
    struct fixture *fixture = *state;
    struct grid c = fixture->other.c;
    struct dgemmc_hold *hold = NULL;
    assert_ok(dgemmc_hold(fixture->client, c.layout, c.rows, c.cols, c.data, c.ld, &hold));
    assert_error(product_run(fixture->client, &fixture->other, OPTIONS(.patience = 60)),
                 DGEMMC_INVALID);
    assert_ok(product_run(fixture->client, &fixture->other, NULL));
    assert_ok(dgemmc_hold_fetch(hold));
    assert_true(product_is_right(&fixture->other));
    assert_ok(dgemmc_hold_release(hold));

    double private[4] = {0};
    assert_error(dgemmc_hold(fixture->client, c.layout, 2, 2, private, 2, &hold),
                 DGEMMC_NOT_SHARED);
    assert_null(hold);
}

static void handles_outlive_their_client(void **state) {
    (void)state;
    struct dgemmc_client *client = dgemmd_connect(common_daemon());
    struct dgemmc_job *job = NULL;
    struct dgemmc_hold *hold = NULL;
    void *memory = NULL;
    assert_ok(dgemmc_alloc(client, 64, 0, &memory));
    double *x = memory;
    assert_ok(dgemmc_hold(client, DGEMMC_COL_MAJOR, 1, 1, x, 1, &hold));
    assert_ok(dgemmc_dtrsm_submit(client, DGEMMC_COL_MAJOR, DGEMMC_LEFT, DGEMMC_LOWER,
                                  DGEMMC_NO_TRANS, DGEMMC_UNIT, 1, 1, 1, x, 1, x + 1, 1,
                                  OPTIONS(.flags = DGEMMC_GATED), &job));
    dgemmc_disconnect(client);
    assert_error(dgemmc_job_wait(job, -1), DGEMMC_CANCELLED);
    dgemmc_job_free(job);
    assert_eventually(status_number(common_daemon(), "memory.mapped") == 0);
}

/* The chain's failures are unread when the last job names one that has ended. */
static void a_cancelled_chain_fails_no_other_job(void **state) {
    enum { CHAIN = 900 };
    struct fixture *fixture = *state;
    struct dgemmc_client *client = fixture->client;
    struct dgemmc_job *chain[CHAIN + 1] = {fixture->gated}, *first = NULL, *second = NULL;
    for (size_t i = 0; i < CHAIN; i++)
        assert_ok(product_submit(client, &fixture->product,
                                 OPTIONS(.after = &chain[i], .after_count = 1), &chain[i + 1]));
    assert_ok(dgemmc_job_cancel(fixture->gated));
    fixture->other.beta = 0;
    assert_ok(product_submit(client, &fixture->other, NULL, &first));
    assert_ok(product_submit(client, &fixture->other, OPTIONS(.after = &first, .after_count = 1),
                             &second));
    assert_ok(dgemmc_job_wait(first, TEST_PATIENCE));
    assert_ok(dgemmc_job_wait(second, TEST_PATIENCE));
    assert_true(product_is_right(&fixture->other));
    for (size_t i = 1; i <= CHAIN; i++) {
        assert_error(dgemmc_job_wait(chain[i], TEST_PATIENCE), DGEMMC_DEPENDENCY);
        dgemmc_job_free(chain[i]);
    }
    dgemmc_job_free(first);
    dgemmc_job_free(second);
}

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int test_jobs(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(a_timeout_ends_the_wait_and_not_the_job),
        WITH_FIXTURE(done_follows_ready),
        WITH_FIXTURE(the_descriptor_wakes_a_poll),
        WITH_FIXTURE(the_descriptor_shows_an_answer_that_another_call_read),
        WITH_FIXTURE(a_cancelled_job_fails_those_that_follow_whenever_they_come),
        WITH_FIXTURE(a_long_chain_runs_in_order),
        WITH_FIXTURE(a_cancelled_chain_fails_no_other_job),
        WITH_FIXTURE(freeing_a_running_job_ends_it),
        WITH_FIXTURE(a_held_output_comes_back_and_refuses_patience),
        cmocka_unit_test(handles_outlive_their_client),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
