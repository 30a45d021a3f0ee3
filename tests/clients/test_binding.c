/* Which function a call reaches, and at which width, by every way in. binding/ has the programs. */
#include "tests/clients/common.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ARGUMENTS_MAX = 24 };

/* What a toy BLAS prints for a plugin's call, and then the plugin. */
#define KEPT(blas) blas ":No,Tra 0 "
#define SERVED "6 "

static char *preload;

static void expect_output(const char *const *start, const char *const *steps,
                          const char *const *environment, const char *wanted) {
    const char *argv[ARGUMENTS_MAX] = {0};
    size_t count = 0;
    for (; *start; start++)
        argv[count++] = *start;
    for (; *steps; steps++)
        argv[count++] = *steps;
    struct output output = run_ok(argv, environment);
    assert_string_equal(output.out, wanted);
    output_free(&output);
}

/* The host prints `kept` alone, and with the drop-in if that keeps the calls: on the short path of
 * small calls, and on the long one that the report takes. If it insists, it prints `served`. */
static void expect(const char *const *steps, const char *kept, const char *served) {
    expect_output(WORDS("./host"), steps, NULL, kept);
    const char *const *ways[] = {WORDS("env", preload, "./host"), WORDS("./linked-host"),
                                 WORDS(dgemmctl_program(), "run", "./host")};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        expect_output(ways[i], steps, NULL, kept);
        expect_output(ways[i], steps, WORDS("DGEMMD_REPORT=1"), kept);
        expect_output(ways[i], steps, WORDS(INSISTING), served);
    }
}

static void tail_calls_reach_their_own_blas_among_two_widths(void **state) {
    (void)state;
    expect(WORDS("now:libp64.so", "lazy:libp32.so", "now:libnoplt.so", "dgemm:libp32.so:tail",
                 "run:libp64.so:call", "dgemm:libnoplt.so:tail"),
           KEPT("narrow") KEPT("wide") KEPT("narrow"), SERVED SERVED SERVED);
}

static void a_later_global_blas_takes_only_what_is_not_yet_bound(void **state) {
    (void)state;
    expect(WORDS("now:libp32.so", "global:libwide.so", "run:libp32.so:call"), KEPT("narrow"),
           SERVED);
    expect(WORDS("lazy:libp32.so", "global:libother.so", "run:libp32.so:call"), KEPT("other"),
           SERVED);
    expect(WORDS("lazy:libp32.so", "run:libp32.so:call", "global:libwide.so", "run:libp32.so:call"),
           KEPT("narrow") KEPT("narrow"), SERVED SERVED);
    expect(WORDS("lazy:libbare.so", "global:libnarrow.so", "run:libbare.so:call"), KEPT("narrow"),
           SERVED);
}

static void deep_binding_and_symbol_versions_are_obeyed(void **state) {
    (void)state;
    expect(WORDS("global:libwide.so", "deep:libp32.so", "run:libp32.so:call"), KEPT("narrow"),
           SERVED);
    expect(WORDS("now:libversioned.so", "run:libversioned.so:call"), KEPT("other"), SERVED);
}

static void a_plugin_chooses_the_blas_of_its_dependencies(void **state) {
    (void)state;
    expect(WORDS("lazy:libchooser.so", "run:libchooser.so:call", "close:libchooser.so",
                 "now:libp32.so", "run:libp32.so:call"),
           KEPT("brief") "brief-unloaded " KEPT("narrow"), SERVED "brief-unloaded " SERVED);
}

static void a_blas_stays_loaded_just_as_long_as_it_is_bound_to(void **state) {
    (void)state;
    const char *kept = KEPT("brief") "brief-unloaded -1 ", *served = SERVED "brief-unloaded -1 ";
    expect(WORDS("global:libbrief.so", "now:libbare.so", "close:libbrief.so", "run:libbare.so:call",
                 "close:libbare.so", "dgemm::dgemm_"),
           kept, served);
    expect(WORDS("now:libchooser.so", "now:libsharer.so", "close:libchooser.so",
                 "run:libsharer.so:call", "close:libsharer.so", "dgemm::dgemm_"),
           kept, served);
}

static void another_width_may_take_an_unloaded_ones_place(void **state) {
    (void)state;
    expect(WORDS("now:libp64.so", "run:libp64.so:call", "close:libp64.so", "now:libp32.so",
                 "run:libp32.so:call"),
           KEPT("wide") KEPT("narrow"), SERVED SERVED);
}

static void a_constructor_may_wait_for_a_thread_that_calls(void **state) {
    (void)state;
    expect(WORDS("lazy:libthreaded.so"), KEPT("narrow"), SERVED);
    expect(WORDS("now:libthreaded.so"), KEPT("narrow"), SERVED);
}

