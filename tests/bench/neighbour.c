#include "tests/bench/neighbour.h"

#include "tests/bench/check.h"
#include "tests/bench/product.h"
#include "tests/bench/report.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SIDE = 8,
    /* Short enough to meet any stall that matters, and long enough to cost the daemon little. */
    PAUSE_MILLISECONDS = 5,
};

void neighbour_start(struct child *neighbour) {
    const char *words[] = {path_of_self(), "--worker-neighbour", NULL};
    child_start(neighbour, "the neighbour", words, 0);
}

double neighbour_longest_wait(struct child *neighbour) {
    double seconds = NAN;
    fputc('?', neighbour->input);
    fflush(neighbour->input);
    return child_read_numbers(neighbour, &seconds, 1) ? seconds : NAN;
}

/* Answers each byte of its input, until that ends. Returns the number of calls, or 0 on failure. */
static size_t call_and_answer(struct contender who, const struct call *call) {
    double longest = 0;
    for (size_t calls = 1;; calls++) {
        struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
        const bool asked = poll(&input, 1, PAUSE_MILLISECONDS) > 0;
        const double start = now();
        if (!who.run(who.context, call) || !who.wait(who.context))
            return 0;
        longest = fmax(longest, now() - start);
        if (!asked)
            continue;
        if (read(STDIN_FILENO, &(char){0}, 1) != 1)
            return calls;
        printf("%.9f\n", longest);
        longest = 0;
    }
}

int worker_neighbour(void) {
    struct product product = {0};
    struct call call;
    if (!product_succeeds(dgemmc_connect(NULL, &product.client), "dgemmc_connect"))
        return EXIT_FAILURE;
    bool good = product_new_call(product.client, shape_cube(SIDE), &call);
    if (good) {
        struct check *check = check_begin(&call);
        const size_t calls = call_and_answer(product_plain(&product), &call);
        good = calls > 0 && (check_passes(check, calls) || report_failure("a wrong tiny result"));
        check_free(check);
    }
    dgemmc_disconnect(product.client);
    return good ? EXIT_SUCCESS : EXIT_FAILURE;
}
