#include "client/ctl/cli.h"
#include "client/ctl/commands.h"
#include "client/ctl/concurrent.h"
#include "client/ctl/query.h"
#include "client/ctl/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char USAGE[] =
    "Usage: dgemmctl bench [OPTION...] [SHAPE...]\n"
    "Times calls from host memory to host memory, and checks every result. A shape is N or\n"
    "MxNxK; DTRSM solves a triangle of order M for N right-hand sides.\n"
    "\n"
    "  --routine dgemm|dtrsm      time only this one\n"
    "  --processes N              clients that call at the same moment (1)\n"
    "  --repeat N                 timed rounds (5)\n"
    "  --transpose NN|NT|TN|TT    of A and B (NN)\n"
    "  --memory shared|ordinary   from dgemmc_alloc() or from malloc() (shared)\n"
    "  --json                     one line of JSON for each result\n";

enum { ROUNDS_MAX = 10000, SHAPES_MAX = 256, DIMENSION_MAX = 1000000000 };
enum { SIZE_FOR_GPU = 8192, SIZE_FOR_CPU = 1024, SIZE_SMALLEST = 256 };

struct bench {
    struct shape form; /* all but the sizes and the routine */
    bool products, solves, json;
    unsigned processes, rounds;
    size_t count;
    struct shape shapes[SHAPES_MAX];
};

