/* Every routine and variant, by the names that real and stand-in libraries give them. */
#include "tests/clients/common.h"

#include <stdlib.h>
#include <string.h>

#define NAMES dgemmctl_program(), "run", "--", wheels_python(), source("names.py")

static void expect_kept(const char *const *argv, const char *mode, const char *fate, double names) {
    struct output output = run_ok(argv, WORDS(mode, "DGEMMD_REPORT=1"));
    require(expect_each_reported(&output, fate) >= names);
    output_free(&output);
}

static void expect_served(struct dgemmd *dgemmd, const char *const *argv, double names) {
    const double tiles = status_devices_total(dgemmd, "tiles");
    struct output output = run_ok(argv, WORDS(INSISTING));
    require(expect_each_reported(&output, "served") >= names);
    assert_int_equal(count_in(output.err, " kept ("), 0);
    require(status_devices_total(dgemmd, "tiles") >= tiles + names);
    output_free(&output);
}

/* Those wheels have GEMMT, GEMMTR and GEMM3M, and CBLAS's grouped batches. Their own batches crash
 * on small products, so those are tested only served. */
static void the_wheels_names_are_served_at_both_widths(void **state) {
    enum { LEAST = 2 * (34 + 4 + 2) + 4 };
    expect_served(*state, WORDS(NAMES, "numpy", "64", "scipy_x_64_", "scipy_cblas_x64_"), LEAST);
    expect_served(*state, WORDS(NAMES, "scipy", "32", "scipy_x_", "scipy_cblas_x"), LEAST);
}

static void the_systems_names_are_served_or_kept(void **state) {
    enum { LEAST = 2 * (30 + 2) };
    const char *const *argv = WORDS(NAMES, "libopenblas.so.0", "32", "x_", "cblas_x");
    expect_served(*state, argv, LEAST);
    expect_kept(argv, "DGEMMD_OFFLOAD=auto", "kept (small)", LEAST);
}

static void no_name_appears_that_the_blas_lacks(void **state) {
    (void)state;
    const char *script =
        "import ctypes; blas = ctypes.CDLL('libblas.so.3', ctypes.RTLD_GLOBAL)\n"
        "for name in 'zherk_ ZHERK dgemm3m_ dherk_ zherk_64 scipy_zherk_'.split():\n"
        "    print(+hasattr(blas, name), +hasattr(ctypes.CDLL(None), name), end=' ')";
    struct output output = run_ok(
        WORDS(dgemmctl_program(), "run", "--", "/usr/bin/python3", "-I", "-c", script), NULL);
    assert_string_equal(output.out, "1 1 0 0 0 0 0 0 0 0 0 0 ");
    output_free(&output);
}

enum { BATCH_NAMES = 11 };
#define BATCHES(bits) built("libbatch" bits ".so"), bits, "x_", "cblas_x", "x", "X"

static void batches_are_served_at_both_widths(void **state) {
    expect_served(*state, WORDS(NAMES, BATCHES("32")), BATCH_NAMES);
    expect_served(*state, WORDS(NAMES, BATCHES("64")), BATCH_NAMES);
}

static void a_kept_batch_arrives_once_and_unchanged(void **state) {
    (void)state;
    const char *const *argv = WORDS(NAMES, BATCHES("32"), "--unchanged");
    struct output output = run_ok(argv, NULL);
    assert_int_equal(count_in(output.out, "\n"), BATCH_NAMES);
    output_free(&output);
    expect_kept(argv, "DGEMMD_OFFLOAD=auto", "kept (small)", BATCH_NAMES);
    expect_kept(WORDS(NAMES, BATCHES("64"), "--unchanged"), "DGEMMD_OFFLOAD=never",
                "kept (offload is never)", BATCH_NAMES);
}

static void members_that_share_an_output_keep_their_order(void **state) {
    (void)state;
    expect_kept(WORDS(NAMES, BATCHES("32"), "--only", "zgemm_batch", "--chained", "--unchanged"),
                "DGEMMD_OFFLOAD=always", "kept (output overlaps an input)", 2);
}

/* Whether the daemon had done a part of the call, and the local BLAS the rest. */
static bool is_split_by_kill(const char *const *blas, const char *name, unsigned seed) {
    struct dgemmd *dgemmd = dgemmd_start(WORDS("--devices", "none", "--cpu-threads", "1"), NULL);
    point_at(dgemmd);
    char *pid = text_format("%d", (int)dgemmd->pid), *seed_text = text_format("%u", seed);
    struct output output =
        run_ok(WORDS(NAMES, blas[0], blas[1], blas[2], "--only", name, "--size", "200", "--seed",
                     seed_text, "--kill", pid),
               WORDS("DGEMMD_OFFLOAD=always", "DGEMMD_REPORT=1", "DGEMMD_STAGING=64K"));
    assert_contains(output.out, name);
    const bool split = strstr(output.err, " served: ") && strstr(output.err, "(daemon failed)");
    dgemmd_kill(dgemmd);
    output_free(&output);
    free(pid);
    free(seed_text);
    return split;
}

/* The program checks its result. The kill may come too late, and is then tried again. */
static void expect_split_by_kill(const char *const *blas, const char *const *names) {
    enum { TRIES = 10 };
    static unsigned seed;
    for (; *names; names++)
        for (int try = 1; !is_split_by_kill(blas, *names, ++seed); try++)
            if (try == TRIES)
                test_fail("no kill came in the middle of %s", *names);
}

static void the_local_blas_finishes_each_shape_after_a_kill(void **state) {
    (void)state;
    expect_split_by_kill(WORDS("numpy", "64", "scipy_x_64_"),
                         WORDS("cgemm", "strsm", "ztrmm", "dsymm", "chemm", "ssyrk", "zherk",
                               "dsyr2k", "cher2k", "dgemmt"));
    expect_split_by_kill(WORDS("scipy", "32", "scipy_cblas_x"),
                         WORDS("sgemm", "ztrsm", "strmm", "csymm", "zhemm", "dsyrk", "cherk",
                               "ssyr2k", "zher2k", "sgemmtr"));
}

static void the_local_blas_finishes_a_batch_after_a_kill(void **state) {
    (void)state;
    const char *const *names = WORDS("sgemm_batch", "sgemm_batch_strided");
    expect_split_by_kill(WORDS(built("libbatch32.so"), "32", "x_"), names);
    expect_split_by_kill(WORDS(built("libbatch64.so"), "64", "cblas_x"), names);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_wheels_names_are_served_at_both_widths),
        cmocka_unit_test(the_systems_names_are_served_or_kept),
        cmocka_unit_test(no_name_appears_that_the_blas_lacks),
        cmocka_unit_test(batches_are_served_at_both_widths),
        cmocka_unit_test(a_kept_batch_arrives_once_and_unchanged),
        cmocka_unit_test(members_that_share_an_output_keep_their_order),
        cmocka_unit_test(the_local_blas_finishes_each_shape_after_a_kill),
        cmocka_unit_test(the_local_blas_finishes_a_batch_after_a_kill),
    };
    return cmocka_run_group_tests(tests, with_device_daemon, NULL);
}
