/* Usage: test-first-release PROGRAM...
 * Each program was written against the first release, and must still work. */
#include "tests/system/support/support.h"

static void programs_of_the_first_release_still_work(void **state) {
    char **programs = *state;
    require(programs[0]);
    struct dgemmd *dgemmd = dgemmd_start(WORDS("--devices", "none"), NULL);
    for (; *programs; programs++) {
        double completed = status_number(dgemmd, "jobs.completed");
        struct output output = process_run(WORDS(*programs, dgemmd->socket), NULL);
        if (output.status != 0)
            test_fail("%s ended with %d: %s", *programs, output.status, output.err);
        assert_true(status_number(dgemmd, "jobs.completed") > completed);
        output_free(&output);
    }
    dgemmd_stop(dgemmd);
}

int main(int argc, char **argv) {
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(programs_of_the_first_release_still_work, argv + 1)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
