/* What the service does about a device that lies, hangs or fails: the log, the status and the way
 * back. The results after a fault in each OpenCL call belong to numerics/faults.c. */
#include "daemon/device/faults.h"
#include "tests/system/service/daemons.h"

#include <stdlib.h>
#include <sysexits.h>

#define ONLY_DEVICE "--cpu-threads", "0", "--tile", "32", "--device-memory", "4M"

static void a_corrupted_upload_fails_verification_and_is_logged(void **state) {
    (void)state;
    struct dgemmd *dgemmd =
        dgemmd_start(WORDS(ONLY_DEVICE, "--verify"), injection_environment(NULL));
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct dgemmc_outcome outcome = {.size = sizeof outcome};
    const struct dgemmc_options options = {.size = sizeof options, .outcome = &outcome};
    struct rng rng = rng_seeded(1);
    struct product product = product_random(client, 65, 65, 65, &rng);
    assert_ok(product_run(client, &product, &options));
    assert_int_equal(outcome.verdict, DGEMMC_PASSED);
    inject("clEnqueueWriteBuffer", MISCHIEF_LIE, 3);
    assert_error(product_run(client, &product, &options), DGEMMC_VERIFY);
    assert_int_equal(outcome.verdict, DGEMMC_FAILED);
    assert_true(log_has(dgemmd, "failed verification"));
    product_free(&product);
    dgemmc_disconnect(client);
    dgemmd_stop(dgemmd);
}

static void a_card_that_keeps_failing_verification_is_taken_out(void **state) {
    (void)state;
    char *path = scratch_path("wrong.json");
    struct dgemmd *dgemmd = dgemmd_start(
        WORDS(ONLY_DEVICE, "--verify", "--fault-file", path, "--restart-on-fault", "no"),
        injection_environment(NULL));
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct rng rng = rng_seeded(1);
    struct product product = product_random(client, 65, 65, 65, &rng);
    injection->recurs = true;
    inject("clEnqueueReadBuffer", MISCHIEF_LIE, 1);
    assert_error(product_run(client, &product, NULL), DGEMMC_VERIFY);
    assert_true(status_is(dgemmd, "devices.0.mode", "failed"));
    assert_multiplies(client);
    json_t *faults = json_load_file(path, 0, NULL);
    assert_true(json_number_at(faults, "faults") == 1);
    struct output output =
        process_run(WORDS(dgemmctl_program(), "doctor", "--socket", dgemmd->socket), NULL);
    assert_contains(output.out, "keeps failing verification");
    output_free(&output);
    json_decref(faults);
    product_free(&product);
    dgemmc_disconnect(client);
    dgemmd_stop(dgemmd);
    free(path);
}

static void a_suspect_card_is_tested_with_the_routine_that_failed(void **state) {
    (void)state;
    enum { N = 24, TEST_ORDER = 256, TEST_PASSES = 4 };
    struct dgemmd *dgemmd =
        dgemmd_start(WORDS("--cpu-threads", "0", "--verify"), injection_environment(NULL));
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    void *memory = NULL;
    assert_ok(dgemmc_alloc(client, 4 * N * N * sizeof(double), 0, &memory));
    double *a = memory, *c = a + 2 * N * N;
    for (size_t i = 0; i < 2 * N * N; i++)
        a[i] = 1;
    inject("clEnqueueWriteBuffer", MISCHIEF_LIE, 1);
    assert_error(dgemmc_zherk(client, DGEMMC_COL_MAJOR, DGEMMC_LOWER, DGEMMC_NO_TRANS, N, N, 1, a,
                              N, 0, c, N, NULL),
                 DGEMMC_VERIFY);
    assert_true(status_number(dgemmd, "routines.zherk.failed") == 1);
    /* A ZHERK has a little over twice the work of a DGEMM of its order. */
    const double work = status_number(dgemmd, "devices.0.flops") / TEST_PASSES /
                        (2.0 * TEST_ORDER * TEST_ORDER * TEST_ORDER);
    assert_true(work > 2);
    assert_true(status_is(dgemmd, "devices.0.mode", "enabled"));
    dgemmc_disconnect(client);
    dgemmd_stop(dgemmd);
}

static void a_client_that_writes_to_its_output_takes_no_card_out(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS(ONLY_DEVICE, "--verify"), NULL);
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct rng rng = rng_seeded(1);
    struct product product = product_random(client, 200, 200, 200, &rng);
    while (status_number(dgemmd, "jobs.failed_checks") < 8) {
        struct dgemmc_job *job = NULL;
        assert_ok(product_submit(client, &product, NULL, &job));
        while (dgemmc_job_wait(job, 1e-4) == DGEMMC_TIMEOUT)
            grid_fill_random(product.c, &rng);
        dgemmc_job_free(job);
    }
    const double tiles = status_devices_total(dgemmd, "tiles");
    assert_multiplies(client);
    assert_true(status_devices_total(dgemmd, "tiles") > tiles);
    assert_true(status_is(dgemmd, "state", "serving") &&
                status_number(dgemmd, "recent_faults") == 0);
    product_free(&product);
    dgemmc_disconnect(client);
    dgemmd_stop(dgemmd);
}

static void the_work_of_a_hung_device_runs_elsewhere(void **state) {
    (void)state;
    struct dgemmd *dgemmd =
        dgemmd_start(WORDS(ONLY_DEVICE, "--hang-timeout", "500ms"), injection_environment(NULL));
    inject("clEnqueueWriteBuffer", MISCHIEF_HANG, 1);
    assert_serves(dgemmd);
    assert_true(injection_has_struck() && status_is(dgemmd, "state", "degraded"));
    assert_true(log_has(dgemmd, "hung") && status_number(dgemmd, "cpu.tiles") > 0);
    dgemmd_stop(dgemmd);
}

