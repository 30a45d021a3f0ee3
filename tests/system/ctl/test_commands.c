#include "tests/system/ctl/ctl.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* All arithmetic runs on its one device. */
static struct dgemmd *dgemmd;

static void run_bench(const char *size) {
    ctl(dgemmd, 0, "bench", "--routine", "dgemm", "--repeat", "1", size);
}

static size_t count_of(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void mistakes_are_named(void **state) {
    (void)state;
    assert_contains(ctl(NULL, 2, "stats").err, "unknown command \"stats\"");
    assert_contains(ctl(NULL, 2, "status", "--jsno").err, "--jsno");
    assert_contains(ctl(NULL, 2, "status", "-xy").err, "-x");
    assert_contains(ctl(NULL, 2, "status", "now").err, "\"now\"");
    assert_contains(ctl(NULL, 2, "status", "--interval", "nan").err, "--interval is \"nan\"");
    assert_contains(ctl(NULL, 2, "device", "0").err, "drain|side|enable");
    assert_contains(ctl(NULL, 2, "trace", "out.json").err, "--output out.json");
    assert_contains(ctl(NULL, 1, "status").err, "nobody.sock");
    assert_contains(ctl(NULL, 0, "--version").out, DGEMMD_VERSION);
}

static void status_and_metrics_show_the_daemons_figures(void **state) {
    (void)state;
    run_bench("64");
    const double tiles = status_number(dgemmd, "devices.0.tiles");
    assert_true(tiles > 0);
    json_t *status = parse(ctl(NULL, 0, "status", "--json", "--socket", dgemmd->socket).out);
    assert_true(json_number_at(status, "devices.0.tiles") == tiles);

    char *phrase = text_format(" %.0f tiles", tiles);
    const char *out = ctl(dgemmd, 0, "status").out;
    assert_contains(out, json_string_value(json_at(status, "devices.0.name")));
    assert_contains(out, phrase);

    char *sample = text_format("# TYPE dgemmd_device_tiles_total counter\n"
                               "dgemmd_device_tiles_total{device=\"0\"} %.0f\n",
                               tiles);
    out = ctl(dgemmd, 0, "metrics").out;
    assert_contains(out, sample);
    assert_contains(out, "\ndgemmd_devices_left_out 0\n");
    assert_contains(out, "\ndgemmd_recent_faults 0\n");
    assert_contains(out, "\ndgemmd_user_sparse_bytes{");
    free(sample);
    free(phrase);
    json_decref(status);
}

/* A metric with a misspelt key would have no sample, and so be followed by the next one's HELP. */
static void every_metric_has_a_sample(void **state) {
    (void)state;
    assert_true(status_number(dgemmd, "pid") > 0); /* and now there is a client to list */
    const char *line = ctl(dgemmd, 0, "metrics").out;
    for (; (line = strstr(line, "# TYPE ")); line++) {
        const char *name = line + strlen("# TYPE ");
        const size_t length = strcspn(name, " ");
        if (strncmp(name, "dgemmd_device_temperature_celsius", length) != 0)
            assert_memory_equal(strchr(name, '\n') + 1, name, length);
    }
}

static void a_clients_name_stays_text(void **state) {
    (void)state;
    static char name[] = "a\"b\\\033[J\n\xe2\x80\xae\xff";
    prctl(PR_SET_NAME, name);
    program_invocation_name = program_invocation_short_name = name;
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    const char *out = ctl(dgemmd, 0, "status").out;
    assert_contains(out, "a\"b\\?[J?");
    assert_null(strpbrk(out, "\033\xe2\xff"));
    assert_contains(ctl(dgemmd, 0, "metrics").out, "command=\"a\\\"b\\\\?[J?");
    out = ctl(dgemmd, 0, "status", "--json").out;
    assert_contains(out, "\"a\\\"b\\\\?[J?");
    json_decref(parse(out));
    dgemmc_disconnect(client);
}

static bool file_has(const char *path, const char *part) {
    char *text = text_read(path);
    const bool found = strstr(text, part);
    free(text);
    return found;
}

static void watch_follows_changes_of_a_devices_mode(void **state) {
    (void)state;
    char *path = scratch_path("watch");
    text_write(path, "");
    const pid_t watcher = process_start(WORDS(dgemmctl_program(), "status", "--watch", "--interval",
                                              "0.02", "--socket", dgemmd->socket),
                                        NULL, path, path);
    assert_eventually(file_has(path, ", enabled"));
    assert_contains(ctl(dgemmd, 0, "device", "0", "drain").out, "device 0: drained");
    assert_eventually(file_has(path, ", drained"));
    process_kill(watcher);
    ctl(dgemmd, 0, "device", "0", "side");
    assert_true(status_is(dgemmd, "devices.0.mode", "side"));
    ctl(dgemmd, 0, "device", "0", "enable");
    assert_true(status_is(dgemmd, "devices.0.mode", "enabled"));
    assert_contains(ctl(dgemmd, 1, "device", "99", "drain").err, "99");
    assert_contains(ctl(dgemmd, 2, "device", "0", "melt").err, "drain");
    assert_contains(ctl(dgemmd, 2, "device", "gpu", "drain").err, "\"gpu\"");
    free(path);
}

static void cancel_ends_the_job_that_status_lists(void **state) {
    (void)state;
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct rng rng = rng_seeded(1);
    struct product product = product_random(client, 30, 20, 10, &rng);
    struct dgemmc_job *job = NULL;
    const struct dgemmc_options gated = {.size = sizeof gated, .flags = DGEMMC_GATED};
    assert_ok(product_submit(client, &product, &gated, &job));
    const char *line = NULL;
    assert_eventually((line = strstr(ctl(dgemmd, 0, "status").out, "  job ")));
    assert_contains(line, "dgemm 30 x 20 x 10");
    char *id = text_format("%ld", strtol(line + strlen("  job "), NULL, 10));
    ctl(dgemmd, 0, "cancel", id);
    assert_error(dgemmc_job_wait(job, TEST_PATIENCE), DGEMMC_CANCELLED);
    assert_contains(ctl(dgemmd, 1, "cancel", id).err, id);
    free(id);
    dgemmc_job_free(job);
    product_free(&product);
    dgemmc_disconnect(client);
}

static double flops_in(const char *trace) {
    json_t *root = parse(trace);
    double flops = 0;
    size_t i = 0;
    json_t *event = NULL;
    json_array_foreach (json_at(root, "traceEvents"), i, event)
        flops += json_number_value(json_at(event, "args.flops"));
    json_decref(root);
    return flops;
}

static void a_trace_holds_each_step_of_its_command_once(void **state) {
    (void)state;
    run_bench("100");
    char *path = scratch_path("trace.json");
    ctl(dgemmd, 0, "trace", "--output", path, "--", dgemmctl_program(), "bench", "--routine=dgemm",
        "--repeat=2", "64");
    char *trace = text_read(path);
    assert_true(flops_in(trace) == 3.0 * 2 * 64 * 64 * 64);
    assert_contains(trace, "\"cat\":\"upload\"");
    assert_contains(trace, "\"cat\":\"download\"");
    assert_int_equal(count_of(trace, "CPU pool"), 1);
    assert_true(flops_in(ctl(dgemmd, 0, "trace", "--output", "-").out) > flops_in(trace));
    assert_true(flops_in(ctl(dgemmd, 0, "trace", "--output", "-", "--seconds", "0.01").out) == 0);
    free(trace);
    free(path);
}

static void trace_reports_failures_and_spares_an_old_file(void **state) {
    (void)state;
    char *path = scratch_path("old.json");
    text_write(path, "precious");
    ctl(NULL, 1, "trace", "--output", path);
    assert_true(file_has(path, "precious"));
    ctl(dgemmd, 7, "trace", "--output", path, "--", "sh", "-c", "exit 7");
    ctl(dgemmd, 127, "trace", "--output", path, "--", "./no such program");
    assert_contains(ctl(dgemmd, 1, "trace", "--output", "/dev/full").err, "No space left");
    free(path);
}

static void an_interrupted_trace_is_a_whole_file(void **state) {
    (void)state;
    const struct output output = ctl(dgemmd, 128 + SIGTERM, "trace", "--output", "-", "--", "sh",
                                     "-c", "kill -TERM $PPID; exec sleep 100");
    assert_true(flops_in(output.out) == 0);
}

static void tune_hands_its_arguments_to_the_daemon(void **state) {
    (void)state;
    const struct output output = ctl(NULL, 2, "tune", "--seconds", "soon");
    assert_contains(output.err, "dgemmd");
    assert_contains(output.err, "soon");
}

static void tune_names_what_is_wrong_with_a_request(void **state) {
    (void)state;
    char *file = scratch_path("tuning.json");
    assert_contains(ctl(NULL, 0, "tune", "--seconds", "5", "--help").out, "Usage: dgemmctl tune");
    setenv("XDG_STATE_HOME", file, 1);
    assert_contains(ctl(NULL, 2, "tune", "--tuning-file", "none").err, "tuning-file is none");
    assert_contains(ctl(NULL, 2, "tune", "--devices", "63", "--tuning-file", file).err, "names 63");
    if (!test_on_gpu())
        assert_contains(
            ctl(NULL, 2, "tune", "--devices", "all", "--kernel", "hopper", "--tuning-file", file)
                .err,
            "cannot run the hopper kernel");
    free(file);
}

static int start_daemon(void **state) {
    (void)state;
    dgemmd = dgemmd_start(WORDS("--cpu-threads", "0", "--tile", "64"), NULL);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(status_and_metrics_show_the_daemons_figures),
        cmocka_unit_test(every_metric_has_a_sample),
        cmocka_unit_test(watch_follows_changes_of_a_devices_mode),
        cmocka_unit_test(cancel_ends_the_job_that_status_lists),
        cmocka_unit_test(a_trace_holds_each_step_of_its_command_once),
        cmocka_unit_test(trace_reports_failures_and_spares_an_old_file),
        cmocka_unit_test(an_interrupted_trace_is_a_whole_file),
        cmocka_unit_test(tune_hands_its_arguments_to_the_daemon),
        cmocka_unit_test(tune_names_what_is_wrong_with_a_request),
        cmocka_unit_test(a_clients_name_stays_text),
    };
    return cmocka_run_group_tests(tests, start_daemon, NULL);
}
