/* ScaLAPACK's own testers on two ranks, with every call on a device. They exit with 0 whatever they
 * find, so their summaries are read. Usage: test_scalapack PATH-OF-tester.sh */
#include "tests/clients/common.h"

enum { RANKS = 2, CALLS_MIN = 100, PBLAS_ROUTINES = 8 };

static const char *script;

static struct output run_tester(struct dgemmd *dgemmd, const char *tester, const char *input) {
    struct output output = run_served(
        dgemmd, WORDS(dgemmctl_program(), "run", "--", script, tester, input, source("mpirun.sh")),
        CALLS_MIN);
    assert_int_equal(count_in(output.err, "dgemm served"), RANKS);
    assert_int_equal(count_in(output.err, "dtrsm served"), RANKS);
    return output;
}

static void the_lu_tester_passes(void **state) {
    struct output output = run_tester(*state, "xdlu", "LU.dat");
    assert_contains(output.out, " 2 tests completed and passed");
    assert_contains(output.out, " 0 tests completed and failed");
    assert_contains(output.out, " 0 tests skipped");
    output_free(&output);
}

static void the_level_3_pblas_tester_passes(void **state) {
    struct output output = run_tester(*state, "PBLAS/dpb3tst", "PDBLAS3TST.dat");
    /* Each routine's tests in all, and those that passed, failed and were skipped. */
    assert_int_equal(count_in(output.out, " 8         8        0       0\n"), PBLAS_ROUTINES);
    output_free(&output);
}

int main(int argc, char **argv) {
    require(argc == 2);
    script = argv[1];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lu_tester_passes),
        cmocka_unit_test(the_level_3_pblas_tester_passes),
    };
    return cmocka_run_group_tests(tests, with_device_daemon, NULL);
}
