/* A program that checks every result keeps calling while its daemon comes, goes and hangs. */
#include "tests/clients/common.h"

#include <signal.h>
#include <stdlib.h>

static const double PATIENCE = 0.05;

struct loop {
    struct dgemmd *dgemmd;
    pid_t pid;
    char *out, *err;
};

static struct loop loop_start(struct dgemmd *dgemmd) {
    struct loop loop = {dgemmd, 0, text_format("%s/out", dgemmd->folder),
                        text_format("%s/err", dgemmd->folder)};
    char *patience = text_format("DGEMMD_PATIENCE=%g", PATIENCE);
    text_write(loop.out, "");
    text_write(loop.err, "");
    point_at(dgemmd);
    /* With little staging memory a call is many jobs, so a fault leaves it partly done. */
    loop.pid = process_start(
        WORDS(built("caller"), "loop"),
        WORDS("DGEMMD_OFFLOAD=always", "DGEMMD_REPORT=1", "DGEMMD_STAGING=200K", patience),
        loop.out, loop.err);
    free(patience);
    return loop;
}

static bool loop_lives(const struct loop *loop) {
    if (process_wait(loop->pid, 0) != PROCESS_RUNNING)
        test_fail("the program ended: %s", text_read(loop->err));
    return true;
}

/* Two dots: a whole round has begun and ended since now. */
static void await_round(const struct loop *loop) {
    size_t rounds = count_in_file(loop->out, ".");
    assert_eventually(loop_lives(loop) && count_in_file(loop->out, ".") >= rounds + 2);
}

static void await_service(const struct loop *loop) {
    double jobs = status_number(loop->dgemmd, "jobs.completed");
    assert_eventually(loop_lives(loop) && status_number(loop->dgemmd, "jobs.completed") > jobs + 1);
}

static void loop_finish(struct loop *loop, const char *fate) {
    kill(loop->pid, SIGTERM);
    int status = process_wait(loop->pid, TEST_PATIENCE);
    char *report = text_read(loop->err);
    if (status != 0)
        test_fail("status %d: %s", status, report);
    assert_int_equal(count_in(report, "using the local BLAS"), 1);
    require(reported(report, "served") > 0 && reported(report, fate) > 0);
    free(report);
    free(loop->out);
    free(loop->err);
    dgemmd_stop(loop->dgemmd);
}

static void launch(struct dgemmd *dgemmd, bool on_devices) {
    dgemmd_launch(
        dgemmd, on_devices ? WORDS(ON_DEVICES) : WORDS("--devices", "none", "--tile", "32"), NULL);
    assert_int_equal(dgemmd_await_ready(dgemmd), PROCESS_RUNNING);
}

static void pause_at_random(struct rng *rng) {
    test_sleep(1e-4 * (double)rng_between(rng, 0, 150));
}

static void killing_the_daemon_never_spoils_a_result(void **state) {
    (void)state;
    struct rng rng = rng_seeded(1);
    struct loop loop = loop_start(dgemmd_create());
    await_round(&loop);
    /* A daemon with no devices starts much sooner, and so can be killed more often. */
    for (int i = 0; i < (test_long() ? 300 : 16); i++) {
        launch(loop.dgemmd, i % 8 == 0);
        await_service(&loop);
        require(i % 8 != 0 || status_devices_total(loop.dgemmd, "tiles") > 0);
        pause_at_random(&rng);
        dgemmd_kill(loop.dgemmd);
    }
    launch(loop.dgemmd, false);
    await_service(&loop);
    loop_finish(&loop, "kept (daemon failed)");
}

static void an_update_is_applied_once_though_a_stopped_daemon_wakes(void **state) {
    (void)state;
    struct rng rng = rng_seeded(2);
    struct loop loop = loop_start(dgemmd_start(WORDS(ON_DEVICES), NULL));
    for (int i = 0; i < (test_long() ? 200 : 10); i++) {
        await_service(&loop);
        pause_at_random(&rng);
        kill(loop.dgemmd->pid, SIGSTOP);
        /* Wake it well after the caller has given up, or at about that moment, or before. */
        if (i % 2 == 0)
            await_round(&loop);
        else
            test_sleep(PATIENCE * (1 + rng_real(&rng)));
        kill(loop.dgemmd->pid, SIGCONT);
    }
    await_service(&loop);
    require(status_devices_total(loop.dgemmd, "tiles") > 0);
    loop_finish(&loop, "kept (daemon failed)");
}

static void a_daemon_that_never_greets_does_not_hold_the_program(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS("--devices", "none"), NULL);
    kill(dgemmd->pid, SIGSTOP);
    struct loop loop = loop_start(dgemmd);
    await_round(&loop);
    kill(dgemmd->pid, SIGCONT);
    await_service(&loop);
    loop_finish(&loop, "kept (no daemon)");
}

static void a_refusal_is_one_warning_that_names_the_limit(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS("--devices", "none", "--user-mapped", "1K"), NULL);
    point_at(dgemmd);
    struct output output = run_ok(WORDS(built("caller"), "mix"), WORDS("DGEMMD_OFFLOAD=always"));
    assert_contains(output.err, "user-mapped");
    assert_int_equal(count_in(output.err, "\n"), 1);
    output_free(&output);
    dgemmd_stop(dgemmd);
}

static void strict_aborts_when_the_daemon_dies(void **state) {
    (void)state;
    struct dgemmd *dgemmd = dgemmd_start(WORDS("--devices", "none"), NULL);
    point_at(dgemmd);
    pid_t pid =
        process_start(WORDS(built("caller"), "loop"), WORDS(INSISTING), "/dev/null", "/dev/null");
    assert_eventually(status_number(dgemmd, "jobs.completed") > 0);
    dgemmd_kill(dgemmd);
    assert_int_equal(process_wait(pid, TEST_PATIENCE), 128 + SIGABRT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(killing_the_daemon_never_spoils_a_result),
        cmocka_unit_test(an_update_is_applied_once_though_a_stopped_daemon_wakes),
        cmocka_unit_test(a_daemon_that_never_greets_does_not_hold_the_program),
        cmocka_unit_test(a_refusal_is_one_warning_that_names_the_limit),
        cmocka_unit_test(strict_aborts_when_the_daemon_dies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
