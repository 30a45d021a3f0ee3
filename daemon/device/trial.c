/* All data are integers, or integers times a power of two, small enough for every sum to be exact
 * and too large for single precision. So a result is either equal to the host's or wrong. */
#include "daemon/device/trial.h"

#include "daemon/sched/cost.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { VALUE_BITS = 19, OPERANDS = 3 };

/* Three matrices on the host and on the device. After an error, nothing more is done. */
struct bench {
    const struct trial *trial;
    struct matrix a, b, c;
    size_t b_row, b_col; /* where B starts in its panel */
    struct buffer buffers[OPERANDS];
    cl_mem raw;
    cl_int status;
};

static uint64_t mix(uint64_t x) {
    x = (x + 1) * 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93U;
    return x ^ x >> 29;
}

static int64_t value(uint64_t matrix, size_t i, size_t j) {
    return (int64_t)(mix(matrix << 60 | i << 30 | j) >> (63 - VALUE_BITS)) - (1 << VALUE_BITS);
}

static double *element(struct matrix m, size_t i, size_t j) {
    return matrix_at(m, i, j);
}

static cl_mem device_memory(struct bench *bench, size_t elements) {
    return bench->status != CL_SUCCESS
               ? NULL
               : clCreateBuffer(bench->trial->context, CL_MEM_READ_WRITE, elements * sizeof(double),
                                NULL, &bench->status);
}

static struct matrix host_matrix(struct bench *bench, size_t rows, size_t cols) {
    double *data = calloc(rows * cols, sizeof *data);
    if (!data)
        bench->status = CL_OUT_OF_HOST_MEMORY;
    return (struct matrix){.data = data, .rows = rows, .cols = cols, .ld = rows};
}

/* B is stored transposed, and lies `inset` tiles into its panel. */
static bool bench_open(struct bench *bench, const struct trial *trial, size_t rows, size_t cols,
                       size_t depth, size_t inset) {
    const struct geometry *geometry = &trial->program->geometry;
    const size_t m = size_round_up(rows, geometry->tile_rows);
    const size_t n = size_round_up(cols, geometry->tile_cols);
    const size_t k = size_round_up(depth, geometry->depth);
    const size_t b_row = inset * geometry->depth, b_col = inset * geometry->tile_cols;
    *bench = (struct bench){.trial = trial, .b_row = b_row, .b_col = b_col, .status = CL_SUCCESS};
    bench->a = host_matrix(bench, rows, depth);
    bench->b = matrix_transpose(host_matrix(bench, cols, depth));
    bench->c = host_matrix(bench, rows, cols);
    bench->buffers[0] = (struct buffer){.ld = k, .memory = device_memory(bench, m * k)};
    bench->buffers[1] =
        (struct buffer){.ld = b_row + k, .memory = device_memory(bench, (b_row + k) * (b_col + n))};
    bench->buffers[2] = (struct buffer){.ld = m, .memory = device_memory(bench, m * n)};
    bench->raw = device_memory(bench, size_max(rows * cols, depth * size_max(rows, cols)));
    return bench->status == CL_SUCCESS;
}

static bool bench_close(struct bench *bench, bool right, const char *what,
                        char error[DEVICE_TEXT_MAX]) {
    clFinish(bench->trial->queue);
    for (size_t i = 0; i < OPERANDS; i++)
        if (bench->buffers[i].memory)
            clReleaseMemObject(bench->buffers[i].memory);
    if (bench->raw)
        clReleaseMemObject(bench->raw);
    free(bench->a.data);
    free(bench->b.data);
    free(bench->c.data);
    if (bench->status != CL_SUCCESS)
        (void)snprintf(error, DEVICE_TEXT_MAX, "gives OpenCL error %d in %s", bench->status, what);
    else if (!right)
        (void)snprintf(error, DEVICE_TEXT_MAX, "gives wrong results in %s", what);
    return bench->status == CL_SUCCESS && right;
}

