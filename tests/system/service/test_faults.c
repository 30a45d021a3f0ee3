/* A device that errs, lies or hangs: right results or an honest error, and the way back.
 * DGEMMD_TEST_LONG=1 spoils many more occurrences of each call. */
#include "daemon/faults.h"
#include "tests/system/service/daemons.h"
#include "tests/system/service/injector.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sysexits.h>
#include <unistd.h>

/* Small tiles give each job many steps to fail in. */
#define ONLY_DEVICE "--cpu-threads", "0", "--tile", "32", "--device-memory", "4M"

static struct injection *injection;
static char *environment[3];

static int prepare(void **state) {
    (void)state;
    char *path = scratch_path("injection");
    const int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    require(fd >= 0 && !ftruncate(fd, sizeof *injection));
    injection = mmap(NULL, sizeof *injection, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    require(injection != MAP_FAILED);
    environment[0] = text_format(INJECTOR_VARIABLE "=%s", path);
    environment[1] = text_format("LD_PRELOAD=%s", test_setting("DGEMMD_TEST_INJECTOR", INJECTOR));
    close(fd);
    free(path);
    return 0;
}

static void inject(const char *prefix, enum mischief mischief, long occurrence) {
    injection->countdown = 0;
    snprintf(injection->prefix, sizeof injection->prefix, "%s", prefix);
    injection->mischief = mischief;
    injection->countdown = occurrence;
}

static bool has_struck(void) {
    return injection->countdown <= 0;
}

static void launch(struct dgemmd *dgemmd, const char *const *flags) {
    dgemmd_launch(dgemmd, flags, (const char *const *)environment);
    assert_int_equal(dgemmd_await_ready(dgemmd), PROCESS_RUNNING);
}

static struct dgemmd *start(const char *const *flags) {
    struct dgemmd *dgemmd = dgemmd_create();
    injection->countdown = 0;
    launch(dgemmd, flags);
    return dgemmd;
}

/* An update that is applied twice, or not at all, shows. */
static enum dgemmc_error multiply_honestly(struct dgemmc_client *client, struct rng *rng) {
    struct dgemmc_outcome outcome = {.size = sizeof outcome};
    const struct dgemmc_options options = {.size = sizeof options, .outcome = &outcome};
    struct product product = product_random(client, 65, 65, 65, rng);
    const enum dgemmc_error error = product_run(client, &product, &options);
    assert_true(error ? product_matches(&product, outcome.done, outcome.touched)
                      : product_is_right(&product));
    product_free(&product);
    return error;
}

static enum dgemmc_error solve_honestly(struct dgemmc_client *client, struct rng *rng) {
    struct dgemmc_outcome outcome = {.size = sizeof outcome};
    const struct dgemmc_options options = {.size = sizeof options, .outcome = &outcome};
    struct solve solve =
        solve_new(client, (unsigned)rng_between(rng, 0, SOLVE_CASES - 1), 65, 33, rng);
    const enum dgemmc_error error = solve_run(client, &solve, &options);
    assert_true(error ? solve_matches(&solve, outcome.done, outcome.touched)
                      : solve_is_right(&solve));
    solve_free(&solve);
    return error;
}

static const struct fault {
    const char *prefix;
    enum mischief mischief;
    enum { IGNORED, SURVIVED, FATAL } effect; /* on the device */
} FAULTS[] = {
    {"clCreateBuffer", MISCHIEF_ERROR, FATAL},
    {"clCreateBuffer", MISCHIEF_NO_MEMORY, SURVIVED},
    {"clEnqueueWriteBuffer", MISCHIEF_ERROR, FATAL},
    {"clEnqueueReadBuffer", MISCHIEF_ERROR, FATAL},
    {"clSetKernelArg", MISCHIEF_ERROR, FATAL},
    {"clEnqueueNDRangeKernel", MISCHIEF_ERROR, FATAL},
    {"clFlush", MISCHIEF_ERROR, FATAL},
    {"clGetEventInfo", MISCHIEF_ERROR, FATAL},
    {"clGetEventInfo", MISCHIEF_LIE, FATAL},
    {"clGetEventProfilingInfo", MISCHIEF_ERROR, IGNORED},
    {"clReleaseEvent", MISCHIEF_ERROR, IGNORED},
};

/* False if the daemon makes no such call. */
static bool survives(const struct fault *fault, long occurrence) {
    struct dgemmd *dgemmd = start(WORDS(ONLY_DEVICE));
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct rng rng = rng_seeded((uint32_t)occurrence);
    inject(fault->prefix, fault->mischief, occurrence);
    for (long job = 0; job < 8 && !has_struck(); job++) {
        const enum dgemmc_error error =
            ((job + occurrence) % 2 ? multiply_honestly : solve_honestly)(client, &rng);
        assert_error(error, error && fault->effect != IGNORED ? DGEMMC_DEVICE : DGEMMC_OK);
    }
    const bool struck = has_struck();
    injection->countdown = 0;
    const double tiles = status_devices_total(dgemmd, "tiles");
    assert_ok(multiply_honestly(client, &rng));
    if (struck && fault->effect == FATAL) {
        assert_eventually(status_is(dgemmd, "state", "degraded"));
        assert_true(status_is(dgemmd, "devices.0.mode", "failed"));
        assert_true(log_has(dgemmd, "OpenCL error -5"));
    } else {
        assert_true(status_is(dgemmd, "state", "serving"));
        assert_true(status_devices_total(dgemmd, "tiles") > tiles);
    }
    dgemmc_disconnect(client);
    dgemmd_stop(dgemmd);
    return struck;
}

static void an_error_in_each_call_of_a_job(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++) {
        print_message("%s\n", FAULTS[i].prefix);
        assert_true(survives(&FAULTS[i], 2 + (long)i % 3));
        for (long n = 1; test_long() && n < 400 && survives(&FAULTS[i], n);)
            n += 1 + n / 8;
    }
}

