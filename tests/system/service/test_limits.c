#include "proto/memfd.h"
#include "tests/system/service/daemons.h"
#include "tests/system/service/wire.h"

#include <sys/resource.h>
#include <unistd.h>

enum { N = 16, KIB = 1024, MIB = 1024 * KIB };

/* The tests' user is the daemon's, and so an administrator. test_access.c has the others. */
static void past_its_connections_an_administrator_may_only_run_commands(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_create();
    dgemmd_launch(dgemmd, WORDS(NO_DEVICES, "--user-connections", "2"), NULL);
    assert_eventually(log_has(dgemmd, "is ready"));
    struct wire first = wire_open(dgemmd), second = wire_open(dgemmd), spares[5];
    for (size_t i = 0; i < COUNT_OF(spares); i++) {
        spares[i] = wire_open(dgemmd);
        wire_ask(&spares[i], wire_gemm(1, N, 0), -1, ERROR_LIMIT, "user-connections is 2");
        wire_ask(&spares[i], REQUEST(COMMAND, .words = {1, {"status"}}), -1, ERROR_OK, "");
    }
    assert_int_equal(wire_receive(&spares[0]).type, MESSAGE_UNKNOWN);
    wire_ask(&spares[1], PING, -1, ERROR_OK, "");
    assert_true(log_has(dgemmd, "user-connections"));
    assert_true(status_number(dgemmd, "users.0.connections") == 2);

    wire_close(&first);
    assert_eventually(status_number(dgemmd, "users.0.connections") == 1);
    const uint64_t region = wire_region(&spares[4], wire_gemm_bytes(N));
    wire_ask(&spares[4], wire_gemm(region, N, 0), -1, ERROR_OK, "");
    assert_true(status_number(dgemmd, "users.0.connections") == 2);
    for (size_t i = 0; i < COUNT_OF(spares); i++)
        wire_close(&spares[i]);
    wire_close(&second);
    dgemmd_stop(dgemmd);
}

static void regions_are_limited_on_the_whole_node(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS(NO_DEVICES, "--node-regions", "2"), NULL);
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    void *memory = NULL, *more = NULL;
    for (int i = 0; i < 2; i++)
        assert_ok(dgemmc_alloc(client, KIB, 0, &memory));
    assert_error(dgemmc_alloc(client, KIB, 0, &more), DGEMMC_LIMIT);
    assert_contains(dgemmc_message(), "node-regions is 2");
    assert_true(status_number(dgemmd, "limits.node_regions") == 2);
    assert_ok(dgemmc_free(client, memory));
    assert_ok(dgemmc_alloc(client, KIB, 0, &more));
    dgemmc_disconnect(client);
    dgemmd_stop(dgemmd);
}

static void overlaps_with_holds_are_limited(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS(NO_DEVICES), NULL);
    struct wire wire = wire_open(dgemmd);
    const uint64_t region = wire_region(&wire, wire_gemm_bytes(N));
    uint64_t hold = 0;
    for (int i = 0; i < 1024; i++)
        hold = wire_ask(&wire, wire_hold(region, N), -1, ERROR_OK, "");
    wire_ask(&wire, wire_hold(region, N), -1, ERROR_LIMIT, "overlap");
    wire_ask(&wire, wire_gemm(region, N, 0), -1, ERROR_LIMIT, "overlap");
    wire_ask(&wire, REQUEST(FETCH, .target = hold), -1, ERROR_LIMIT, "overlap");
    assert_serves(dgemmd);
    wire_ask(&wire, REQUEST(RELEASE, .target = hold), -1, ERROR_OK, "");
    wire_ask(&wire, wire_gemm(region, N, 0), -1, ERROR_OK, "");
    wire_close(&wire);
    dgemmd_stop(dgemmd);
}

