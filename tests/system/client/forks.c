/* A forked child inherits nothing that works, and takes nothing from its parent. */
#include "tests/system/client/groups.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

static bool runs_right(struct dgemmc_client *client, struct product *product, int times) {
    for (int i = 0; i < times; i++) {
        product_remember(product);
        if (product_run(client, product, NULL) != DGEMMC_OK || !product_is_right(product))
            return false;
    }
    return true;
}

/* The exit status says which check failed. */
static int be_child(struct dgemmc_client *inherited, struct dgemmc_job *job,
                    struct product *product, struct usage unconnected) {
    struct usage usage = process_usage(getpid());
    if (usage.descriptors != unconnected.descriptors || usage.memfd_mappings != 0)
        return 1;
    if (product_run(inherited, product, NULL) != DGEMMC_LOST || !product_matches(product, 0, 0))
        return 2;
    if (!dgemmc_job_test(job) || dgemmc_job_wait(job, -1) != DGEMMC_LOST)
        return 3;

    struct dgemmc_client *own = NULL;
    if (dgemmc_connect(common_daemon()->socket, &own) != DGEMMC_OK || !runs_right(own, product, 25))
        return 4;
    /* The new client's memory and descriptors may be where the old one's were. */
    dgemmc_job_free(job);
    dgemmc_disconnect(inherited);
    return runs_right(own, product, 25) ? 0 : 5;
}

static void *wait_for(void *job) {
    return dgemmc_job_wait(job, -1) == DGEMMC_OK ? job : NULL;
}

static void parent_and_child_run_different_jobs(void **state) {
    (void)state;
    const struct dgemmd *dgemmd = common_daemon();
    struct usage unconnected = process_usage(getpid());
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct rng rng = rng_seeded(4);
    struct product shared = product_random(client, 9, 9, 9, &rng);
    struct product parents = product_random(NULL, 11, 12, 13, &rng);
    struct product childs = product_random(NULL, 17, 16, 15, &rng);
    assert_true(runs_right(client, &parents, 1));

    /* Another thread is in the middle of a wait when the fork comes. */
    struct dgemmc_job *job = NULL;
    int fd = -1;
    pthread_t waiter;
    assert_ok(product_submit(client, &shared, OPTIONS(.flags = DGEMMC_GATED), &job));
    assert_ok(dgemmc_job_fd(job, &fd));
    require(pthread_create(&waiter, NULL, wait_for, job) == 0);
    test_sleep(0.02);

    pid_t child = fork();
    require(child >= 0);
    if (child == 0)
        _exit(be_child(client, job, &childs, unconnected));
    assert_true(runs_right(client, &parents, 50));
    assert_int_equal(process_wait(child, TEST_PATIENCE), 0);

    void *ended = NULL;
    assert_ok(dgemmc_job_ready(job, 9));
    pthread_join(waiter, &ended);
    assert_non_null(ended);
    assert_true(product_is_right(&shared));
    dgemmc_job_free(job);
    product_free(&shared);
    product_free(&parents);
    product_free(&childs);
    dgemmc_disconnect(client);
}

/* Makes every kind of descriptor. The exit status says which check failed. */
static int run_without_streams(const char *socket) {
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        close(fd);
    struct dgemmc_client *client = NULL;
    struct dgemmc_job *job = NULL;
    void *memory = NULL;
    int watch = -1;
    if (dgemmc_connect(socket, &client) || dgemmc_alloc(client, sizeof(double), 0, &memory) ||
        dgemmc_dgemm_submit(client, DGEMMC_COL_MAJOR, DGEMMC_NO_TRANS, DGEMMC_NO_TRANS, 1, 1, 0, 0,
                            NULL, 1, NULL, 1, 2, memory, 1, NULL, &job) ||
        dgemmc_job_fd(job, &watch))
        return 1;
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            return 2;
    if (!(fcntl(watch, F_GETFD) & FD_CLOEXEC))
        return 3;
    return dgemmc_job_wait(job, TEST_PATIENCE) == DGEMMC_OK ? 0 : 4;
}

static void closed_standard_streams_stay_closed(void **state) {
    (void)state;
    const char *socket = common_daemon()->socket;
    pid_t child = fork();
    require(child >= 0);
    if (child == 0)
        _exit(run_without_streams(socket));
    assert_int_equal(process_wait(child, TEST_PATIENCE), 0);
}

int test_forks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parent_and_child_run_different_jobs),
        cmocka_unit_test(closed_standard_streams_stay_closed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
