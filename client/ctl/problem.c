/* Both sides of the equation are multiplied by a random vector v, which takes far less time than
 * the problem itself, and misses no element: every |v| is at least 1. */
#include "client/ctl/problem.h"

#include "client/ctl/cli.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* `rows` and `cols` are as stored. */
struct stored_matrix {
    double *data;
    size_t rows, cols;
    bool transposed;
};

/* A sum, and the same sum over absolute values, which bounds its rounding. */
struct entry {
    double value, size;
};

struct problem {
    struct shape shape;
    uint64_t seed;
    struct dgemmc_client *client;
    struct stored_matrix a, b, c;
    struct entry *v, *inner, *expected, *found; /* n, k, m and m of them */
    struct entry entries[];
};

double shape_flops(struct shape shape) {
    return (shape.solve ? 1 : 2) * (double)shape.m * (double)shape.n * (double)shape.k;
}

double shape_bytes(struct shape shape) {
    const double m = (double)shape.m;
    const double n = (double)shape.n;
    const double k = (double)shape.k;
    return sizeof(double) * (m * k + m * n + (shape.solve ? 0 : k * n));
}

const char *shape_routine(struct shape shape) {
    return shape.solve ? "dtrsm" : "dgemm";
}

/* In [-1, 1), with every bit in use: a GPU at its power limit is faster on simpler numbers. */
static double next_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (double)(int64_t)(*state >> 11U) * DBL_EPSILON - 1;
}

static void fill(struct stored_matrix x, uint64_t seed) {
    for (size_t i = 0; i < x.rows * x.cols; i++)
        x.data[i] = next_random(&seed);
}

static void make_triangle(struct stored_matrix a) {
    const double small = 1 / (double)a.rows;
    for (size_t j = 0; j < a.cols; j++) {
        double *column = a.data + j * a.rows;
        memset(column, 0, j * sizeof *column);
        column[j] += 2;
        for (size_t i = j + 1; i < a.rows; i++)
            column[i] *= small;
    }
}

/* out += op(x) in */
static void add_product(struct stored_matrix x, const struct entry *in, struct entry *out) {
    for (size_t j = 0; j < x.cols; j++)
        for (size_t i = 0; i < x.rows; i++) {
            const double element = x.data[i + j * x.rows];
            const struct entry from = in[x.transposed ? i : j];
            struct entry *to = &out[x.transposed ? j : i];
            to->value += element * from.value;
            to->size += fabs(element) * from.size;
        }
}

static bool allocate(const struct problem *problem, struct stored_matrix *x, size_t rows,
                     size_t cols, bool transposed) {
    *x = (struct stored_matrix){NULL, transposed ? cols : rows, transposed ? rows : cols,
                                transposed};
    void *memory = NULL;
    if (problem->shape.ordinary_memory) {
        if (!(memory = calloc(rows * cols, sizeof(double))))
            complain("out of memory for a matrix of %zu x %zu", rows, cols);
    } else if (dgemmc_alloc(problem->client, rows * cols * sizeof(double), 0, &memory)) {
        complain("%s", dgemmc_message());
    }
    x->data = memory;
    return memory;
}

static bool acquire(struct problem *problem) {
    const struct shape s = problem->shape;
    if (dgemmc_connect(NULL, &problem->client))
        return !complain("%s", dgemmc_message());
    return allocate(problem, &problem->a, s.m, s.k, s.transpose_a) &&
           (s.solve || allocate(problem, &problem->b, s.k, s.n, s.transpose_b)) &&
           allocate(problem, &problem->c, s.m, s.n, false);
}

static void prepare(struct problem *problem) {
    uint64_t state = ~problem->seed;
    for (size_t j = 0; j < problem->shape.n; j++) {
        const double random = next_random(&state);
        problem->v[j] = (struct entry){random + copysign(1, random), fabs(random) + 1};
    }
    fill(problem->a, 3 * problem->seed + 1);
    fill(problem->c, 3 * problem->seed);
    add_product(problem->c, problem->v, problem->expected);
    if (problem->shape.solve) {
        make_triangle(problem->a);
        return;
    }
    fill(problem->b, 3 * problem->seed + 2);
    add_product(problem->b, problem->v, problem->inner);
    add_product(problem->a, problem->inner, problem->expected);
}

struct problem *problem_create(struct shape shape, uint64_t seed) {
    const size_t entries = shape.n + shape.k + 2 * shape.m;
    struct problem *problem = calloc(1, sizeof *problem + entries * sizeof(struct entry));
    if (!problem) {
        complain("out of memory");
        return NULL;
    }
    problem->shape = shape;
    problem->seed = seed;
    problem->v = problem->entries;
    problem->inner = problem->v + shape.n;
    problem->expected = problem->inner + shape.k;
    problem->found = problem->expected + shape.m;
    if (!acquire(problem)) {
        problem_destroy(problem);
        return NULL;
    }
    prepare(problem);
    return problem;
}

static enum dgemmc_transpose transpose_of(struct stored_matrix x) {
    return x.transposed ? DGEMMC_TRANS : DGEMMC_NO_TRANS;
}

bool problem_run(struct problem *problem) {
    const struct stored_matrix a = problem->a;
    const struct stored_matrix b = problem->b;
    const int64_t m = (int64_t)problem->shape.m;
    const int64_t n = (int64_t)problem->shape.n;
    const enum dgemmc_error error =
        problem->shape.solve
            ? dgemmc_dtrsm(problem->client, DGEMMC_COL_MAJOR, DGEMMC_LEFT, DGEMMC_LOWER,
                           transpose_of(a), DGEMMC_NON_UNIT, m, n, 1, a.data, m, problem->c.data, m,
                           NULL)
            : dgemmc_dgemm(problem->client, DGEMMC_COL_MAJOR, transpose_of(a), transpose_of(b), m,
                           n, (int64_t)problem->shape.k, 1, a.data, (int64_t)a.rows, b.data,
                           (int64_t)b.rows, 1, problem->c.data, m, NULL);
    if (error)
        complain("%s failed: %s", shape_routine(problem->shape), dgemmc_message());
    return !error;
}

/* C v for a product, and op(A) X v for a solve. */
static void weigh_result(struct problem *problem) {
    memset(problem->found, 0, problem->shape.m * sizeof *problem->found);
    if (!problem->shape.solve) {
        add_product(problem->c, problem->v, problem->found);
        return;
    }
    memset(problem->inner, 0, problem->shape.k * sizeof *problem->inner);
    add_product(problem->c, problem->v, problem->inner);
    add_product(problem->a, problem->inner, problem->found);
}

bool problem_check(struct problem *problem) {
    const struct shape s = problem->shape;
    weigh_result(problem);
    for (size_t i = 0; i < s.m; i++) {
        const struct entry expected = problem->expected[i];
        const struct entry found = problem->found[i];
        const double bound =
            2 * DBL_EPSILON * (double)(s.n + s.k + 4) * (expected.size + found.size);
        if (!isfinite(bound) || !(fabs(found.value - expected.value) <= bound))
            return !complain(
                "WRONG RESULT from %s %zu x %zu x %zu: row %zu weighs %.17g, not %.17g",
                shape_routine(s), s.m, s.n, s.k, i, found.value, expected.value);
    }
    fill(problem->c, 3 * problem->seed);
    return true;
}

void problem_destroy(struct problem *problem) {
    if (!problem)
        return;
    if (problem->client)
        dgemmc_disconnect(problem->client); /* frees shared memory */
    if (problem->shape.ordinary_memory) {
        free(problem->a.data);
        free(problem->b.data);
        free(problem->c.data);
    }
    free(problem);
}
