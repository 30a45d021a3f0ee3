/* Staged calls that share a matrix with a gated job. A deadlock ends in SIGALRM. */
#include "tests/system/client/groups.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ROWS = 50, DEPTH = 20, COLUMNS = 900 }; /* many panels, with 128K of staging */

static struct product plain_product(struct dgemmc_client *client, int64_t n, int64_t k,
                                    struct rng *rng) {
    return product_new(client, (struct product_shape){ROWS, n, k, .alpha = 1, .beta = 1}, rng);
}

static void assert_returns_right(struct dgemmc_client *client, const struct product *product) {
    alarm(TEST_PATIENCE);
    enum dgemmc_error error = product_run(client, product, NULL);
    alarm(0);
    assert_ok(error);
    assert_true(product_is_right(product));
}

static void a_staged_call_reads_the_final_columns_of_an_unfinished_job(void **state) {
    (void)state;
    struct dgemmc_client *client = connect_with_staging(common_daemon(), "128K");
    struct rng rng = rng_seeded(19);
    struct product update = plain_product(client, 2 * DEPTH, 5, &rng);
    struct product private = plain_product(NULL, COLUMNS, DEPTH, &rng), reader = private;
    reader.a = product_columns(&update, 0, DEPTH).c;
    struct dgemmc_job *job = NULL;
    assert_ok(
        product_submit(client, &update, OPTIONS(.flags = DGEMMC_GATED | DGEMMC_PROGRESS), &job));
    assert_ok(dgemmc_job_ready(job, DEPTH));
    assert_ok(dgemmc_job_wait_columns(job, DEPTH, TEST_PATIENCE));

    assert_returns_right(client, &reader);
    dgemmc_job_free(job);
    product_free(&update);
    product_free(&private);
    dgemmc_disconnect(client);
}

static void a_staged_call_writes_behind_a_closed_gate(void **state) {
    (void)state;
    struct dgemmc_client *client = connect_with_staging(common_daemon(), "32K");
    struct rng rng = rng_seeded(20);
    struct product update = plain_product(client, DEPTH, 5, &rng);
    struct product private = plain_product(NULL, DEPTH, COLUMNS, &rng), writer = private;
    writer.c = update.c;
    writer.before = update.before;
    struct dgemmc_job *job = NULL;
    assert_ok(product_submit(client, &update, OPTIONS(.flags = DGEMMC_GATED), &job));

    assert_returns_right(client, &writer);
    dgemmc_job_free(job);
    product_free(&update);
    product_free(&private);
    dgemmc_disconnect(client);
}

/* A page that, when the stager first touches it, lets another thread submit a gated job. */
static struct {
    char *page;
    size_t bytes;
    sem_t reached, submitting;
    struct dgemmc_client *client;
    struct product product;
    struct dgemmc_job *job;
    double holds; /* the daemon's count at that moment */
} midway;

static void pause_call(int number) {
    (void)number;
    sem_post(&midway.reached);
    sem_wait(&midway.submitting);
    mprotect(midway.page, midway.bytes, PROT_READ | PROT_WRITE);
    test_sleep(0.05);
}

static void *submit_midway(void *unused) {
    sem_wait(&midway.reached);
    midway.holds = status_number(common_daemon(), "clients.0.holds");
    sem_post(&midway.submitting);
    product_submit(midway.client, &midway.product, OPTIONS(.flags = DGEMMC_GATED), &midway.job);
    return unused;
}

static void a_gated_job_submitted_during_a_staged_call_does_not_stop_it(void **state) {
    (void)state;
    assert_eventually(status_number(common_daemon(), "memory.mapped") == 0);
    midway.client = connect_with_staging(common_daemon(), "128K");
    struct rng rng = rng_seeded(21);
    midway.product = plain_product(midway.client, 5, DEPTH, &rng);
    struct product private = plain_product(NULL, COLUMNS, DEPTH, &rng), reader = private;
    reader.a = midway.product.a;
    char *element = (char *)grid_at(reader.b, 0, COLUMNS / 2);
    midway.bytes = (size_t)getpagesize();
    midway.page = element - (uintptr_t)element % midway.bytes;
    struct sigaction action = {.sa_handler = pause_call, .sa_flags = (int)SA_RESETHAND};
    pthread_t submitter;
    require(sem_init(&midway.reached, 0, 0) == 0 && sem_init(&midway.submitting, 0, 0) == 0);
    require(pthread_create(&submitter, NULL, submit_midway, NULL) == 0);
    require(sigaction(SIGSEGV, &action, NULL) == 0);
    require(mprotect(midway.page, midway.bytes, PROT_NONE) == 0);

    alarm(TEST_PATIENCE);
    enum dgemmc_error error = product_run(midway.client, &reader, NULL);
    pthread_join(submitter, NULL);
    alarm(0);
    assert_ok(error);
    assert_true(midway.holds == 1); /* with no job unfinished, A stays on the device */
    assert_true(product_is_right(&reader));
    assert_ok(dgemmc_job_ready(midway.job, 5));
    assert_ok(dgemmc_job_wait(midway.job, TEST_PATIENCE));
    assert_true(product_is_right(&midway.product));
    dgemmc_job_free(midway.job);
    product_free(&midway.product);
    product_free(&private);
    dgemmc_disconnect(midway.client);
}

int test_gates(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_staged_call_reads_the_final_columns_of_an_unfinished_job),
        cmocka_unit_test(a_staged_call_writes_behind_a_closed_gate),
        cmocka_unit_test(a_gated_job_submitted_during_a_staged_call_does_not_stop_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
