/* Unmodified programs from Debian and PyPI under dgemmctl run, with every call on the devices. */
#include "tests/clients/common.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RUN dgemmctl_program(), "run", "--"

enum { ROUTINES = 34 };

static void expect_hpl_passed(struct output *output) {
    assert_contains(output->out, "...... PASSED");
    assert_contains(output->out, "\nSuccess=1\n");
    assert_int_equal(count_in(output->out, "FAILED"), 0);
    assert_int_equal(count_in(output->err, "dgemm served"), 2);
    assert_int_equal(count_in(output->err, "dtrsm served"), 2);
    output_free(output);
}

static void hpl_passes_on_two_ranks_that_share_a_daemon(void **state) {
    struct output output = run_served(*state, WORDS(RUN, source("hpl.sh"), "hpcc"), 20);
    expect_hpl_passed(&output);
}

static void hpl_passes_with_a_daemon_for_each_rank(void **state) {
    struct dgemmd *first = *state;
    struct dgemmd *second = dgemmd_start(WORDS(ON_DEVICES), NULL);
    double before = status_number(first, "jobs.completed");
    double tiles = status_devices_total(first, "tiles");
    char *other = text_format("DGEMMD_SOCKET=%s", second->socket);
    const char *choose = "[ \"$OMPI_COMM_WORLD_RANK\" = 0 ] || export \"$0\"; exec \"$@\"";
    struct output output =
        run_ok(WORDS(source("hpl.sh"), "sh", "-c", choose, other, RUN, "hpcc"), WORDS(INSISTING));
    assert_int_equal(status_number(first, "jobs.completed") - before +
                         status_number(second, "jobs.completed"),
                     reported(output.err, "served"));
    require(status_devices_total(first, "tiles") > tiles);
    require(status_devices_total(second, "tiles") > 0);
    expect_hpl_passed(&output);
    free(other);
    dgemmd_stop(second);
}

static void hpls_ranks_share_a_private_daemon(void **state) {
    (void)state;
    const char *tell = "echo \"at $DGEMMD_SOCKET\" >&2; exec hpcc";
    struct output output = run_ok(WORDS(source("hpl.sh"), dgemmctl_program(), "run", "--config",
                                        "/dev/null", "--devices", "none", "sh", "-c", tell),
                                  WORDS(INSISTING));
    const char *line = strstr(output.err, "at /");
    require(line);
    char *told = text_format("%.*s", (int)strcspn(line, "\n"), line);
    assert_int_equal(count_in(output.err, told), 2);
    assert_int_equal(access(told + strlen("at "), F_OK), -1);
    expect_hpl_passed(&output);
    free(told);
}

/* Served, and then kept: only a kept call shows that the program's own BLAS was found. The program
 * prints the name of each routine that it means to reach. */
static void expect_python(struct dgemmd *dgemmd, const char *const *argv, double calls) {
    struct output output = run_ok(argv, WORDS("DGEMMD_OFFLOAD=never", "DGEMMD_REPORT=1"));
    require(reported(output.err, "kept (offload is never)") >= calls);
    output_free(&output);
    output = run_served(dgemmd, argv, calls);
    require(expect_each_reported(&output, "served") >= calls);
    output_free(&output);
}

static void debians_numpy_is_served(void **state) {
    expect_python(*state, WORDS(RUN, "/usr/bin/python3", "-I", source("products.py")), 28);
}

static void the_wheels_of_numpy_and_scipy_are_served(void **state) {
    expect_python(*state, WORDS(RUN, wheels_python(), source("products.py"), "scipy"), 28 + 30 + 2);
}

static void the_examples_and_the_fortran_module_work_when_installed(void **state) {
    double jobs = status_number(*state, "jobs.completed");
    double tiles = status_devices_total(*state, "tiles");
    struct output output = run_ok(WORDS(source("installed.sh"), built("../..")), NULL);
    assert_string_equal(output.out, "PASSED\nPASSED\nPASSED\nPASSED\nPASSED\n");
    require(status_number(*state, "jobs.completed") >= jobs + 7 + 2 * ROUTINES);
    require(status_devices_total(*state, "tiles") > tiles);
    output_free(&output);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hpl_passes_on_two_ranks_that_share_a_daemon),
        cmocka_unit_test(hpl_passes_with_a_daemon_for_each_rank),
        cmocka_unit_test(hpls_ranks_share_a_private_daemon),
        cmocka_unit_test(debians_numpy_is_served),
        cmocka_unit_test(the_wheels_of_numpy_and_scipy_are_served),
        cmocka_unit_test(the_examples_and_the_fortran_module_work_when_installed),
    };
    return cmocka_run_group_tests(tests, with_device_daemon, NULL);
}