static void pointers_and_dlsym_give_the_same_function(void **state) {
    (void)state;
    expect(WORDS("now:libp64.so", "now:libpointers.so", "run:libpointers.so:pointer",
                 "run:libpointers.so:next", "run:libpointers.so:capitals"),
           KEPT("narrow") KEPT("narrow") KEPT("narrow"), SERVED SERVED SERVED);
    expect(WORDS("now:libnarrow.so", "dgemm:libnarrow.so:dgemm_", "global:libother.so",
                 "dgemm::DGEMM"),
           KEPT("narrow") KEPT("other"), SERVED SERVED);
}

/* Both the forwarder's function and the BLAS's have a stub, but the call counts once. */
static void a_blas_behind_a_forwarder_is_served_as_in_julia(void **state) {
    (void)state;
    const char *const *steps =
        WORDS("now:libforwarder.so", "run:libforwarder.so:forward", "dgemm:libforwarder.so:dgemm_");
    expect(steps, KEPT("narrow"), SERVED);
    struct output output =
        run_ok(WORDS("./linked-host", steps[0], steps[1], steps[2]), WORDS("DGEMMD_REPORT=1"));
    assert_int_equal(reported(output.err, "dgemm kept (small)"), 1);
    output_free(&output);
}

static void pblas_takes_the_depth_asked_for_or_earns_a_warning(void **state) {
    (void)state;
    const char *const *steps = WORDS("lazy:libpblas.so", "run:libpblas.so:pdgemm_",
                                     "now:libsymbolic.so", "run:libsymbolic.so:pdgemm_");
    expect(steps, "32 32 ", "32 32 ");
    struct output output = run_ok(WORDS("./linked-host", steps[0], steps[1], steps[2], steps[3]),
                                  WORDS("DGEMMD_PBLAS_BLOCK= 512"));
    assert_string_equal(output.out, "512 32 ");
    assert_contains(output.err, "libsymbolic.so, which binds pilaenv_ privately");
    assert_int_equal(count_in(output.err, "\n"), 1);
    output_free(&output);
}

static void deep_panels_of_pblas_get_huge_pages(void **state) {
    (void)state;
    /* qemu does not pass the advice on to the kernel. */
    if (getenv("DGEMMD_TEST_QEMU") || access("/sys/kernel/mm/transparent_hugepage", F_OK) != 0)
        skip();
    const char *const *steps = WORDS("lazy:libpblas.so", "run:libpblas.so:pdsyrk_");
    expect(steps, "plain plain ", "plain plain ");
    expect_output(WORDS("./linked-host"), steps, WORDS("DGEMMD_PBLAS_BLOCK=512"), "plain huge ");
}

static void no_name_appears_that_the_programs_libraries_lack(void **state) {
    (void)state;
    const char *absent = "-1 -1 -1 -1 ";
    expect(WORDS("now:libpointers.so", "run:libpointers.so:weak", "dgemm::dgemm_", "dgemm::DGEMM",
                 "dgemm::scipy_cblas_dtrsm"),
           absent, absent);
}

static void a_call_of_unknown_width_is_kept(void **state) {
    (void)state;
    const char *const *steps = WORDS("now:libunknown.so", "run:libunknown.so:call");
    expect(steps, KEPT("mute"), KEPT("mute"));
    struct output output = run_ok(WORDS("./linked-host", steps[0], steps[1]), WORDS(INSISTING));
    assert_int_equal(reported(output.err, "dgemm kept (integer width unknown)"), 1);
    output_free(&output);
}

static void a_plugins_own_functions_are_not_displaced(void **state) {
    (void)state;
    const char *own = "own own own own own ";
    expect(WORDS("now:libvendored.so", "run:libvendored.so:vendored"), own, own);
}

static void a_plugin_may_link_the_drop_in_itself(void **state) {
    (void)state;
    const char *const *steps = WORDS("now:libp64.so", "lazy:liblinked.so",
                                     "dgemm:liblinked.so:tail", "run:libp64.so:call");
    expect_output(WORDS("./host"), steps, NULL, KEPT("narrow") KEPT("wide"));
    expect_output(WORDS("./host"), steps, WORDS(INSISTING), SERVED KEPT("wide"));
}

static void plugins_of_a_profiled_program_reach_their_own_blas(void **state) {
    (void)state;
    const char *const *start = WORDS("env", preload, "./profiled-host");
    const char *const *steps =
        WORDS("lazy:libp64.so", "lazy:libp32.so", "dgemm:libp32.so:tail", "run:libp32.so:call");
    expect_output(start, steps, NULL, KEPT("narrow") KEPT("narrow"));
    expect_output(start, steps, WORDS(INSISTING), SERVED SERVED);
    expect_output(start, WORDS("now:libp64.so", "now:libp32.so", "dgemm:libp32.so:tail"), NULL,
                  KEPT("narrow"));
}

static void a_plugin_in_another_namespace_may_link_the_drop_in(void **state) {
    (void)state;
    expect_output(WORDS("./host"), WORDS("apart:liblinked.so", "dgemm:liblinked.so:tail"),
                  WORDS(INSISTING), SERVED);
}