/* Runs a step to its end, and returns the seconds that its first kernel took. */
static double bench_run(struct bench *bench, struct step step) {
    cl_command_queue queue = bench->trial->queue;
    const size_t bytes = matrix_bytes(step.host);
    struct events events = {0};
    cl_ulong start = 0, end = 0;
    cl_int status = bench->status;
    step.a = &bench->buffers[0];
    step.b = &bench->buffers[1];
    step.c = &bench->buffers[2];
    if (status == CL_SUCCESS && bytes && step.kind != STEP_STORE)
        status = clEnqueueWriteBuffer(queue, bench->raw, CL_TRUE, 0, bytes, step.host.data, 0, NULL,
                                      NULL);
    if (status == CL_SUCCESS)
        status = program_launch(bench->trial->program, queue, &step, bench->raw, &events);
    if (status == CL_SUCCESS)
        status = clFinish(queue);
    if (status == CL_SUCCESS && step.kind == STEP_STORE)
        status = clEnqueueReadBuffer(queue, bench->raw, CL_TRUE, 0, bytes, step.host.data, 0, NULL,
                                     NULL);
    if (status == CL_SUCCESS)
        status = clGetEventProfilingInfo(events.first, CL_PROFILING_COMMAND_START, sizeof start,
                                         &start, NULL);
    if (status == CL_SUCCESS)
        status =
            clGetEventProfilingInfo(events.first, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    events_release(&events);
    bench->status = status;
    return fmax(1e-9 * (double)(int64_t)(end - start), 1e-6);
}

static void bench_move(struct bench *bench, enum step_kind kind, struct matrix host) {
    const size_t row = kind == STEP_LOAD_B ? bench->b_row : 0,
                 col = kind == STEP_LOAD_B ? bench->b_col : 0;
    bench_run(bench, (struct step){.kind = kind,
                                   .host = host,
                                   .row = row,
                                   .col = col,
                                   .rows = row + host.rows,
                                   .cols = col + host.cols,
                                   .factor = 1});
}

static double bench_multiply(struct bench *bench, double factor, bool add) {
    return bench_run(bench, (struct step){.kind = STEP_MULTIPLY,
                                          .rows = bench->c.rows,
                                          .cols = bench->c.cols,
                                          .depth = bench->a.cols,
                                          .b_row = bench->b_row,
                                          .b_col = bench->b_col,
                                          .factor = factor,
                                          .add = add});
}

static void load_operands(struct bench *bench, double unit) {
    for (size_t k = 0; k < bench->a.cols; k++) {
        for (size_t i = 0; i < bench->a.rows; i++)
            *element(bench->a, i, k) = (double)value(0, i, k) * unit;
        for (size_t j = 0; j < bench->b.cols; j++)
            *element(bench->b, k, j) = (double)value(1, k, j) * unit;
    }
    bench_move(bench, STEP_LOAD_A, bench->a);
    bench_move(bench, STEP_LOAD_B, bench->b);
}

/* Whether u' C v = (u' A)(B v) modulo 2^64, for odd u and v: any one wrong element changes it. */
static bool is_product(struct bench *bench, double unit) {
    uint64_t expected = 0, found = 0;
    bench_move(bench, STEP_STORE, bench->c);
    for (size_t k = 0; k < bench->a.cols; k++) {
        uint64_t left = 0, right = 0;
        for (size_t i = 0; i < bench->a.rows; i++)
            left += (mix(i) | 1) * (uint64_t)value(0, i, k);
        for (size_t j = 0; j < bench->b.cols; j++)
            right += (mix(~j) | 1) * (uint64_t)value(1, k, j);
        expected += left * right;
    }
    for (size_t j = 0; j < bench->c.cols; j++) {
        for (size_t i = 0; i < bench->c.rows; i++) {
            const double whole = *element(bench->c, i, j) / unit / unit;
            if (!(fabs(whole) < 0x1p53) || whole != (double)(int64_t)whole)
                return false;
            found += (mix(i) | 1) * (mix(~j) | 1) * (uint64_t)(int64_t)whole;
        }
    }
    return found == expected;
}

static bool check_product(const struct trial *trial, char error[DEVICE_TEXT_MAX]) {
    const struct geometry *geometry = &trial->program->geometry;
    const double unit = 0x1p-537; /* its square is the smallest subnormal */
    struct bench bench;
    bool right = bench_open(&bench, trial, geometry->tile_rows + 3, geometry->tile_cols + 1,
                            geometry->depth + 1, 1);
    if (right) {
        /* With P the product: 2 P, times 2, less P, less the 2 P that were stored first. */
        load_operands(&bench, unit);
        bench_multiply(&bench, 2, false);
        bench_move(&bench, STEP_STORE, bench.c);
        bench_run(&bench,
                  (struct step){
                      .kind = STEP_SCALE, .rows = bench.c.rows, .cols = bench.c.cols, .factor = 2});
        bench_multiply(&bench, -1, true);
        bench_run(&bench,
                  (struct step){.kind = STEP_LOAD_C, .host = bench.c, .factor = -1, .add = true});
        right = is_product(&bench, unit);
    }
    return bench_close(&bench, right, "a product", error);
}

/* The last three rows lie below the triangle, and so get only its update. */
static bool check_solve(const struct trial *trial, char error[DEVICE_TEXT_MAX]) {
    const struct geometry *geometry = &trial->program->geometry;
    const size_t depth = geometry->solve_rows + size_max(geometry->tile_rows, geometry->depth);
    const size_t rows = depth + 3, cols = 3;
    double below[3][3] = {{0}};
    struct bench bench;
    bool right = bench_open(&bench, trial, rows, cols, depth, 0);
    for (size_t k = 0; right && k < depth; k++) {
        for (size_t i = 0; i < rows; i++) {
            const double entry = i < k ? NAN : (double)(value(0, i, k) | 1);
            *element(bench.a, i, k) = entry;
            for (size_t j = 0; i >= k && j < cols; j++)
                *(i < depth ? element(bench.b, i, j) : &below[i - depth][j]) -=
                    entry * (double)value(1, k, j);
        }
    }
    bench_move(&bench, STEP_LOAD_A, bench.a);
    bench_move(&bench, STEP_LOAD_B, bench.b);
    bench_run(&bench,
              (struct step){
                  .kind = STEP_SOLVE, .rows = rows, .cols = cols, .depth = depth, .factor = -1});
    bench_move(&bench, STEP_STORE, bench.c);
    for (size_t j = 0; j < cols; j++)
        for (size_t i = 0; right && i < rows; i++)
            right = *element(bench.c, i, j) ==
                    (i < depth ? (double)value(1, i, j) : below[i - depth][j]);
    return bench_close(&bench, right, "a solve", error);
}

bool trial_check(const struct trial *trial, char error[DEVICE_TEXT_MAX]) {
    return check_product(trial, error) && check_solve(trial, error);
}

struct timing {
    double seconds, rate; /* of one product; a rate of 0 for failure */
};

static struct timing time_product(const struct trial *trial, size_t edge, double seconds,
                                  char error[DEVICE_TEXT_MAX]) {
    const struct geometry *geometry = &trial->program->geometry;
    const struct worker_spec device = {
        .padding = {geometry->tile_rows, geometry->tile_cols, geometry->depth},
        .compute_units = trial->program->compute_units};
    const size_t depth = size_min(edge / 2, 2048);
    struct timing timing = {0, 0};
    struct bench bench;
    bool right = bench_open(&bench, trial, edge, edge, depth, 0);
    if (right) {
        load_operands(&bench, 1);
        /* Only the second half counts: by then the clock rate has settled under the load. */
        double spent = 0, timed = 0, count = 0;
        while ((count == 0 || spent < seconds) && bench.status == CL_SUCCESS) {
            const double took = bench_multiply(&bench, 1, false);
            spent += took;
            timed += spent >= seconds / 2 ? took : 0;
            count += spent >= seconds / 2;
        }
        timing.seconds = timed / count;
        timing.rate = (seconds > 0 ? 2 * (double)(edge * edge * depth)
                                   : cost_product(&device, edge, edge, depth)) /
                      timing.seconds;
        right = is_product(&bench, 1);
    }
    if (!bench_close(&bench, right, "a large product", error))
        timing.rate = 0;
    return timing;
}

double trial_rate(const struct trial *trial, size_t edge, double seconds,
                  char error[DEVICE_TEXT_MAX]) {
    const double long_enough = seconds > 0 ? 5e-3 : 1e-3;
    size_t tried = 64;
    struct timing timing = time_product(trial, tried, 0, error);
    /* The four buffers of the next size take three squares of twice the edge. */
    while (timing.rate > 0 && timing.seconds < long_enough && 2 * tried <= edge &&
           12 * tried * tried * sizeof(double) <= trial->memory) {
        tried *= 2;
        timing = time_product(trial, tried, 0, error);
    }
    return timing.rate > 0 && seconds > 0 ? time_product(trial, tried, seconds, error).rate
                                          : timing.rate;
}
