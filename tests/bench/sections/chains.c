/* Chains of calls: updates of one matrix, and the LU example. */
#include "tests/bench/blas.h"
#include "tests/bench/cuda.h"
#include "tests/bench/floor.h"
#include "tests/bench/peers.h"
#include "tests/bench/sections.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LU_SECONDS_MAX = 120 };

double time_held(struct bench *bench, struct shape whole, size_t depth) {
    struct call call;
    if (!bench_call(bench, &STANDARD, whole, &call))
        return NAN;
    struct product product = {.client = bench->service.client};
    struct effort effort = bench_effort(bench, 3, 0);
    effort.depth = depth;
    service_watch(&bench->service);
    double seconds = measure(product_accumulating(&product), &call, effort);
    service_unwatch();
    if (isfinite(seconds))
        bench_profile(bench, "held updates", seconds);
    return seconds;
}

void section_held(struct bench *bench) {
    const struct shape whole = bench_shape(bench, shape_cube(32768));
    const struct shape update = shape_product(whole.m, whole.n, bench_size(bench, 1024));
    report_rates(shape_flops(update), (struct row){.name = shape_name(update).text,
                                                   .value = bench_time(bench, &STANDARD, update),
                                                   .peer = "two-way link",
                                                   .peer_value = floor_two_way(bench, update),
                                                   .target = bench_at_least(bench, 0.9)});

    struct name name = name_format("%zu x %s", whole.k / update.k, shape_name(update).text);
    struct row row = {.name = name.text, .value = time_held(bench, whole, update.k)};
    if (bench_has(bench, PEER_CUBLASXT)) {
        size_t block = peer_tune_cublasxt(bench, update);
        struct effort once = {.runs = 1, .depth = update.k}; /* itself many long calls */
        row.settings = name_format("block %zu", block);
        row.peer = "cuBLASXt";
        row.peer_value = block ? peer_time_cuda(bench, cublasxt(block), whole, once) : NAN;
        row.target = bench_at_least(bench, 4);
    }
    report_rates(shape_flops(whole), row);
}

static double flops_of_lu(size_t order) {
    return shape_flops(shape_cube(order)) / 3;
}

/* The example's own rate in flops per second. It exits with 0 only if its residual passes. */
static double rate_of_lu(size_t order, const char *option) {
    struct name size = name_format("%zu", order);
    const char *words[] = {path_from("DGEMMD_TEST_LU", BUILT_LU), size.text, option, NULL};
    struct child lu;
    double rate = NAN;
    char line[CHILD_LINE_MAX];
    child_start(&lu, "the LU example", words, LU_SECONDS_MAX);
    while (fgets(line, sizeof line, lu.output)) {
        line[strcspn(line, "\n")] = '\0';
        report_note("%s", line);
        const char *unit = strstr(line, " GFLOP/s");
        const char *space = unit ? memrchr(line, ' ', (size_t)(unit - line)) : NULL;
        if (space)
            rate = 1e9 * strtod(space, NULL);
    }
    return child_finish(&lu) ? rate : NAN;
}

void section_lu(struct bench *bench) {
    if (!bench_use(bench, &STANDARD))
        return;
    const size_t order = bench_size(bench, 49152);
    const struct name name = name_format("%zu", order);
    struct row row = {.name = name.text, .unit = "TFLOP/s"};
    row.value = 1e-12 * rate_of_lu(order, NULL);
    if (row.value > 0)
        bench_profile(bench, "lu", 1e-12 * flops_of_lu(order) / row.value);
    row.peer = "blocking calls";
    row.peer_value = 1e-12 * rate_of_lu(order, "--blocking");
    row.target = bench_at_least(bench, 1.3);
    report_row(row);
    if (!bench_has(bench, PEER_OPENBLAS))
        return;
    const size_t smaller = bench_size(bench, 16384);
    row.settings = name_format("N = %zu", smaller);
    row.peer = "OpenBLAS dgesv";
    row.peer_value = 1e-12 * flops_of_lu(smaller) / blas_time_dgesv(smaller);
    row.target = bench_at_least(bench, 8);
    report_row(row);
}
