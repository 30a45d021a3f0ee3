/* A daemon on Debian's serial OpenBLAS, which has no locks. */
#include "tests/system/service/daemons.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

static struct dgemmd *start_on_serial_openblas(void) {
    glob_t found;
    if (glob("/usr/lib/*/openblas-serial", 0, NULL, &found))
        skip();
    char *path = text_format("LD_LIBRARY_PATH=%s", found.gl_pathv[0]);
    struct dgemmd *dgemmd =
        dgemmd_start(WORDS("--devices", "none", "--cpu-threads", "8"), WORDS(path));
    free(path);
    globfree(&found);
    return dgemmd;
}

static pid_t the_only_pool_thread(const struct dgemmd *dgemmd) {
    char *pattern = text_format("/proc/%d/task/*/comm", dgemmd->pid);
    glob_t found;
    pid_t thread = 0;
    require(!glob(pattern, 0, NULL, &found));
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *name = text_read(found.gl_pathv[i]);
        if (strcmp(name, "dgemmd-cpu\n") == 0) {
            require(!thread);
            thread = (pid_t)strtol(found.gl_pathv[i] + strcspn(pattern, "*"), NULL, 10);
        }
        free(name);
    }
    globfree(&found);
    free(pattern);
    return thread;
}

static void one_thread_computes_everything_even_tiny_jobs(void **state) {
    (void)state;
    struct dgemmd *dgemmd = start_on_serial_openblas();
    assert_true(status_number(dgemmd, "cpu.threads") == 1);
    assert_eventually(the_only_pool_thread(dgemmd));
    const pid_t thread = the_only_pool_thread(dgemmd);
    struct dgemmc_client *client = dgemmd_connect(dgemmd);
    struct rng rng = rng_seeded(1);
    struct product tiny = product_random(client, 4, 4, 4, &rng);
    for (int i = 0; i < 20; i++) {
        const unsigned long before = thread_wakeups(dgemmd, thread);
        product_remember(&tiny);
        assert_ok(product_run(client, &tiny, NULL));
        assert_true(product_is_right(&tiny));
        assert_eventually(thread_wakeups(dgemmd, thread) > before);
    }
    product_free(&tiny);
    dgemmc_disconnect(client);
    dgemmd_stop(dgemmd);
}

static void the_log_and_the_doctor_name_the_cause(void **state) {
    (void)state;
    struct dgemmd *dgemmd = start_on_serial_openblas();
    assert_true(log_has(dgemmd, "warning: OpenBLAS is a serial build"));
    struct output output =
        process_run(WORDS(dgemmctl_program(), "doctor", "--socket", dgemmd->socket), NULL);
    assert_contains(output.out, "PROBLEM  OpenBLAS is a serial build");
    output_free(&output);
    dgemmd_stop(dgemmd);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_thread_computes_everything_even_tiny_jobs),
        cmocka_unit_test(the_log_and_the_doctor_name_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
