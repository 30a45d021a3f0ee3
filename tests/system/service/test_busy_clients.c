/* Clients that read nothing until the daemon has stopped still get every result. */
#include "tests/system/service/daemons.h"
#include "tests/system/service/wire.h"

#include <stdlib.h>

static struct dgemmd *start(void) {
    return dgemmd_start(WORDS(NO_DEVICES, "--drain-deadline", "100ms", "--user-jobs", "unlimited"),
                        NULL);
}

/* The kernel doubles its limit, and counts at least 512 bytes for a packet. */
static size_t more_than_any_socket_holds(void) {
    char *text = text_read("/proc/sys/net/core/wmem_max");
    const size_t count = strtoul(text, NULL, 10) / 256 + 1000;
    free(text);
    return count;
}

/* Each job adds 1 to the same element after the one before, and the first waits at a gate. */
static void assert_results_outlive_the_daemon(struct dgemmd *dgemmd, size_t count) {
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct product_shape shape = {1, 1, 1, .alpha = 1, .beta = 1};
    struct rng rng = rng_seeded(1);
    struct product product = product_new(client, shape, &rng);
    *product.a.data = *product.b.data = 1;
    *product.c.data = 0;
    struct dgemmc_job **jobs = calloc(count, sizeof(struct dgemmc_job *));
    require(jobs);
    for (size_t i = 0; i < count; i++) {
        const struct dgemmc_options options = {.size = sizeof options,
                                               .flags = i ? 0 : DGEMMC_GATED,
                                               .after = i ? &jobs[i - 1] : NULL,
                                               .after_count = i > 0};
        assert_ok(product_submit(client, &product, &options, &jobs[i]));
    }
    assert_ok(dgemmc_job_ready(jobs[0], 1));
    assert_eventually(status_number(dgemmd, "jobs.completed") == (double)count);
    dgemmd_stop(dgemmd);
    for (size_t i = 0; i < count; i++) {
        assert_ok(dgemmc_job_wait(jobs[i], TEST_PATIENCE));
        dgemmc_job_free(jobs[i]);
    }
    assert_true(*product.c.data == (double)count);
    free(jobs);
    product_free(&product);
    dgemmc_disconnect(client);
}

static void a_thousand_results_arrive(void **state) {
    (void)state;
    assert_results_outlive_the_daemon(start(), 1000);
}

static void more_results_than_a_socket_can_hold_arrive(void **state) {
    (void)state;
    struct dgemmd *dgemmd = start();
    assert_results_outlive_the_daemon(dgemmd, more_than_any_socket_holds());
    assert_true(log_has(dgemmd, "dgemmd-replies will send"));
}

static void a_client_that_never_reads_holds_up_no_other(void **state) {
    (void)state;
    struct dgemmd *dgemmd = start();
    const size_t count = more_than_any_socket_holds();
    struct wire wires[2];
    for (size_t w = 0; w < COUNT_OF(wires); w++) {
        wires[w] = wire_open(dgemmd);
        const uint64_t region = wire_region(&wires[w], wire_gemm_bytes(1));
        for (size_t i = 0; i < count; i++)
            wire_send(&wires[w], wire_gemm(region, 1, JOB_FLAG_GATED), -1);
    }
    assert_eventually(status_number(dgemmd, "jobs.active") == 2 * (double)count);
    dgemmd_stop(dgemmd);
    for (size_t i = 0; i < count; i++)
        wire_expect(&wires[1], ERROR_CANCELLED, "the daemon is stopping");
    assert_int_equal(wire_receive(&wires[1]).type, MESSAGE_UNKNOWN);
    wire_close(&wires[0]);
    wire_close(&wires[1]);
}

static void requests_that_were_not_read_yet_are_answered(void **state) {
    (void)state;
    struct dgemmd *dgemmd = start();
    struct wire wire = wire_open(dgemmd);
    const uint64_t first = wire.last_id + 1;
    /* Until the daemon has stopped reading, and the socket is full in both directions. */
    for (int rounds = 0; rounds < 20; rounds++, test_sleep(0.005))
        while (wire_try_send(&wire, PING, -1))
            rounds = 0;
    dgemmd_stop(dgemmd);
    for (uint64_t id = first; id <= wire.last_id; id++)
        assert_int_equal(wire_expect(&wire, ERROR_OK, "").id, id);
    wire_close(&wire);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thousand_results_arrive),
        cmocka_unit_test(more_results_than_a_socket_can_hold_arrive),
        cmocka_unit_test(a_client_that_never_reads_holds_up_no_other),
        cmocka_unit_test(requests_that_were_not_read_yet_are_answered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