static void an_error_in_each_call_of_the_start(void **state) {
    (void)state;
    static const char *const calls[] = {
        "clGetPlatformIDs", "clGetDeviceIDs",       "clGetDeviceInfo",
        "clCreateContext",  "clCreateCommandQueue", "clCreateProgramWithSource",
        "clBuildProgram",   "clCreateKernel",       "clCreateBuffer",
        "clEnqueueMap",     "clEnqueueNDRange",     "clFinish"};
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        print_message("%s\n", calls[i]);
        for (long n = 1; n <= (test_long() ? 24 : 1) && (n == 1 || has_struck()); n++) {
            struct dgemmd *dgemmd = dgemmd_create();
            inject(calls[i], MISCHIEF_ERROR, n);
            launch(dgemmd, WORDS("--cpu-threads", "0", "--transfers", "staged"));
            assert_serves(dgemmd);
            dgemmd_stop(dgemmd);
            assert_true(n > 1 || has_struck());
        }
    }
}

static void memory_that_the_driver_will_not_pin_still_works(void **state) {
    (void)state;
    struct dgemmd *dgemmd = start(WORDS(ONLY_DEVICE, "--transfers", "direct"));
    inject("clCreateBuffer", MISCHIEF_NO_MEMORY, 1);
    assert_serves(dgemmd);
    assert_true(status_number(dgemmd, "memory.pins_refused") == 1);
    assert_true(status_devices_total(dgemmd, "tiles") > 0 && !status_number(dgemmd, "cpu.tiles"));
    dgemmd_stop(dgemmd);
}

static void a_silently_wrong_result_fails_verification(void **state) {
    (void)state;
    struct dgemmd *dgemmd = start(WORDS(ONLY_DEVICE, "--verify"));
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

static void the_work_of_a_hung_device_runs_elsewhere(void **state) {
    (void)state;
    struct dgemmd *dgemmd = start(WORDS(ONLY_DEVICE, "--hang-timeout", "500ms"));
    inject("clEnqueueWriteBuffer", MISCHIEF_HANG, 1);
    assert_serves(dgemmd);
    assert_true(has_struck() && status_is(dgemmd, "state", "degraded"));
    assert_true(log_has(dgemmd, "hung") && status_number(dgemmd, "cpu.tiles") > 0);
    dgemmd_stop(dgemmd);
}

static void a_hung_download_ends_the_process_to_return_the_output(void **state) {
    (void)state;
    struct dgemmd *dgemmd = start(WORDS(ONLY_DEVICE, "--hang-timeout", "500ms"));
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct rng rng = rng_seeded(1);
    inject("clEnqueueReadBuffer", MISCHIEF_HANG, 2);
    assert_error(multiply_honestly(client, &rng), DGEMMC_LOST);
    assert_int_equal(dgemmd_await_exit(dgemmd), EX_TEMPFAIL);
    dgemmc_disconnect(client);
}

static void it_restarts_to_regain_a_device_but_not_for_ever(void **state) {
    (void)state;
    char *path = scratch_path("faults.json");
    const char *const *flags = WORDS(ONLY_DEVICE, "--fault-file", path);
    struct dgemmd *dgemmd = start(flags);
    for (int life = 0; life < FAULTS_ALLOWED; life++) {
        assert_true(status_is(dgemmd, "devices.0.mode", "enabled"));
        struct dgemmc_client *client = dgemmd_connect(dgemmd);
        struct gated gated = gated_submit(client);
        inject("clEnqueueWriteBuffer", MISCHIEF_ERROR, 1);
        assert_multiplies(client);
        assert_eventually(status_is(dgemmd, "state", "restarting"));
        gated_finish(&gated);
        assert_int_equal(dgemmd_await_exit(dgemmd), EX_TEMPFAIL);
        dgemmc_disconnect(client);
        launch(dgemmd, flags);
    }
    assert_true(status_number(dgemmd, "devices") == 0 && log_has(dgemmd, "is left out"));
    assert_serves(dgemmd);
    dgemmd_stop(dgemmd);
    free(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_in_each_call_of_a_job),
        cmocka_unit_test(an_error_in_each_call_of_the_start),
        cmocka_unit_test(memory_that_the_driver_will_not_pin_still_works),
        cmocka_unit_test(a_silently_wrong_result_fails_verification),
        cmocka_unit_test(the_work_of_a_hung_device_runs_elsewhere),
        cmocka_unit_test(a_hung_download_ends_the_process_to_return_the_output),
        cmocka_unit_test(it_restarts_to_regain_a_device_but_not_for_ever),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
