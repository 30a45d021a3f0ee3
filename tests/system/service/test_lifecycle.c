#include "tests/system/service/daemons.h"
#include "tests/system/service/wire.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static void a_stale_socket_is_replaced_and_a_live_one_never(void **state) {
    (void)state;
    struct dgemmd *first = dgemmd_start(WORDS(NO_DEVICES), NULL), *second = dgemmd_create();
    const char *const *flags = WORDS(NO_DEVICES, "--socket", first->socket);
    assert_refuses_to_start(second, flags, 1, "another daemon is listening");
    kill(first->pid, SIGSTOP);
    assert_refuses_to_start(second, flags, 1, "another daemon is listening");
    kill(first->pid, SIGCONT);
    assert_serves(first);

    dgemmd_kill(first);
    assert_int_equal(access(first->socket, F_OK), 0);
    dgemmd_launch(first, WORDS(NO_DEVICES), NULL);
    assert_int_equal(dgemmd_await_ready(first), PROCESS_RUNNING);
    assert_serves(first);
    dgemmd_stop(first);
    assert_int_not_equal(access(first->socket, F_OK), 0);
}

static void of_daemons_that_start_together_one_serves(void **state) {
    (void)state;
    struct dgemmd *rivals[4];
    size_t serving = 0;
    for (size_t i = 0; i < COUNT_OF(rivals); i++) {
        rivals[i] = dgemmd_create();
        dgemmd_launch(rivals[i], WORDS(NO_DEVICES, "--socket", rivals[0]->socket), NULL);
    }
    for (size_t i = 0; i < COUNT_OF(rivals); i++)
        assert_eventually(log_has(rivals[i], "is ready") || log_has(rivals[i], "another daemon"));
    assert_serves(rivals[0]);
    for (size_t i = 0; i < COUNT_OF(rivals); i++) {
        if (log_has(rivals[i], "is ready")) {
            serving++;
            dgemmd_stop(rivals[i]);
        } else {
            assert_int_equal(dgemmd_await_exit(rivals[i]), 1);
        }
    }
    assert_int_equal(serving, 1);
}

static void what_cannot_start_says_why_and_harms_nothing(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_create();
    assert_refuses_to_start(dgemmd, WORDS(NO_DEVICES, "--require-gpu"), 1, "require-gpu is set");
    assert_refuses_to_start(dgemmd, WORDS("--tile", "many"), 2, "tile is \"many\"");
    assert_int_not_equal(access(dgemmd->socket, F_OK), 0);
    text_write(dgemmd->socket, "precious");
    assert_refuses_to_start(dgemmd, WORDS(NO_DEVICES), 1, "is not a socket");
    char *text = text_read(dgemmd->socket);
    assert_string_equal(text, "precious");
    free(text);
}

static void without_a_gpu_it_serves_and_says_so(void **state) {
    (void)state;
    struct dgemmd *dgemmd =
        dgemmd_start(WORDS("--devices", "auto"), WORDS("OCL_ICD_VENDORS=/dev/null/none"));
    assert_serves(dgemmd);
    json_t *status = dgemmd_status(dgemmd);
    char *warnings = json_dumps(json_at(status, "warnings"), 0);
    assert_contains(warnings, "no GPU is in use");
    assert_true(log_has(dgemmd, "warning: no GPU is in use"));
    assert_true(json_number_at(status, "cpu.tiles") > 0 && json_number_at(status, "devices") == 0);
    free(warnings);
    json_decref(status);
    dgemmd_stop(dgemmd);
}

static void begin_drain(struct dgemmd *dgemmd) {
    require(!kill(dgemmd->pid, SIGTERM));
    assert_eventually(status_is(dgemmd, "state", "draining"));
}