static void a_hung_download_ends_the_process_to_return_the_output(void **state) {
    (void)state;
    struct dgemmd *dgemmd =
        dgemmd_start(WORDS(ONLY_DEVICE, "--hang-timeout", "500ms"), injection_environment(NULL));
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct rng rng = rng_seeded(1);
    struct dgemmc_outcome outcome = {.size = sizeof outcome};
    const struct dgemmc_options options = {.size = sizeof options, .outcome = &outcome};
    struct product product = product_random(client, 65, 65, 65, &rng);
    inject("clEnqueueReadBuffer", MISCHIEF_HANG, 2);
    assert_error(product_run(client, &product, &options), DGEMMC_LOST);
    assert_true(product_matches(&product, outcome.done, outcome.touched));
    product_free(&product);
    assert_int_equal(dgemmd_await_exit(dgemmd), EX_TEMPFAIL);
    dgemmc_disconnect(client);
}

static void it_restarts_to_regain_a_device_but_not_for_ever(void **state) {
    (void)state;
    char *path = scratch_path("faults.json");
    const char *const *flags = WORDS(ONLY_DEVICE, "--fault-file", path);
    struct dgemmd *dgemmd = dgemmd_start(flags, injection_environment(NULL));
    for (int life = 0; life < FAULTS_ALLOWED; life++) {
        assert_true(status_is(dgemmd, "devices.0.mode", "enabled"));
        assert_true(status_number(dgemmd, "recent_faults") == life);
        assert_true(status_number(dgemmd, "devices.0.recent_faults") == life);
        struct dgemmc_client *client = dgemmd_connect(dgemmd);
        struct gated gated = gated_submit(client);
        inject("clEnqueueWriteBuffer", MISCHIEF_ERROR, 1);
        assert_multiplies(client);
        assert_eventually(status_is(dgemmd, "state", "restarting"));
        assert_true(log_has(dgemmd, "OpenCL error -5"));
        gated_finish(&gated);
        assert_int_equal(dgemmd_await_exit(dgemmd), EX_TEMPFAIL);
        dgemmc_disconnect(client);
        dgemmd_launch(dgemmd, flags, injection_environment(NULL));
        assert_int_equal(dgemmd_await_ready(dgemmd), PROCESS_RUNNING);
    }
    assert_true(status_number(dgemmd, "devices") == 0 && log_has(dgemmd, "is left out"));
    assert_true(status_is(dgemmd, "left_out.0.reason", "faults"));
    assert_serves(dgemmd);
    dgemmd_stop(dgemmd);
    free(path);
}

static struct dgemmd *launch_into_hang(const char *call) {
    struct dgemmd *dgemmd = dgemmd_create();
    const char *const *environment = injection_environment(NULL);
    inject(call, MISCHIEF_HANG, 1);
    dgemmd_launch(dgemmd, WORDS(ONLY_DEVICE), environment);
    assert_eventually(injection_has_struck());
    return dgemmd;
}

static void a_driver_that_hangs_at_the_start_is_done_without(void **state) {
    (void)state;
    for (int opening = 0; opening < 2; opening++) {
        struct dgemmd *dgemmd = launch_into_hang(opening ? "clCreateContext" : "clGetPlatformIDs");
        injection->time_is_up = true;
        assert_int_equal(dgemmd_await_ready(dgemmd), PROCESS_RUNNING);
        assert_true(log_has(dgemmd, "has hung") && status_number(dgemmd, "recent_faults") == 1);
        assert_true(!opening || status_is(dgemmd, "left_out.0.reason", "hung"));
        assert_serves(dgemmd);
        dgemmd_stop(dgemmd);
    }
}

static void a_stop_does_not_wait_for_a_card_to_open(void **state) {
    (void)state;
    dgemmd_stop(launch_into_hang("clCreateContext"));
}

static void a_listed_card_that_is_missing_does_not_withhold_the_others(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS(ONLY_DEVICE, "--devices", "0,63"), NULL);
    assert_true(status_number(dgemmd, "devices") == 1 && log_has(dgemmd, "devices names 63"));
    assert_true(status_is(dgemmd, "left_out.0.reason", "absent"));
    dgemmd_stop(dgemmd);
}

static void a_setting_that_the_node_cannot_meet_is_a_bad_one(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_create();
    assert_refuses_to_start(dgemmd, WORDS("--device-memory", "900T"), 2, "is 900 TiB, but");
    assert_refuses_to_start(dgemmd, WORDS("--exclude-cores", "0-8191"), 2, "leaves none");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_corrupted_upload_fails_verification_and_is_logged),
        cmocka_unit_test(a_card_that_keeps_failing_verification_is_taken_out),
        cmocka_unit_test(a_suspect_card_is_tested_with_the_routine_that_failed),
        cmocka_unit_test(a_client_that_writes_to_its_output_takes_no_card_out),
        cmocka_unit_test(the_work_of_a_hung_device_runs_elsewhere),
        cmocka_unit_test(a_hung_download_ends_the_process_to_return_the_output),
        cmocka_unit_test(it_restarts_to_regain_a_device_but_not_for_ever),
        cmocka_unit_test(a_driver_that_hangs_at_the_start_is_done_without),
        cmocka_unit_test(a_stop_does_not_wait_for_a_card_to_open),
        cmocka_unit_test(a_listed_card_that_is_missing_does_not_withhold_the_others),
        cmocka_unit_test(a_setting_that_the_node_cannot_meet_is_a_bad_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