static void memory_is_limited_over_all_of_a_users_connections(void **state) {
    (void)state;
    struct dgemmd *dgemmd =
        dgemmd_start(WORDS(NO_DEVICES, "--user-regions", "3", "--user-mapped", "1M"), NULL);
    struct dgemmc_client *one = dgemmd_connect(dgemmd), *other = dgemmd_connect(dgemmd);
    void *memory = NULL, *more = NULL;
    for (int i = 0; i < 20; i++) { /* what is freed can be had again at once */
        assert_ok(dgemmc_alloc(one, MIB, 0, &memory));
        assert_error(dgemmc_alloc(other, 1, 0, &more), DGEMMC_LIMIT);
        assert_contains(dgemmc_message(), "user-mapped is 1 MiB");
        assert_ok(dgemmc_free(one, memory));
    }
    for (int i = 0; i < 3; i++)
        assert_ok(dgemmc_alloc(one, KIB, 0, &memory));
    assert_error(dgemmc_alloc(other, KIB, 0, &more), DGEMMC_LIMIT);
    assert_contains(dgemmc_message(), "user-regions is 3");
    assert_true(status_number(dgemmd, "users.0.regions") == 3);
    assert_true(status_number(dgemmd, "limits.mapped") == MIB);
    dgemmc_disconnect(one);
    dgemmc_disconnect(other);
    dgemmd_stop(dgemmd);
}

static void jobs_and_holds_are_limited_but_a_release_never_is(void **state) {
    (void)state;
    struct dgemmd *dgemmd =
        dgemmd_start(WORDS(NO_DEVICES, "--user-jobs", "2", "--user-held", "3K"), NULL);
    struct wire wire = wire_open(dgemmd);
    const uint64_t region = wire_region(&wire, wire_gemm_bytes(N));
    const uint64_t held = wire_region(&wire, wire_gemm_bytes(N));
    const uint64_t hold = wire_ask(&wire, wire_hold(held, N), -1, ERROR_OK, "");
    wire_ask(&wire, wire_hold(region, N), -1, ERROR_LIMIT, "user-held is 3 KiB");

    const uint64_t job = wire_send(&wire, wire_gemm(region, N, JOB_FLAG_GATED), -1);
    wire_send(&wire, wire_gemm(region, N, JOB_FLAG_GATED), -1);
    wire_ask(&wire, wire_gemm(region, N, 0), -1, ERROR_LIMIT, "user-jobs is 2");
    wire_ask(&wire, REQUEST(FETCH, .target = hold), -1, ERROR_LIMIT, "user-jobs");
    wire_ask(&wire, REQUEST(RELEASE, .target = hold), -1, ERROR_OK, "");
    wire_send(&wire, REQUEST(CANCEL, .target = job), -1);
    wire_expect(&wire, ERROR_CANCELLED, "");
    wire_ask(&wire, wire_gemm(held, N, 0), -1, ERROR_OK, "");
    assert_true(status_number(dgemmd, "jobs.refused") == 1);
    assert_true(status_number(dgemmd, "memory.held") == 0);
    wire_close(&wire);
    dgemmd_stop(dgemmd);
}

static void the_memory_for_verification_counts_against_a_limit(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS(NO_DEVICES), NULL);
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct rng rng = rng_seeded(1);
    struct product_shape shape = {1, 2, MIB, .alpha = 1};
    struct product product = product_new(client, shape, &rng);
    const struct dgemmc_options gated = {.size = sizeof gated,
                                         .flags = DGEMMC_GATED | DGEMMC_VERIFIED};
    struct dgemmc_job *jobs[100];
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        assert_ok(product_submit(client, &product, &gated, &jobs[i]));
    assert_error(dgemmc_job_wait(jobs[99], TEST_PATIENCE), DGEMMC_LIMIT);
    assert_contains(dgemmc_message(), "user-workspace is 256 MiB");
    assert_in_range((uint64_t)status_number(dgemmd, "users.0.workspace"), 200 * MIB, 256 * MIB);
    assert_ok(dgemmc_job_ready(jobs[0], 2));
    assert_ok(dgemmc_job_wait(jobs[0], TEST_PATIENCE));
    assert_true(product_is_right(&product));
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        dgemmc_job_cancel(jobs[i]);
        dgemmc_job_free(jobs[i]);
    }
    assert_eventually(status_number(dgemmd, "users.0.workspace") == 0);
    product_free(&product);
    dgemmc_disconnect(client);
    dgemmd_stop(dgemmd);
}