static void under_an_unknown_loader_calls_stay_local_with_one_warning(void **state) {
    (void)state;
    struct output output = run_ok(WORDS("env", preload, "./foreign-host"), WORDS(INSISTING));
    assert_int_equal(count_in(output.err, "loader"), 0);
    output_free(&output);
    output = run_ok(WORDS("env", preload, "./foreign-host", "now:libp64.so", "lazy:libp32.so",
                          "now:libnoplt.so", "dgemm:libp32.so:tail", "run:libp64.so:call",
                          "dgemm:libnoplt.so:tail"),
                    WORDS(INSISTING));
    assert_string_equal(output.out, KEPT("narrow") KEPT("wide") KEPT("narrow"));
    assert_int_equal(count_in(output.err, "loader is not recognised"), 1);
    assert_int_equal(count_in(output.err, " flops\n"), 0);
    output_free(&output);
}

/* The program's BLAS was dropped by the linker, so this shows too that one is loaded. */
static void expect_mode(const char *mode, const char *result, const char *fate) {
    struct output output = run_ok(WORDS("./modes", mode), WORDS(INSISTING));
    assert_string_equal(output.out, result);
    assert_int_equal(reported(output.err, fate), 1);
    assert_int_equal(count_in(output.err, " flops\n"), 1);
    output_free(&output);
}

static void other_floating_point_modes_stay_local(void **state) {
    (void)state;
    const char *fate = "kept (directed rounding or flush-to-zero)";
    expect_mode("nearest", "0x1p+0", "served");
    expect_mode("upward", "0x1.0000000000001p+0", fate);
    expect_mode("flush", "0x0p+0", fate);
    expect_mode("denormals", "0x0p+0", fate);
}

static void the_drop_ins_own_sums_spring_no_trap(void **state) {
    (void)state;
    expect_mode("traps", "0x1p+1", "served");
}

static void the_call_after_a_jump_out_of_the_local_blas_is_served(void **state) {
    (void)state;
    expect_mode("jump", "0x1p+0", "served");
}

static void an_output_that_overlaps_an_input_stays_local(void **state) {
    (void)state;
    expect_mode("overlap", "0x1p+1", "kept (output overlaps an input)");
}

static void a_child_forked_with_the_loaders_list_locked_may_call(void **state) {
    (void)state;
    expect_output(WORDS("env", preload, "./plain-modes"), WORDS("fork"), NULL, "0x1p+0");
}

static void a_program_with_address_sanitizer_starts(void **state) {
    (void)state;
    if (getenv("DGEMMD_TEST_QEMU")) /* where the sanitizer cannot find its own stack */
        skip();
    struct output output =
        run_ok(WORDS("env", "-u", "ASAN_OPTIONS", preload, "./sanitized-modes"), WORDS(INSISTING));
    assert_int_equal(reported(output.err, "served"), 1);
    output_free(&output);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tail_calls_reach_their_own_blas_among_two_widths),
        cmocka_unit_test(a_later_global_blas_takes_only_what_is_not_yet_bound),
        cmocka_unit_test(deep_binding_and_symbol_versions_are_obeyed),
        cmocka_unit_test(a_plugin_chooses_the_blas_of_its_dependencies),
        cmocka_unit_test(a_blas_stays_loaded_just_as_long_as_it_is_bound_to),
        cmocka_unit_test(another_width_may_take_an_unloaded_ones_place),
        cmocka_unit_test(a_constructor_may_wait_for_a_thread_that_calls),
        cmocka_unit_test(pointers_and_dlsym_give_the_same_function),
        cmocka_unit_test(a_blas_behind_a_forwarder_is_served_as_in_julia),
        cmocka_unit_test(pblas_takes_the_depth_asked_for_or_earns_a_warning),
        cmocka_unit_test(deep_panels_of_pblas_get_huge_pages),
        cmocka_unit_test(no_name_appears_that_the_programs_libraries_lack),
        cmocka_unit_test(a_call_of_unknown_width_is_kept),
        cmocka_unit_test(a_plugins_own_functions_are_not_displaced),
        cmocka_unit_test(a_plugin_may_link_the_drop_in_itself),
        cmocka_unit_test(plugins_of_a_profiled_program_reach_their_own_blas),
        cmocka_unit_test(a_plugin_in_another_namespace_may_link_the_drop_in),
        cmocka_unit_test(under_an_unknown_loader_calls_stay_local_with_one_warning),
        cmocka_unit_test(other_floating_point_modes_stay_local),
        cmocka_unit_test(the_drop_ins_own_sums_spring_no_trap),
        cmocka_unit_test(the_call_after_a_jump_out_of_the_local_blas_is_served),
        cmocka_unit_test(an_output_that_overlaps_an_input_stays_local),
        cmocka_unit_test(a_child_forked_with_the_loaders_list_locked_may_call),
        cmocka_unit_test(a_program_with_address_sanitizer_starts),
    };
    preload = text_format("LD_PRELOAD=%s", built("../../client/blas/libdgemmblas.so"));
    if (chdir(built("binding")) != 0)
        return EXIT_FAILURE;
    return cmocka_run_group_tests(tests, with_device_daemon, NULL);
}
