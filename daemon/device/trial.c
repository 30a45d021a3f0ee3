/* All data are integers, or integers times a power of two, small enough for every sum to be exact
 * and too large for single precision. So a result is either equal to the host's or wrong. */
#include "daemon/device/trial.h"

#include "daemon/device/launch.h"
#include "daemon/sched/model/cost.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    OPERANDS = 3,
    VALUE_BITS = 19,  /* a product of two needs more bits than single precision has */
    DEPTH_MAX = 2048, /* a sum of that many such products is still exact */
    FIRST_EDGE = 64,  /* quick even on an emulated device */
};

/* A timed product is doubled until it lasts this long, so that the launch is a small part of it.
 * Tuning compares rates that lie closer together than the first estimate needs to. */
static const double estimate_seconds_min = 1e-3, tuning_seconds_min = 5e-3;
/* Some drivers report no time at all for a small kernel. */
static const double kernel_seconds_min = 1e-6;

/* Three matrices on the host and on the device. After an error, nothing more is done. */
struct trial_data {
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

static cl_mem device_memory(struct trial_data *data, size_t elements) {
    return data->status != CL_SUCCESS
               ? NULL
               : clCreateBuffer(data->trial->context, CL_MEM_READ_WRITE, elements * sizeof(double),
                                NULL, &data->status);
}

static struct matrix host_matrix(struct trial_data *data, size_t rows, size_t cols) {
    double *elements = calloc(rows * cols, sizeof *elements);
    if (!elements)
        data->status = CL_OUT_OF_HOST_MEMORY;
    return (struct matrix){.data = elements, .rows = rows, .cols = cols, .ld = rows};
}

/* B is stored transposed, and lies `inset` tiles into its panel. */
static bool data_open(struct trial_data *data, const struct trial *trial, size_t rows, size_t cols,
                      size_t depth, size_t inset) {
    const struct geometry *geometry = &trial->program->geometry;
    const size_t m = size_round_up(rows, geometry->tile_rows);
    const size_t n = size_round_up(cols, geometry->tile_cols);
    const size_t k = size_round_up(depth, geometry->depth);
    const size_t b_row = inset * geometry->depth, b_col = inset * geometry->tile_cols;
    *data =
        (struct trial_data){.trial = trial, .b_row = b_row, .b_col = b_col, .status = CL_SUCCESS};
    data->a = host_matrix(data, rows, depth);
    data->b = matrix_transpose(host_matrix(data, cols, depth));
    data->c = host_matrix(data, rows, cols);
    data->buffers[0] = (struct buffer){.ld = k, .memory = device_memory(data, m * k)};
    data->buffers[1] =
        (struct buffer){.ld = b_row + k, .memory = device_memory(data, (b_row + k) * (b_col + n))};
    data->buffers[2] = (struct buffer){.ld = m, .memory = device_memory(data, m * n)};
    data->raw = device_memory(data, size_max(rows * cols, depth * size_max(rows, cols)));
    return data->status == CL_SUCCESS;
}

static bool data_close(struct trial_data *data, bool right, const char *what,
                       char error[DEVICE_TEXT_MAX]) {
    clFinish(data->trial->queue);
    for (size_t i = 0; i < OPERANDS; i++)
        if (data->buffers[i].memory)
            clReleaseMemObject(data->buffers[i].memory);
    if (data->raw)
        clReleaseMemObject(data->raw);
    free(data->a.data);
    free(data->b.data);
    free(data->c.data);
    if (data->status != CL_SUCCESS)
        (void)snprintf(error, DEVICE_TEXT_MAX, "gives OpenCL error %d in %s", data->status, what);
    else if (!right)
        (void)snprintf(error, DEVICE_TEXT_MAX, "gives wrong results in %s", what);
    return data->status == CL_SUCCESS && right;
}

/* Runs a step to its end, and returns the seconds that its first kernel took. */
static double data_run(struct trial_data *data, struct step step) {
    cl_command_queue queue = data->trial->queue;
    const size_t bytes = matrix_bytes(step.host);
    struct events events = {0};
    cl_ulong start = 0, end = 0;
    cl_int status = data->status;
    step.a = &data->buffers[0];
    step.b = step.kind == STEP_LOAD_A ? NULL : &data->buffers[1];
    step.c = &data->buffers[2];
    if (status == CL_SUCCESS && bytes && step.kind != STEP_STORE)
        status = clEnqueueWriteBuffer(queue, data->raw, CL_TRUE, 0, bytes, step.host.data, 0, NULL,
                                      NULL);
    if (status == CL_SUCCESS)
        status = launch_step(data->trial->program, queue, &step, data->raw, &events);
    if (status == CL_SUCCESS)
        status = clFinish(queue);
    if (status == CL_SUCCESS && step.kind == STEP_STORE)
        status =
            clEnqueueReadBuffer(queue, data->raw, CL_TRUE, 0, bytes, step.host.data, 0, NULL, NULL);
    if (status == CL_SUCCESS)
        status = clGetEventProfilingInfo(events.first, CL_PROFILING_COMMAND_START, sizeof start,
                                         &start, NULL);
    if (status == CL_SUCCESS)
        status =
            clGetEventProfilingInfo(events.first, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    events_release(&events);
    data->status = status;
    return fmax(1e-9 * (double)(int64_t)(end - start), kernel_seconds_min);
}

static void data_move(struct trial_data *data, enum step_kind kind, struct matrix host) {
    const size_t row = kind == STEP_LOAD_B ? data->b_row : 0,
                 col = kind == STEP_LOAD_B ? data->b_col : 0;
    data_run(data, (struct step){.kind = kind,
                                 .host = host,
                                 .row = row,
                                 .col = col,
                                 .rows = row + host.rows,
                                 .cols = col + host.cols,
                                 .factor = 1});
}

static double data_multiply(struct trial_data *data, double factor, bool add) {
    return data_run(data, (struct step){.kind = STEP_MULTIPLY,
                                        .rows = data->c.rows,
                                        .cols = data->c.cols,
                                        .depth = data->a.cols,
                                        .b_row = data->b_row,
                                        .b_col = data->b_col,
                                        .factor = factor,
                                        .add = add});
}

static void load_operands(struct trial_data *data, double unit) {
    for (size_t k = 0; k < data->a.cols; k++) {
        for (size_t i = 0; i < data->a.rows; i++)
            *element(data->a, i, k) = (double)value(0, i, k) * unit;
        for (size_t j = 0; j < data->b.cols; j++)
            *element(data->b, k, j) = (double)value(1, k, j) * unit;
    }
    data_move(data, STEP_LOAD_A, data->a);
    data_move(data, STEP_LOAD_B, data->b);
}

/* Whether u' C v = (u' A)(B v) modulo 2^64, for odd u and v: any one wrong element changes it. */
static bool is_product(struct trial_data *data, double unit) {
    uint64_t expected = 0, found = 0;
    data_move(data, STEP_STORE, data->c);
    for (size_t k = 0; k < data->a.cols; k++) {
        uint64_t left = 0, right = 0;
        for (size_t i = 0; i < data->a.rows; i++)
            left += (mix(i) | 1) * (uint64_t)value(0, i, k);
        for (size_t j = 0; j < data->b.cols; j++)
            right += (mix(~j) | 1) * (uint64_t)value(1, k, j);
        expected += left * right;
    }
    for (size_t j = 0; j < data->c.cols; j++) {
        for (size_t i = 0; i < data->c.rows; i++) {
            const double whole = *element(data->c, i, j) / unit / unit;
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
    struct trial_data data;
    bool right = data_open(&data, trial, geometry->tile_rows + 3, geometry->tile_cols + 1,
                           geometry->depth + 1, 1);
    if (right) {
        /* With P the product: 2 P, times 2, less P, less the 2 P that were stored first. */
        load_operands(&data, unit);
        data_multiply(&data, 2, false);
        data_move(&data, STEP_STORE, data.c);
        data_run(&data,
                 (struct step){
                     .kind = STEP_SCALE, .rows = data.c.rows, .cols = data.c.cols, .factor = 2});
        data_multiply(&data, -1, true);
        data_run(&data,
                 (struct step){.kind = STEP_LOAD_C, .host = data.c, .factor = -1, .add = true});
        right = is_product(&data, unit);
    }
    return data_close(&data, right, "a product", error);
}

/* The last three rows lie below the triangle, and so get only its update. */
static bool check_solve(const struct trial *trial, char error[DEVICE_TEXT_MAX]) {
    const struct geometry *geometry = &trial->program->geometry;
    const size_t depth = geometry->solve_rows + size_max(geometry->tile_rows, geometry->depth);
    const size_t rows = depth + 3, cols = 3;
    double below[3][3] = {{0}};
    struct trial_data data;
    bool right = data_open(&data, trial, rows, cols, depth, 0);
    for (size_t k = 0; right && k < depth; k++) {
        for (size_t i = 0; i < rows; i++) {
            const double entry = i < k ? NAN : (double)(value(0, i, k) | 1);
            *element(data.a, i, k) = entry;
            for (size_t j = 0; i >= k && j < cols; j++)
                *(i < depth ? element(data.b, i, j) : &below[i - depth][j]) -=
                    entry * (double)value(1, k, j);
        }
    }
    data_move(&data, STEP_LOAD_A, data.a);
    data_move(&data, STEP_LOAD_B, data.b);
    data_run(&data,
             (struct step){
                 .kind = STEP_SOLVE, .rows = rows, .cols = cols, .depth = depth, .factor = -1});
    data_move(&data, STEP_STORE, data.c);
    for (size_t j = 0; j < cols; j++)
        for (size_t i = 0; right && i < rows; i++)
            right = *element(data.c, i, j) ==
                    (i < depth ? (double)value(1, i, j) : below[i - depth][j]);
    return data_close(&data, right, "a solve", error);
}

bool trial_check(const struct trial *trial, char error[DEVICE_TEXT_MAX]) {
    return check_product(trial, error) && check_solve(trial, error);
}

struct timing {
    double seconds, rate; /* of one product; a rate of 0 for failure */
};

static struct timing time_product(const struct trial *trial, size_t edge, double seconds,
                                  char error[DEVICE_TEXT_MAX]) {
    const struct profile device = {.padding = program_padding(trial->program, ELEMENT_DOUBLE),
                                   .product_flops = 2,
                                   .compute_units = trial->program->compute_units};
    const size_t depth = size_min(edge / 2, DEPTH_MAX);
    struct timing timing = {0, 0};
    struct trial_data data;
    bool right = data_open(&data, trial, edge, edge, depth, 0);
    if (right) {
        load_operands(&data, 1);
        /* Only the second half counts: by then the clock rate has settled under the load. */
        double spent = 0, timed = 0, count = 0;
        while ((count == 0 || spent < seconds) && data.status == CL_SUCCESS) {
            const double took = data_multiply(&data, 1, false);
            spent += took;
            timed += spent >= seconds / 2 ? took : 0;
            count += spent >= seconds / 2;
        }
        timing.seconds = timed / count;
        timing.rate = (seconds > 0 ? 2 * (double)(edge * edge * depth)
                                   : cost_product(&device, edge, edge, depth)) /
                      timing.seconds;
        right = is_product(&data, 1);
    }
    if (!data_close(&data, right, "a large product", error))
        timing.rate = 0;
    return timing;
}

double trial_rate(const struct trial *trial, size_t edge, double seconds,
                  char error[DEVICE_TEXT_MAX]) {
    const double long_enough = seconds > 0 ? tuning_seconds_min : estimate_seconds_min;
    size_t tried = FIRST_EDGE;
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