static void one_job_at_a_time_may_need_more_than_the_whole_workspace(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS(NO_DEVICES, "--user-workspace", "256"), NULL);
    struct wire wire = wire_open(dgemmd);
    const struct message gemm =
        wire_gemm(wire_region(&wire, wire_gemm_bytes(256)), 256, JOB_FLAG_GATED | JOB_FLAG_VERIFY);
    for (int i = 0; i < 2; i++) {
        const uint64_t job = wire_send(&wire, gemm, -1);
        wire_ask(&wire, gemm, -1, ERROR_LIMIT, "user-workspace is 256 bytes");
        wire_send(&wire, REQUEST(READY, .target = job, .columns = 256), -1);
        assert_int_equal(wire_expect(&wire, ERROR_OK, "").verdict, DGEMMC_PASSED);
    }
    wire_close(&wire);
    dgemmd_stop(dgemmd);
}

static void unread_answers_are_limited_over_all_of_a_users_connections(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS(NO_DEVICES), NULL);
    struct wire wires[3] = {wire_open(dgemmd), wire_open(dgemmd), wire_open(dgemmd)};
    const uint64_t region = wire_region(&wires[0], wire_gemm_bytes(1));
    for (int i = 0; i < 16384; i++) /* a full trace, of over 2 MiB */
        wire_ask(&wires[0], wire_gemm(region, 1, 0), -1, ERROR_OK, "");
    const struct message trace = REQUEST(COMMAND, .words = {1, {"trace"}});
    enum { EACH = 20 };
    for (int w = 0; w < 2; w++) {
        for (int i = 0; i < EACH; i++)
            wire_send(&wires[w], trace, -1);
        /* Requests are read in turns, so this has let the others join the user's queue first. */
        for (int i = 0; i <= EACH; i++)
            wire_ask(&wires[2], PING, -1, ERROR_OK, "");
    }
    wire_ask(&wires[2], trace, -1, ERROR_LIMIT, "answers unread");
    for (int i = 0; i < EACH; i++)
        wire_expect(&wires[0], ERROR_OK, "");
    wire_ask(&wires[2], trace, -1, ERROR_OK, "");
    for (size_t w = 0; w < COUNT_OF(wires); w++)
        wire_close(&wires[w]);
    dgemmd_stop(dgemmd);
}

static void jobs_cannot_fill_sparse_memory_without_end(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS(NO_DEVICES, "--user-sparse", "1M"), NULL);
    struct wire wire = wire_open(dgemmd);
    const size_t bytes = (size_t)1 << 40;
    struct cause cause;
    int fd = -1;
    require(!memfd_for_region(bytes, &fd, &cause));
    const uint64_t region = wire_ask(&wire, REQUEST(REGISTER, .bytes = bytes), fd, ERROR_OK, "");
    close(fd);
    wire_ask(&wire, wire_gemm(region, 100000, 0), -1, ERROR_LIMIT, "user-sparse");

    /* The same pages count once, however many jobs use them. */
    struct message gemm = wire_gemm(region, 64, 0);
    for (int i = 0; i < 50; i++)
        wire_ask(&wire, gemm, -1, ERROR_OK, "");
    int served = 0;
    do {
        require(served++ < 50);
        gemm.call.operands[OPERAND_C].offset += 64 * MIB;
        wire_send(&wire, gemm, -1);
    } while (!wire_receive(&wire).error);
    wire_ask(&wire, gemm, -1, ERROR_LIMIT, "user-sparse");
    assert_true(status_number(dgemmd, "users.0.sparse") <= MIB);
    wire_ask(&wire, REQUEST(UNREGISTER, .target = region), -1, ERROR_OK, "");
    assert_true(status_number(dgemmd, "users.0.sparse") == 0);
    wire_close(&wire);
    dgemmd_stop(dgemmd);
}