static void a_drain_finishes_accepted_jobs_and_refuses_new_ones(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS(NO_DEVICES, "--drain-deadline", "1h"), NULL);
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct rng rng = rng_seeded(1);
    struct product late = product_random(client, 8, 8, 8, &rng);
    struct gated gated = gated_submit(client);
    begin_drain(dgemmd);
    assert_error(product_run(client, &late, NULL), DGEMMC_DRAINING);
    assert_true(product_matches(&late, 0, 0));
    product_free(&late);
    gated_finish(&gated);
    assert_int_equal(dgemmd_await_exit(dgemmd), 0);
    dgemmc_disconnect(client);
}

static void a_drain_waits_for_held_output_to_be_fetched(void **state) {
    (void)state;
    struct dgemmd *dgemmd =
        dgemmd_start(WORDS("--cpu-threads", "0", "--drain-deadline", "1h"), NULL);
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct rng rng = rng_seeded(1);
    struct product product = product_random(client, 60, 50, 40, &rng);
    const struct grid c = product.c;
    struct dgemmc_hold *hold = NULL;
    struct dgemmc_job *job = NULL;
    assert_ok(dgemmc_hold(client, c.layout, c.rows, c.cols, c.data, c.ld, &hold));
    assert_ok(product_submit(client, &product, NULL, &job));
    assert_ok(dgemmc_job_wait(job, TEST_PATIENCE));
    dgemmc_job_free(job);
    begin_drain(dgemmd);
    assert_true(status_devices_total(dgemmd, "memory.held") > 0);
    assert_ok(dgemmc_hold_release(hold));
    assert_true(product_is_right(&product));
    assert_int_equal(dgemmd_await_exit(dgemmd), 0);
    product_free(&product);
    dgemmc_disconnect(client);
}

static void the_deadline_or_a_second_signal_cancels_what_is_left(void **state) {
    (void)state;
    for (int signals = 1; signals <= 2; signals++) {
        const char *deadline = signals == 1 ? "50ms" : "1h";
        struct dgemmd *dgemmd = dgemmd_start(WORDS(NO_DEVICES, "--drain-deadline", deadline), NULL);
        struct dgemmc_client *client = dgemmd_connect(dgemmd);
        struct gated gated = gated_submit(client);
        if (signals == 2)
            begin_drain(dgemmd);
        require(!kill(dgemmd->pid, SIGINT));
        gated_expect_failure(&gated, DGEMMC_CANCELLED, "the daemon is stopping");
        assert_int_equal(dgemmd_await_exit(dgemmd), 0);
        dgemmc_disconnect(client);
    }
}

static void a_reload_applies_a_good_file_and_survives_a_bad_one(void **state) {
    (void)state;
    char *path = scratch_path("reloaded.conf");
    text_write(path, "user-jobs = 10\nuser-regions = 10\n");
    struct dgemmd *dgemmd =
        dgemmd_start(WORDS(NO_DEVICES, "--config", path, "--user-regions", "20"), NULL);
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct gated gated = gated_submit(client);

    text_write(path, "user-jobs = 11\nuser-regions = 11\nverify = yes\ntile = 8\n");
    require(!kill(dgemmd->pid, SIGHUP));
    assert_eventually(status_number(dgemmd, "limits.jobs") == 11);
    assert_true(status_number(dgemmd, "limits.regions") == 20);
    assert_true(log_has(dgemmd, "tile takes effect only after a restart"));

    text_write(path, "user-jobs = 12\nuser-jobbs = 13\n");
    require(!kill(dgemmd->pid, SIGHUP));
    assert_eventually(log_has(dgemmd, "reloaded.conf:2: unknown key"));
    assert_true(status_number(dgemmd, "limits.jobs") == 11);
    gated_finish(&gated);

    struct wire wire = wire_open(dgemmd);
    wire_send(&wire, wire_gemm(wire_region(&wire, wire_gemm_bytes(8)), 8, 0), -1);
    assert_int_equal(wire_expect(&wire, ERROR_OK, "").verdict, DGEMMC_PASSED);
    wire_close(&wire);
    dgemmc_disconnect(client);
    dgemmd_stop(dgemmd);
    free(path);
}

