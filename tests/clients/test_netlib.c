/* The netlib testers of level 3, unmodified, with every call on the devices. */
#include "tests/clients/common.h"

#include <stdlib.h>

struct tester {
    const char *program, *input;
    char letter;
    size_t layouts;
};

static struct dgemmd *dgemmd;

static int start_daemon(void **state) {
    (void)state;
    return with_device_daemon((void **)&dgemmd);
}

/* The testers exit with 0 whatever they find, so count their verdicts. */
static void passes(void **state) {
    static const char *const stems[] = {"gemm",  "trsm", "trmm", "symm", "syrk",
                                        "syr2k", "hemm", "herk", "her2k"};
    const struct tester *tester = *state;
    const size_t count = tester->letter == 'c' || tester->letter == 'z' ? 9 : 6;
    struct output output = run_served(
        dgemmd,
        WORDS(dgemmctl_program(), "run", "--", source("netlib.sh"), tester->program, tester->input),
        1000);
    if (count_in(output.out, "*****") > 0)
        test_fail("%s", output.out);
    assert_int_equal(count_in(output.out, "PASSED THE TESTS OF ERROR-EXITS"), count);
    assert_int_equal(count_in(output.out, "PASSED THE"), count * (1 + tester->layouts));
    for (size_t i = 0; i < count; i++) {
        char *label = text_format(" %c%s served", tester->letter, stems[i]);
        require(reported(output.err, label) >= 100);
        free(label);
    }
    assert_int_equal(count_in(output.err, " kept ("),
                     count_in(output.err, " kept (empty)") +
                         count_in(output.err, " kept (bad arguments)"));
    output_free(&output);
}

#define TESTER(program, ...)                                                                       \
    {                                                                                              \
        program "_passes", passes, .initial_state = &(struct tester) {                             \
            program, __VA_ARGS__                                                                   \
        }                                                                                          \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        TESTER("xblat3s", "sblat3.in", 's', 1), TESTER("xscblat3", "sin3", 's', 2),
        TESTER("xblat3d", "dblat3.in", 'd', 1), TESTER("xdcblat3", "din3", 'd', 2),
        TESTER("xblat3c", "cblat3.in", 'c', 1), TESTER("xccblat3", "cin3", 'c', 2),
        TESTER("xblat3z", "zblat3.in", 'z', 1), TESTER("xzcblat3", "zin3", 'z', 2),
    };
    return cmocka_run_group_tests(tests, start_daemon, NULL);
}
