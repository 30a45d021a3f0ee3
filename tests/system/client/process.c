/* A program of the native API that closes the library's descriptors, or cancels its threads. */
#include "tests/system/client/groups.h"
#include "tests/system/support/cancelling.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { DESCRIPTORS = 64 };

static bool runs_right(struct dgemmc_client *client, struct product *product) {
    product_remember(product);
    return product_run(client, product, NULL) == DGEMMC_OK && product_is_right(product);
}

/* An eventfd has the same inode as the library's own, and as an epoll. */
static bool fill_with_eventfds(void) {
    bool filled = true;
    for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS; fd++) {
        close(fd);
        filled &= eventfd(0, EFD_NONBLOCK) == fd;
    }
    return filled;
}

static bool eventfds_are_untouched(void) {
    bool untouched = true;
    for (int fd = STDERR_FILENO + 1; fd < DESCRIPTORS; fd++)
        untouched &= poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, 0) == 0;
    return untouched;
}

/* The exit status says which check failed. */
static int reuse_every_descriptor(void) {
    struct dgemmc_client *client = dgemmd_connect(common_daemon());
    struct rng rng = rng_seeded(7);
    struct product shared = product_random(client, 9, 9, 9, &rng);
    struct product staged = product_random(NULL, 9, 9, 9, &rng);
    struct dgemmc_job *job = NULL, *refused = NULL;
    int watch = -1;
    if (!runs_right(client, &staged) ||
        product_submit(client, &shared, OPTIONS(.flags = DGEMMC_GATED), &job) ||
        dgemmc_job_fd(job, &watch) || !fill_with_eventfds())
        return 1;
    if (dgemmc_job_wait(job, TEST_PATIENCE) != DGEMMC_LOST || !strstr(dgemmc_message(), "program"))
        return 2;
    if (dgemmc_job_fd(job, &watch) || watch < DESCRIPTORS)
        return 3;
    if (!runs_right(client, &staged) || !runs_right(client, &shared))
        return 4;
    if (product_submit(client, &shared, NULL, &refused) != DGEMMC_LOST ||
        !strstr(dgemmc_message(), "allocate again"))
        return 5;
    dgemmc_job_free(job);
    product_free(&shared);
    dgemmc_disconnect(client);
    return eventfds_are_untouched() ? 0 : 6;
}

/* The second job's descriptors take the numbers of the first one's, and look just like them. */
static int reuse_a_jobs_descriptors(void) {
    struct dgemmc_client *client = dgemmd_connect(common_daemon());
    struct rng rng = rng_seeded(8);
    struct product product = product_random(client, 9, 9, 9, &rng);
    struct dgemmc_job *jobs[2] = {NULL, NULL};
    int watches[2] = {-1, -1};
    for (size_t i = 0; i < 2; i++) {
        if (product_submit(client, &product, OPTIONS(.flags = DGEMMC_GATED), &jobs[i]) ||
            dgemmc_job_fd(jobs[i], &watches[i]))
            return 1;
        if (i == 0)
            close(watches[0]);
    }
    dgemmc_job_free(jobs[0]);
    return watches[0] == watches[1] && fcntl(watches[1], F_GETFD) >= 0 ? 0 : 2;
}

static void run_in_child(int (*run)(void)) {
    common_daemon();
    pid_t child = fork();
    require(child >= 0);
    if (child == 0)
        _exit(run());
    assert_int_equal(process_wait(child, TEST_PATIENCE), 0);
}

static void reused_descriptors_are_left_alone(void **state) {
    (void)state;
    run_in_child(reuse_every_descriptor);
    run_in_child(reuse_a_jobs_descriptors);
}

struct victim {
    struct dgemmc_client *client;
    struct dgemmc_job *job;
    struct product product;
    enum dgemmc_error error;
};

static void *call_and_wait(void *context) {
    struct victim *victim = context;
    pthread_cancel(pthread_self());
    victim->error = product_run(victim->client, &victim->product, NULL);
    dgemmc_job_wait(victim->job, -1);
    return NULL;
}

static void a_cancelled_thread_finishes_its_call_and_leaves_a_wait(void **state) {
    (void)state;
    struct rng rng = rng_seeded(9);
    struct dgemmc_client *client = dgemmd_connect(common_daemon());
    struct product gated = product_random(client, 9, 9, 9, &rng);
    struct victim victim = {client, NULL, product_random(NULL, 40, 40, 40, &rng), DGEMMC_INVALID};
    assert_ok(product_submit(client, &gated, OPTIONS(.flags = DGEMMC_GATED), &victim.job));
    pthread_t thread;
    void *result = NULL;
    require(pthread_create(&thread, NULL, call_and_wait, &victim) == 0);
    pthread_join(thread, &result);
    assert_ptr_equal(result, PTHREAD_CANCELED);
    assert_ok(victim.error);
    assert_true(product_is_right(&victim.product));

    assert_ok(dgemmc_job_ready(victim.job, 9));
    assert_ok(dgemmc_job_wait(victim.job, TEST_PATIENCE));
    assert_true(product_is_right(&gated));
    dgemmc_job_free(victim.job);
    product_free(&gated);
    product_free(&victim.product);
    dgemmc_disconnect(client);
}

int test_process(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reused_descriptors_are_left_alone),
        cmocka_unit_test(a_cancelled_thread_finishes_its_call_and_leaves_a_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
