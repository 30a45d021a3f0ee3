/* Many threads on one client. */
#include "tests/system/client/groups.h"

#include <pthread.h>
#include <unistd.h>

enum { THREADS = 96 };

struct caller {
    pthread_t thread;
    struct dgemmc_client *client;
    struct product product;
    int calls;
    bool right;
};

static void *call_repeatedly(void *context) {
    struct caller *caller = context;
    caller->right = true;
    for (int i = 0; caller->right && i < caller->calls; i++) {
        grid_copy(caller->product.c, caller->product.before);
        caller->right = product_run(caller->client, &caller->product, NULL) == DGEMMC_OK &&
                        product_is_right(&caller->product);
    }
    return NULL;
}

static void run_callers(struct caller *callers, size_t count) {
    for (size_t i = 0; i < count; i++)
        require(pthread_create(&callers[i].thread, NULL, call_repeatedly, &callers[i]) == 0);
    for (size_t i = 0; i < count; i++)
        pthread_join(callers[i].thread, NULL);
    for (size_t i = 0; i < count; i++)
        assert_true(callers[i].right);
}

static void crowd_calls(const char *staging) {
    struct dgemmc_client *client = connect_with_staging(common_daemon(), staging);
    struct rng rng = rng_seeded(5);
    struct caller callers[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        int64_t m = rng_between(&rng, 1, i % 24 == 1 ? 70 : 16);
        callers[i] = (struct caller){
            .client = client,
            .product = product_random(i % 4 == 0 ? client : NULL, m, m + 1, m + 2, &rng),
            .calls = 25};
    }
    run_callers(callers, THREADS);
    for (size_t i = 0; i < THREADS; i++)
        product_free(&callers[i].product);
    /* They shared their staging, though all found none at first. */
    assert_in_range(status_number(common_daemon(), "memory.mapped"), 1, 4 << 20);
    dgemmc_disconnect(client);
}

static void many_threads_make_tiny_calls(void **state) {
    (void)state;
    crowd_calls("64M");
}

static void many_threads_share_too_little_staging(void **state) {
    (void)state;
    crowd_calls("24K");
}

static void short_lived_threads_leave_nothing_behind(void **state) {
    (void)state;
    struct dgemmc_client *client = dgemmd_connect(common_daemon());
    struct rng rng = rng_seeded(6);
    struct caller callers[8];
    for (size_t i = 0; i < COUNT_OF(callers); i++)
        callers[i] = (struct caller){
            .client = client, .product = product_random(NULL, 3, 4, 5, &rng), .calls = 1};
    run_callers(callers, 1);
    struct usage before = process_usage(getpid());
    for (size_t threads = 0; threads < UNLESS_SANITIZED(10000, 2000); threads += COUNT_OF(callers))
        run_callers(callers, COUNT_OF(callers));
    struct usage after = process_usage(getpid());
    assert_int_equal(after.descriptors, before.descriptors);
    assert_int_equal(after.memfd_mappings, before.memfd_mappings);
    for (size_t i = 0; i < COUNT_OF(callers); i++)
        product_free(&callers[i].product);
    dgemmc_disconnect(client);
}

int test_threads(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_threads_make_tiny_calls),
        cmocka_unit_test(many_threads_share_too_little_staging),
        cmocka_unit_test(short_lived_threads_leave_nothing_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
