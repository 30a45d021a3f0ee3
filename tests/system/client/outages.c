/* A daemon that stops, dies or restarts. */
#include "tests/system/client/groups.h"
#include "tests/system/client/trap.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void stop_process(pid_t pid) {
    require(kill(pid, SIGSTOP) == 0 && waitpid(pid, NULL, WUNTRACED) == pid);
}

static void restart(struct dgemmd *dgemmd) {
    dgemmd_launch(dgemmd, CPU_ONLY, NULL);
    assert_int_equal(dgemmd_await_ready(dgemmd), PROCESS_RUNNING);
}

static void a_stopped_daemon_that_wakes_cannot_apply_the_update_again(void **state) {
    (void)state;
    struct dgemmd *dgemmd = common_daemon();
    struct dgemmc_client *client = dgemmd_connect(dgemmd), *late = NULL;
    struct rng rng = rng_seeded(7);
    struct product product = product_random(client, 30, 31, 32, &rng);
    struct product next = product_random(NULL, 30, 31, 32, &rng);
    assert_ok(product_run(client, &product, OPTIONS(.patience = TEST_PATIENCE)));
    product_remember(&product);
    size_t mappings = process_usage(getpid()).memfd_mappings;

    struct dgemmc_outcome outcome = NEW_OUTCOME;
    stop_process(dgemmd->pid);
    enum dgemmc_error connected = dgemmc_connect_within(dgemmd->socket, 0.02, &late);
    enum dgemmc_error ran =
        product_run(client, &product, OPTIONS(.patience = 0.05, .outcome = &outcome));
    kill(dgemmd->pid, SIGCONT);
    assert_error(connected, DGEMMC_TIMEOUT);
    assert_error(ran, DGEMMC_TIMEOUT);
    assert_int_equal(outcome.touched, 0);
    assert_int_equal(process_usage(getpid()).memfd_mappings, mappings - 1);

    assert_ok(product_run(client, &next, NULL));
    assert_true(product_is_right(&next));
    assert_eventually(status_number(dgemmd, "jobs.active") == 0);
    assert_true(product_matches(&product, 0, 0));
    product_free(&product);
    product_free(&next);
    dgemmc_disconnect(client);
}

static void *open_gate_later(void *job) {
    test_sleep(1.2);
    dgemmc_job_ready(job, 5);
    return NULL;
}

static void patience_outlasts_a_long_job(void **state) {
    (void)state;
    struct dgemmc_client *client = dgemmd_connect(common_daemon());
    struct rng rng = rng_seeded(8);
    struct product slow = product_random(client, 5, 5, 5, &rng);
    struct product product = product_random(NULL, 5, 5, 5, &rng);
    struct dgemmc_job *job = NULL;
    pthread_t opener;
    assert_ok(product_submit(client, &slow, OPTIONS(.flags = DGEMMC_GATED), &job));
    require(pthread_create(&opener, NULL, open_gate_later, job) == 0);
    assert_ok(
        product_run(client, &product, OPTIONS(.after = &job, .after_count = 1, .patience = 1)));
    pthread_join(opener, NULL);
    assert_true(product_is_right(&product));
    dgemmc_job_free(job);
    product_free(&slow);
    product_free(&product);
    dgemmc_disconnect(client);
}