static void a_clients_text_stays_text(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS(NO_DEVICES, "--log-level", "debug"), NULL);
    char name[16];
    require(!prctl(PR_GET_NAME, name) && !prctl(PR_SET_NAME, "%n\"\\\n\x1b[2J\xff"));
    struct wire wire = wire_connect(dgemmd);
    wire_send(&wire, REQUEST(HELLO, .version_max = 7, .has_rank = true, .rank = 12), -1);
    assert_int_equal(wire_receive(&wire).version, PROTOCOL_VERSION_MAX);
    require(!prctl(PR_SET_NAME, name));
    wire_ask(&wire, REQUEST(COMMAND, .words = {1, {"%s\nforged"}}), -1, ERROR_INVALID, "%s?forged");

    assert_eventually(status_number(dgemmd, "clients") == 1);
    assert_true(status_is(dgemmd, "clients.0.command", "%n\"\\??[2J?"));
    assert_true(status_number(dgemmd, "clients.0.pid") == getpid());
    assert_true(status_number(dgemmd, "clients.0.rank") == 12);
    assert_true(log_has(dgemmd, "%n\"\\??[2J?") && log_has(dgemmd, "%s?forged"));
    wire_close(&wire);
    dgemmd_stop(dgemmd);
}

static bool sleeps_through(const struct dgemmd *dgemmd, double seconds) {
    const unsigned long before = thread_wakeups(dgemmd, dgemmd->pid);
    test_sleep(seconds);
    return thread_wakeups(dgemmd, dgemmd->pid) == before;
}

static void once_idle_the_loop_never_wakes(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS(NO_DEVICES, "--hang-timeout", "40ms"), NULL);
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct gated gated = gated_submit(client);
    assert_eventually(!sleeps_through(dgemmd, 0.05));
    gated_finish(&gated);
    assert_eventually(sleeps_through(dgemmd, 0.2));
    dgemmc_disconnect(client);
    dgemmd_stop(dgemmd);
}

static void the_sample_configuration_shows_every_key_and_passes_its_check(void **state) {
    (void)state;
    const char *path = test_setting("DGEMMD_TEST_SAMPLE", SAMPLE_CONFIG);
    char *sample = text_read(path), *copy = scratch_path("uncommented.conf");
    for (char *line = sample; (line = strstr(line, "\n#")); line++)
        if (line[2] >= 'a' && line[2] <= 'z')
            line[1] = '\n';
    text_write(copy, sample);
    struct output output = process_run(WORDS(dgemmd_program(), "--check-config", copy), NULL);
    assert_int_equal(output.status, 0);
    assert_contains(output.out, "user-pinned = 192 GiB");
    for (char *rest = NULL, *line = strtok_r(output.out, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        char *key = text_format("\n%.*s=", (int)strcspn(line, "="), line);
        assert_contains(sample, key);
        free(key);
    }
    output_free(&output);
    free(copy);
    free(sample);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stale_socket_is_replaced_and_a_live_one_never),
        cmocka_unit_test(of_daemons_that_start_together_one_serves),
        cmocka_unit_test(what_cannot_start_says_why_and_harms_nothing),
        cmocka_unit_test(without_a_gpu_it_serves_and_says_so),
        cmocka_unit_test(a_drain_finishes_accepted_jobs_and_refuses_new_ones),
        cmocka_unit_test(a_drain_waits_for_held_output_to_be_fetched),
        cmocka_unit_test(the_deadline_or_a_second_signal_cancels_what_is_left),
        cmocka_unit_test(a_reload_applies_a_good_file_and_survives_a_bad_one),
        cmocka_unit_test(a_clients_text_stays_text),
        cmocka_unit_test(once_idle_the_loop_never_wakes),
        cmocka_unit_test(the_sample_configuration_shows_every_key_and_passes_its_check),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