static double node_memory(void) {
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

static void add_shape(struct bench *bench, struct shape shape) {
    if (bench->count == SHAPES_MAX)
        refuse("too many shapes: one run makes at most %d measurements", SHAPES_MAX);
    const double bytes = shape_bytes(shape) * bench->processes;
    if (bytes > node_memory())
        refuse("%s %zu x %zu x %zu takes %s with --processes %u, but the node has %s",
               shape_routine(shape), shape.m, shape.n, shape.k, text_bytes(bytes).text,
               bench->processes, text_bytes(node_memory()).text);
    bench->shapes[bench->count++] = shape;
}

static void add_sizes(struct bench *bench, size_t m, size_t n, size_t k) {
    struct shape shape = bench->form;
    shape.m = m;
    shape.n = n;
    shape.k = k;
    if (bench->products)
        add_shape(bench, shape);
    shape.solve = true;
    shape.k = m;
    if (bench->solves)
        add_shape(bench, shape);
}

static void read_shape(struct bench *bench, char *word) {
    size_t sizes[3] = {0};
    size_t count = 0;
    char *rest = word;
    bool valid = true;
    do {
        sizes[count] = isdigit((unsigned char)*rest) ? strtoul(rest, &rest, 10) : 0;
        valid &= sizes[count] >= 1 && sizes[count] <= DIMENSION_MAX;
    } while (++count < 3 && tolower((unsigned char)*rest) == 'x' && *++rest);
    if (!valid || *rest || count == 2 || !isdigit((unsigned char)rest[-1]))
        refuse("the shape \"%s\" is neither N nor MxNxK, with sizes from 1 to %d", word,
               DIMENSION_MAX);
    add_sizes(bench, sizes[0], sizes[count / 2], sizes[count - 1]);
}

/* Large enough to show the node's speed, and done in seconds within a quarter of its memory. */
static size_t default_size(json_t *status, unsigned processes) {
    size_t size = SIZE_FOR_CPU;
    size_t i = 0;
    json_t *device = NULL;
    json_array_foreach (value_at(status, "devices"), i, device)
        if (number_at(device, "gpu") > 0 && text_is(device, "mode", "enabled"))
            size = SIZE_FOR_GPU;
    while (size > SIZE_SMALLEST &&
           shape_bytes((struct shape){.m = size, .n = size, .k = size}) * processes >
               node_memory() / 4)
        size /= 2;
    return size;
}

/* The place of the current option's value among `choices`. */
static unsigned choose(const char *option, const char *const *choices, const char *in_words) {
    for (unsigned i = 0; choices[i]; i++)
        if (!strcasecmp(optarg, choices[i]))
            return i;
    refuse("%s is \"%s\", but must be %s", option, optarg, in_words);
}

static void read_option(struct bench *bench, int letter) {
    if (letter == 'r') {
        bench->solves = choose("--routine", WORDS("dgemm", "dtrsm"), "dgemm or dtrsm");
        bench->products = !bench->solves;
    } else if (letter == 't') {
        const unsigned bits =
            choose("--transpose", WORDS("NN", "NT", "TN", "TT"), "NN, NT, TN or TT");
        bench->form.transpose_a = bits & 2U;
        bench->form.transpose_b = bits & 1U;
    } else if (letter == 'm') {
        bench->form.ordinary_memory =
            choose("--memory", WORDS("shared", "ordinary"), "shared or ordinary");
    } else if (letter == 'p') {
        bench->processes = cli_count("--processes", CONCURRENT_PROCESSES_MAX);
    } else if (letter == 'n') {
        bench->rounds = cli_count("--repeat", ROUNDS_MAX);
    } else {
        bench->json = true;
    }
}

static int compare_seconds(const void *left, const void *right) {
    const double a = *(const double *)left;
    const double b = *(const double *)right;
    return (a > b) - (a < b);
}

static void print_result(const struct bench *bench, struct shape shape, double *seconds) {
    qsort(seconds, bench->rounds, sizeof *seconds, compare_seconds);
    const double median = (seconds[(bench->rounds - 1) / 2] + seconds[bench->rounds / 2]) / 2;
    const double flops = shape_flops(shape) * bench->processes;
    if (bench->json)
        printf("{\"routine\":\"%s\",\"m\":%zu,\"n\":%zu,\"k\":%zu,\"processes\":%u,\"rounds\":%u,"
               "\"seconds\":%.6g,\"flop_rate\":%.6g,\"best_flop_rate\":%.6g}\n",
               shape_routine(shape), shape.m, shape.n, shape.k, bench->processes, bench->rounds,
               median, flops / median, flops / seconds[0]);
    else
        printf("%-7s %7zu %7zu %7zu %9u %9s %13s %13s  passed\n", shape_routine(shape), shape.m,
               shape.n, shape.k, bench->processes, text_duration(median).text,
               text_amount(flops / median, "FLOP/s").text,
               text_amount(flops / seconds[0], "FLOP/s").text);
}

static int measure(const struct bench *bench) {
    if (!bench->json)
        printf("%-7s %7s %7s %7s %9s %9s %13s %13s  %s\n", "ROUTINE", "M", "N", "K", "PROCESSES",
               "TIME", "MEDIAN", "BEST", "CHECK");
    static double seconds[ROUNDS_MAX];
    for (size_t i = 0; i < bench->count; i++) {
        if (!concurrent_run(bench->shapes[i], bench->processes, bench->rounds, seconds))
            return EXIT_FAILURE;
        print_result(bench, bench->shapes[i], seconds);
    }
    return EXIT_SUCCESS;
}

int bench_main(int argc, char **argv) {
    static const struct option options[] = {{"routine", required_argument, NULL, 'r'},
                                            {"processes", required_argument, NULL, 'p'},
                                            {"repeat", required_argument, NULL, 'n'},
                                            {"transpose", required_argument, NULL, 't'},
                                            {"memory", required_argument, NULL, 'm'},
                                            {"json", no_argument, NULL, 'j'},
                                            CLI_COMMON_OPTIONS};
    const struct cli cli = {.argc = argc, .argv = argv, .usage = USAGE, .options = options};
    struct bench bench = {.products = true, .solves = true, .processes = 1, .rounds = 5};
    for (int letter = 0; (letter = cli_option(&cli));)
        read_option(&bench, letter);
    for (int i = optind; i < argc; i++)
        read_shape(&bench, argv[i]);
    json_t *status = query(WORDS("status"));
    if (!status)
        return EXIT_FAILURE;
    if (!bench.count) {
        const size_t size = default_size(status, bench.processes);
        add_sizes(&bench, size, size, size);
    }
    json_decref(status);
    return measure(&bench);
}