static void past_a_limit_on_pinning_memory_works_unpinned(void **state) {
    (void)state;
    const char *const limits[] = {"--user-pinned", "--node-pinned"};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        struct dgemmd *dgemmd = dgemmd_start(
            WORDS(limits[i], "1M", "--transfers", "direct", "--cpu-threads", "0"), NULL);
        struct dgemmc_client *client = dgemmd_connect(dgemmd);
        void *memory = NULL;
        assert_ok(dgemmc_alloc(client, MIB, 0, &memory));
        assert_true(status_number(dgemmd, "memory.pins_refused") == 0);
        assert_multiplies(client);
        assert_true(status_devices_total(dgemmd, "tiles") > 0);
        assert_true(status_number(dgemmd, "memory.pinned") == MIB);
        assert_true(status_number(dgemmd, "memory.pins_refused") > 0);
        assert_true(log_has(dgemmd, limits[i] + 2));
        assert_ok(dgemmc_free(client, memory));
        assert_true(status_number(dgemmd, "memory.pinned") == 0);
        dgemmc_disconnect(client);
        dgemmd_stop(dgemmd);
    }
}

/* Returns the soft limit that it had. */
static rlim_t limit_descriptors(const struct dgemmd *dgemmd, rlim_t soft) {
    struct rlimit limit;
    require(!prlimit(dgemmd->pid, RLIMIT_NOFILE, NULL, &limit));
    require(!prlimit(dgemmd->pid, RLIMIT_NOFILE, &(struct rlimit){soft, limit.rlim_max}, NULL));
    return limit.rlim_cur;
}

static void out_of_descriptors_it_refuses_and_recovers(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS(NO_DEVICES), NULL);
    struct wire wire = wire_open(dgemmd);
    const uint64_t region = wire_region(&wire, wire_gemm_bytes(N));
    const int fd = wire_memory(KIB);
    const rlim_t usual = limit_descriptors(dgemmd, 32);
    struct dgemmc_client *clients[32], *late = NULL;
    size_t count = 0;
    while (!dgemmc_connect(dgemmd->socket, &clients[count]))
        require(++count < COUNT_OF(clients));
    for (int i = 0; i < 10; i++) {
        assert_error(dgemmc_connect(dgemmd->socket, &late), DGEMMC_NO_MEMORY);
        assert_contains(dgemmc_message(), "out of descriptors");
    }
    wire_ask(&wire, REQUEST(REGISTER, .bytes = KIB), fd, ERROR_NO_MEMORY, "out of descriptors");
    wire_ask(&wire, REQUEST(COMMAND, .words = {1, {"status"}}), -1, ERROR_NO_MEMORY, "");
    wire_ask(&wire, wire_gemm(region, N, 0), -1, ERROR_OK, "");
    while (count)
        dgemmc_disconnect(clients[--count]);
    assert_eventually(process_usage(dgemmd->pid).descriptors < 28);
    assert_serves(dgemmd);
    limit_descriptors(dgemmd, usual);
    close(fd);
    wire_close(&wire);
    dgemmd_stop(dgemmd);
}

static void out_of_addresses_it_refuses_and_carries_on(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS(NO_DEVICES, "--user-mapped", "unlimited"), NULL);
    struct wire wire = wire_open(dgemmd);
    const size_t bytes = (size_t)1 << 60;
    struct cause cause;
    int fd = -1;
    require(!memfd_for_region(bytes, &fd, &cause));
    wire_ask(&wire, REQUEST(REGISTER, .bytes = bytes), fd, ERROR_NO_MEMORY, "cannot map");
    assert_true(status_number(dgemmd, "memory.mapped") == 0);
    assert_serves(dgemmd);
    close(fd);
    wire_close(&wire);
    dgemmd_stop(dgemmd);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(past_its_connections_an_administrator_may_only_run_commands),
        cmocka_unit_test(regions_are_limited_on_the_whole_node),
        cmocka_unit_test(overlaps_with_holds_are_limited),
        cmocka_unit_test(memory_is_limited_over_all_of_a_users_connections),
        cmocka_unit_test(jobs_and_holds_are_limited_but_a_release_never_is),
        cmocka_unit_test(the_memory_for_verification_counts_against_a_limit),
        cmocka_unit_test(one_job_at_a_time_may_need_more_than_the_whole_workspace),
        cmocka_unit_test(unread_answers_are_limited_over_all_of_a_users_connections),
        cmocka_unit_test(jobs_cannot_fill_sparse_memory_without_end),
        cmocka_unit_test(past_a_limit_on_pinning_memory_works_unpinned),
        cmocka_unit_test(out_of_descriptors_it_refuses_and_recovers),
        cmocka_unit_test(out_of_addresses_it_refuses_and_carries_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