static void memory_outlives_a_restart_and_jobs_do_not(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(CPU_ONLY, NULL);
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct rng rng = rng_seeded(9);
    struct product product = product_random(client, 20, 20, 20, &rng);
    struct product staged = product_random(NULL, 20, 20, 20, &rng);
    assert_ok(product_run(client, &staged, NULL));
    product_remember(&staged);
    size_t descriptors = process_usage(getpid()).descriptors;
    struct dgemmc_job *job = NULL;
    struct dgemmc_hold *hold = NULL;
    struct grid a = product.a;
    struct pollfd watch = {.events = POLLIN};
    assert_ok(dgemmc_hold(client, a.layout, a.rows, a.cols, a.data, a.ld, &hold));
    assert_ok(product_submit(client, &product, OPTIONS(.flags = DGEMMC_GATED), &job));
    assert_ok(dgemmc_job_fd(job, &watch.fd));

    dgemmd_kill(dgemmd);
    assert_int_equal(poll(&watch, 1, 0), 1);
    assert_error(dgemmc_job_wait(job, TEST_PATIENCE), DGEMMC_LOST);
    struct dgemmc_outcome outcome = NEW_OUTCOME;
    dgemmc_job_outcome(job, &outcome);
    assert_int_equal(outcome.touched, 20);
    assert_error(product_run(client, &staged, NULL), DGEMMC_NO_DAEMON);
    assert_true(product_matches(&staged, 0, 0));

    restart(dgemmd);
    assert_error(dgemmc_hold_release(hold), DGEMMC_LOST);
    assert_error(product_run(client, &product, OPTIONS(.after = &job, .after_count = 1)),
                 DGEMMC_DEPENDENCY);
    dgemmc_job_free(job);
    assert_ok(product_run(client, &product, NULL));
    assert_true(product_is_right(&product));

    /* This time the client does nothing while the daemon is away. */
    dgemmd_stop(dgemmd);
    restart(dgemmd);
    assert_ok(product_run(client, &staged, NULL));
    assert_true(product_is_right(&staged));
    assert_int_equal(process_usage(getpid()).descriptors, descriptors);
    product_free(&product);
    product_free(&staged);
    dgemmc_disconnect(client);
    dgemmd_stop(dgemmd);
}

static void a_lost_hold_fails_calls_on_its_matrix_until_released(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(CPU_ONLY, NULL);
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct rng rng = rng_seeded(18);
    const struct product_shape shape = {20, 20, 20, .alpha = 1, .beta = 1};
    struct product update = product_new(client, shape, &rng);
    struct product other = product_new(client, shape, &rng), reader = other;
    struct product private = product_new(NULL, shape, &rng), staged = private;
    struct grid c = reader.a = staged.b = update.c;
    struct dgemmc_hold *hold = NULL, *again = NULL;
    assert_ok(dgemmc_hold(client, c.layout, c.rows, c.cols, c.data, c.ld, &hold));
    assert_ok(product_run(client, &update, NULL));
    dgemmd_kill(dgemmd);
    restart(dgemmd);

    struct dgemmc_job *job = NULL;
    assert_error(product_run(client, &reader, NULL), DGEMMC_LOST);
    assert_contains(dgemmc_message(), "A meets a hold");
    assert_error(product_run(client, &reader, OPTIONS(.worthwhile = 1e-9)), DGEMMC_LOST);
    assert_error(product_run(client, &staged, NULL), DGEMMC_LOST);
    assert_error(product_submit(client, &update, NULL, &job), DGEMMC_LOST);
    assert_error(dgemmc_hold(client, c.layout, c.rows, c.cols, c.data, c.ld, &again), DGEMMC_LOST);
    assert_true(status_number(dgemmd, "memory.mapped") == 0);
    assert_ok(product_run(client, &other, NULL));
    assert_true(product_is_right(&other));

    assert_error(dgemmc_hold_release(hold), DGEMMC_LOST);
    assert_ok(product_run(client, &staged, NULL));
    assert_true(product_is_right(&staged));
    product_free(&update);
    product_free(&other);
    product_free(&private);
    dgemmc_disconnect(client);
    dgemmd_stop(dgemmd);
}

/* A column of the bottom half of a matrix of 200 rows, given with a leading dimension of 100. */
static enum dgemmc_error double_column(struct dgemmc_client *client, double *column,
                                       const struct dgemmc_options *options) {
    return dgemmc_dgemm(client, DGEMMC_COL_MAJOR, DGEMMC_NO_TRANS, DGEMMC_NO_TRANS, 100, 1, 0, 1,
                        NULL, 100, NULL, 1, 2, column, 100, options);
}

