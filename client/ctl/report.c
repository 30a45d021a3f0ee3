#include "client/ctl/report.h"

#include "client/ctl/cli.h"
#include "client/ctl/commands.h"
#include "client/ctl/node.h"
#include "client/ctl/problem.h"
#include "client/ctl/query.h"
#include "client/ctl/text.h"
#include "proto/clock.h"
#include "proto/sample.h"

#include <err.h>
#include <limits.h>
#include <math.h>
#include <sys/utsname.h>
#include <unistd.h>

/* Each spans several tiles of the largest kernel, and ends within one. */
enum { TEST_M = 301, TEST_N = 267, TEST_K = 283 };
enum { TIMED_SIZE_MIN = 256, TIMED_SIZE_MAX = 8192, TIMED_ROUNDS = 2 };

/* A timed call is doubled in size until it lasts this long, so that a slow card is done soon too.
 */
static const double timed_seconds_min = 0.03;

/* The seconds of the quickest round, or 0 if any fails or comes out wrong. */
static double run_checked(struct shape shape, unsigned rounds) {
    struct problem *problem = problem_create(shape, 1);
    double best = problem ? INFINITY : 0;
    for (unsigned round = 0; round < rounds && best > 0; round++) {
        const double start = clock_now();
        const bool ran = problem_run(problem);
        const double seconds = clock_now() - start;
        best = ran && problem_check(problem) ? fmin(best, seconds) : 0;
    }
    problem_destroy(problem);
    return best;
}

/* Returns how many failed of two calls: a plain one in shared memory, and one in ordinary memory
 * with the other value of each flag. */
static unsigned test_routine(enum routine_id routine, enum element element) {
    struct call form = sample_form(routine, element);
    const struct shape plain = shape_of(form, TEST_M, TEST_N, TEST_K);
    if (routine != ROUTINE_GESV) {
        form.transa = form.transb = routines[routine].hermitian ? CALL_CONJ_TRANS : CALL_TRANS;
        form.side = CALL_RIGHT;
        form.uplo = CALL_UPPER;
        form.diag = CALL_UNIT;
    }
    struct shape other = shape_of(form, TEST_M, TEST_N, TEST_K);
    other.ordinary_memory = true;
    const unsigned failures = (unsigned)!(run_checked(plain, 1) > 0) + !(run_checked(other, 1) > 0);
    printf("%-7s %-7s", shape_routine(plain).text, failures ? "FAILED" : "ok");
    return failures;
}

static unsigned test_routines(void) {
    unsigned failures = 0;
    for (enum routine_id routine = ROUTINE_GEMM; routine < ROUTINE_END; routine++) {
        bool tested = false;
        for (enum element element = 0; element < ELEMENT_COUNT; element++) {
            if (!routine_is_blas(routine, element) && routine != ROUTINE_GESV)
                continue;
            failures += test_routine(routine, element);
            tested = true;
        }
        if (tested)
            putchar('\n');
    }
    return failures;
}

/* Returns how many calls failed. The next size must fit a quarter of the node's memory. */
static unsigned time_routine(enum routine_id routine, enum element element) {
    const double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    for (size_t n = TIMED_SIZE_MIN;; n *= 2) {
        const struct shape shape = shape_of(sample_form(routine, element), n, n, n);
        const double seconds = run_checked(shape, TIMED_ROUNDS);
        if (!(seconds > 0)) {
            printf("%-7s n = %-5zu FAILED\n", shape_routine(shape).text, n);
            return 1;
        }
        if (seconds < timed_seconds_min && n < TIMED_SIZE_MAX &&
            4 * shape_bytes(shape) < memory / 4)
            continue;
        printf("%-7s n = %-5zu %s\n", shape_routine(shape).text, n,
               text_amount(call_flops(&shape.call) / seconds, "FLOP/s").text);
        return 0;
    }
}

static unsigned time_routines(void) {
    unsigned failures = time_routine(ROUTINE_GEMM, ELEMENT_DOUBLE);
    failures += time_routine(ROUTINE_GEMM, ELEMENT_DOUBLE_COMPLEX);
    failures += time_routine(ROUTINE_GEMM, ELEMENT_FLOAT);
    failures += time_routine(ROUTINE_TRSM, ELEMENT_DOUBLE);
    return failures + time_routine(ROUTINE_GESV, ELEMENT_DOUBLE);
}