static void a_hold_concerns_only_its_own_elements(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(CPU_ONLY, NULL);
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    void *memory = NULL;
    struct dgemmc_hold *top = NULL;
    assert_ok(dgemmc_alloc(client, sizeof(double[10][200]), 0, &memory));
    assert_ok(dgemmc_hold(client, DGEMMC_COL_MAJOR, 100, 10, memory, 200, &top));
    double *column = (double *)memory + 700;
    column[99] = 1;
    assert_ok(double_column(client, column, OPTIONS(.patience = TEST_PATIENCE)));
    assert_error(double_column(client, column + 1, OPTIONS(.patience = TEST_PATIENCE)),
                 DGEMMC_INVALID);

    dgemmd_kill(dgemmd);
    restart(dgemmd);
    assert_ok(double_column(client, column, NULL));
    assert_error(double_column(client, column - 1, NULL), DGEMMC_LOST);
    assert_true(column[99] == 4);
    assert_error(dgemmc_hold_release(top), DGEMMC_LOST);
    assert_ok(double_column(client, column - 1, NULL));
    dgemmc_disconnect(client);
    dgemmd_stop(dgemmd);
}

/* With a small k the panels stream past A, and with a large one its slabs stream past them. */
static void fail_midway(int signal, int64_t k, enum dgemmc_error error) {
    struct dgemmd *dgemmd = dgemmd_start(CPU_ONLY, NULL);
    struct dgemmc_client *client = connect_with_staging(dgemmd, "128K");
    struct rng rng = rng_seeded(10);
    struct product product =
        product_new(NULL, (struct product_shape){50, 900, k, .alpha = 1, .beta = 2}, &rng);
    struct dgemmc_outcome outcome = NEW_OUTCOME;
    /* In B, because the stager first touches a column of C when it is already finished. */
    set_trap(grid_at(product.b, 0, 700), dgemmd->pid, signal);
    const double patience = signal == SIGSTOP ? 1 : TEST_PATIENCE;
    enum dgemmc_error got =
        product_run(client, &product, OPTIONS(.patience = patience, .outcome = &outcome));
    kill(dgemmd->pid, SIGCONT);
    assert_error(got, error);
    assert_in_range(outcome.done, 1, 700);
    assert_int_equal(outcome.touched, outcome.done);
    if (signal == SIGSTOP)
        assert_eventually(status_number(dgemmd, "jobs.active") == 0 &&
                          status_number(dgemmd, "memory.mapped") == 0);
    assert_true(product_matches(&product, outcome.done, outcome.done));
    product_free(&product);
    dgemmc_disconnect(client);
    dgemmd_kill(dgemmd);
}

static void a_kill_midway_leaves_columns_final_or_untouched(void **state) {
    (void)state;
    fail_midway(SIGKILL, 20, DGEMMC_LOST);
    fail_midway(SIGKILL, 300, DGEMMC_LOST);
}

static void a_stop_midway_leaves_columns_final_or_untouched(void **state) {
    (void)state;
    fail_midway(SIGSTOP, 20, DGEMMC_TIMEOUT);
    fail_midway(SIGSTOP, 300, DGEMMC_TIMEOUT);
}

int test_outages(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stopped_daemon_that_wakes_cannot_apply_the_update_again),
        cmocka_unit_test(patience_outlasts_a_long_job),
        cmocka_unit_test(memory_outlives_a_restart_and_jobs_do_not),
        cmocka_unit_test(a_lost_hold_fails_calls_on_its_matrix_until_released),
        cmocka_unit_test(a_hold_concerns_only_its_own_elements),
        cmocka_unit_test(a_kill_midway_leaves_columns_final_or_untouched),
        cmocka_unit_test(a_stop_midway_leaves_columns_final_or_untouched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