static void describe_node(json_t *status) {
    struct utsname system = {0};
    uname(&system);
    text_line("dgemmd %s on %s %s %s, %ld processors (%s)", text_at(status, "version"),
              system.sysname, system.release, system.machine, sysconf(_SC_NPROCESSORS_ONLN),
              text_at(status, "cpu.core"));
    struct findings findings = {.out = stdout};
    node_examine_gpus(&findings, "");
    node_examine_opencl(&findings, "");
    FOR_EACH_AT (device, status, "devices") {
        putchar('\n');
        text_line("device %.0f: %s", number_at(device, "id"), text_at(device, "name"));
        text_line("  %s, driver %s, architecture \"%s\", %s", text_at(device, "vendor"),
                  text_at(device, "driver"), text_at(device, "architecture"),
                  text_bytes(number_at(device, "memory.total")).text);
        text_line("  passed its self-test with the %s kernel and %s parameters:",
                  text_at(device, "kernel"), text_at(device, "parameter_source"));
        text_line("  %s", text_at(device, "parameters"));
        text_line("  single precision is %s, and transfers are %s", text_at(device, "single"),
                  text_at(device, "transfers"));
    }
}

static void describe_work(json_t *status) {
    FOR_EACH_AT (device, status, "devices")
        text_line("device %.0f is %s after %.0f blocks: kernel %s, up %s, down %s",
                  number_at(device, "id"), text_at(device, "mode"), number_at(device, "tiles"),
                  text_amount(number_at(device, "flop_rate"), "FLOP/s").text,
                  text_amount(number_at(device, "up_rate"), "B/s").text,
                  text_amount(number_at(device, "down_rate"), "B/s").text);
    FOR_EACH_AT (device, status, "devices")
        if (text_is(device, "mode", "failed"))
            text_line("device %.0f: %s", number_at(device, "id"), text_at(device, "fault"));
    FOR_EACH_AT (warning, status, "warnings")
        if (json_is_string(warning))
            text_line("warning: %.*s", text_before_referral(json_string_value(warning)),
                      json_string_value(warning));
}

/* Right results say nothing of a card that did not compute them. `after` is NULL if the query for
 * it has just failed. */
static bool conclude(json_t *before, json_t *after, unsigned failures) {
    const double on_cpu = number_at(after, "cpu.tiles") - number_at(before, "cpu.tiles");
    if (!after)
        text_line("result: the daemon was lost during the tests: %s", dgemmc_message());
    else if (!json_array_size(value_at(after, "devices")))
        puts("result: no device is in use, so nothing was tested");
    else if (failures)
        printf("result: %u call%s failed\n", failures, failures == 1 ? "" : "s");
    else if (!text_is(after, "state", "serving"))
        text_line("result: the daemon is %s", text_at(after, "state"));
    else if (on_cpu > 0)
        printf("result: every call came out right, but the CPU computed %.0f blocks\n", on_cpu);
    else
        return puts("result: every call came out right, on the devices") >= 0;
    return false;
}

/* With no CPU threads, all arithmetic is the devices'. */
static int run_with_own_daemon(void) {
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self))
        err(EXIT_FAILURE, "cannot find dgemmctl itself");
    char *words[] = {"run", "--unshared", "--cpu-threads", "0", "--",
                     self,  "doctor",     "--report",      NULL};
    optind = 0;
    return run_main(COUNT_OF(words) - 1, words);
}

int report_run(void) {
    const char *socket = getenv("DGEMMD_SOCKET");
    if (!socket || !*socket)
        return run_with_own_daemon();
    setvbuf(stdout, NULL, _IOLBF, 0); /* the next call may hang in a driver */
    json_t *before = query(WORDS("status"));
    unsigned failures = 0;
    puts("```");
    describe_node(before);
    if (json_array_size(value_at(before, "devices"))) {
        putchar('\n');
        failures += test_routines();
        putchar('\n');
        failures += time_routines();
    }
    putchar('\n');
    json_t *after = NULL;
    if (!query_try(WORDS("status"), &after))
        describe_work(after);
    const bool passed = conclude(before, after, failures);
    puts("```");
    json_decref(before);
    json_decref(after);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
