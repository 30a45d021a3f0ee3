/* Solves a random system A x = b by blocked LU with partial pivoting and lookahead, and applies
 * HPL's residual check.
 *
 *     cc -O2 -fopenmp lu.c $(pkg-config --cflags --libs dgemmclient) -o lu
 *     dgemmctl run -- ./lu N [--blocking] [--panel WIDTH]
 *
 * Each step factorises a panel of columns, and then applies it to the columns on its right:
 *
 *     | L11\U11  A12 |     swap rows of A12 and A22        here
 *     | L21      A22 |     U12 = inverse(L11) A12          in the daemon
 *                          A22 -= L21 U12                  in the daemon
 *
 * With --blocking these happen one after another, and the device idles while the host works.
 * Otherwise all three move across the matrix together, linked by gates and progress, and the host
 * factorises the next panel as soon as its columns are updated.
 *
 * As in HPL, b is one more column of the matrix. It is swapped and updated along with the rest, so
 * L is not needed again after its step, and later swaps never have to be applied to it. */
#include <dgemmclient.h>

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef _OPENMP
#include <omp.h>
#endif

enum {
    N_MAX = 1 << 24,
    PANEL_MAX = 2048,   /* wider panels move A22 less often, but take the host longer */
    STRIP = 256,        /* rows that a thread takes at once */
    THREAD_WORK = 4096, /* fewer elements than this are not worth sharing out */
};

#if defined(__x86_64__) && defined(__GLIBC__)
#define WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define WIDEST_VECTORS
#endif

/* A column-major view. */
struct matrix {
    double *data;
    int64_t rows, cols, ld;
};

struct range {
    int64_t first, end;
};

struct solver {
    struct dgemmc_client *client;
    struct matrix a; /* n x (n + 1) */
    int64_t *pivots; /* row j was swapped with row pivots[j] */
    int64_t panel;   /* columns per step */
    int64_t leaf;    /* narrower parts of a panel are quicker to do here than to send */
    bool blocking;
};

/* The blocks that apply factorised columns to some of those on their right. */
struct step {
    struct matrix l11, l21, a12, a22;
};

static void must(enum dgemmc_error error) {
    if (error != DGEMMC_OK) {
        fprintf(stderr, "lu: %s\n", dgemmc_message());
        puts("FAILED");
        exit(EXIT_FAILURE);
    }
}

static int64_t smaller(int64_t x, int64_t y) {
    return x < y ? x : y;
}

static double *at(struct matrix m, int64_t row, int64_t col) {
    return m.data + row + col * m.ld;
}

static struct matrix block(struct matrix m, struct range rows, struct range cols) {
    return (struct matrix){at(m, rows.first, cols.first), rows.end - rows.first,
                           cols.end - cols.first, m.ld};
}

static struct step step_of(struct matrix a, struct range factorised, int64_t end) {
    struct range below = {factorised.end, a.rows};
    struct range right = {factorised.end, end};
    return (struct step){block(a, factorised, factorised), block(a, below, factorised),
                         block(a, factorised, right), block(a, below, right)};
}

/* The host's share of the work. */

/* C -= A B. Four columns of A at a time stay in the nearest cache while C streams past. */
WIDEST_VECTORS
static void subtract_in_strip(struct matrix c, struct matrix a, struct matrix b) {
    for (int64_t l = 0; l < a.cols;) {
        const double *x = at(a, 0, l);
        const bool four = l + 4 <= a.cols;
        for (int64_t j = 0; j < c.cols; j++) {
            const double *y = at(b, l, j);
            double *z = at(c, 0, j);
            if (four) {
                const double y0 = y[0], y1 = y[1], y2 = y[2], y3 = y[3];
#pragma omp simd
                for (int64_t i = 0; i < c.rows; i++)
                    z[i] -= (x[i] * y0 + x[i + a.ld] * y1) +
                            (x[i + 2 * a.ld] * y2 + x[i + 3 * a.ld] * y3);
            } else {
                const double y0 = y[0];
#pragma omp simd
                for (int64_t i = 0; i < c.rows; i++)
                    z[i] -= x[i] * y0;
            }
        }
        l += four ? 4 : 1;
    }
}

static void subtract_here(struct matrix c, struct matrix a, struct matrix b) {
#pragma omp parallel for schedule(static) if (c.rows * a.cols > THREAD_WORK)
    for (int64_t top = 0; top < c.rows; top += STRIP) {
        struct range rows = {top, smaller(top + STRIP, c.rows)};
        subtract_in_strip(block(c, rows, (struct range){0, c.cols}),
                          block(a, rows, (struct range){0, a.cols}), b);
    }
}

/* B = inverse(L) B, for a lower triangle with a unit diagonal. */
static void solve_here(struct matrix l, struct matrix b) {
#pragma omp parallel for schedule(static) if (l.rows * l.rows * b.cols > THREAD_WORK)
    for (int64_t j = 0; j < b.cols; j++) {
        double *x = at(b, 0, j);
        for (int64_t p = 0; p < l.rows; p++) {
            const double known = x[p];
#pragma omp simd
            for (int64_t i = p + 1; i < l.rows; i++)
                x[i] -= *at(l, i, p) * known;
        }
    }
}

/* A column takes all its swaps at once, as a row's elements lie far apart. */
static void swap_rows(const struct solver *s, struct range rows, struct range cols) {
#pragma omp parallel for schedule(guided) if (cols.end - cols.first > 16)
    for (int64_t j = cols.first; j < cols.end; j++) {
        double *column = at(s->a, 0, j);
        for (int64_t i = rows.first; i < rows.end; i++) {
            double kept = column[i];
            column[i] = column[s->pivots[i]];
            column[s->pivots[i]] = kept;
        }
    }
}

struct pivot {
    double size;
    int64_t row;
};

/* clang-format off */
#pragma omp declare reduction(largest : struct pivot : \
    omp_out = omp_in.size > omp_out.size ? omp_in : omp_out) initializer(omp_priv = omp_orig)
/* clang-format on */

static void factorise_column(const struct solver *s, int64_t j) {
    const int64_t n = s->a.rows;
    double *column = at(s->a, 0, j);
    struct pivot best = {0, j};
#pragma omp parallel for schedule(static) reduction(largest : best) if (n - j > THREAD_WORK)
    for (int64_t i = j; i < n; i++)
        if (fabs(column[i]) > best.size)
            best = (struct pivot){fabs(column[i]), i};
    s->pivots[j] = best.row;
    const double pivot = column[best.row];
    column[best.row] = column[j];
    column[j] = pivot;
    const double inverse = 1 / pivot;
#pragma omp parallel for simd schedule(static) if (parallel : n - j > THREAD_WORK)
    for (int64_t i = j + 1; i < n; i++)
        column[i] *= inverse;
}

/* The daemon's share. */

static struct dgemmc_job *submit_solve(const struct solver *s, struct step t,
                                       struct dgemmc_options options) {
    struct dgemmc_job *job = NULL;
    options.size = sizeof options;
    must(dgemmc_dtrsm_submit(s->client, DGEMMC_COL_MAJOR, DGEMMC_LEFT, DGEMMC_LOWER,
                             DGEMMC_NO_TRANS, DGEMMC_UNIT, t.a12.rows, t.a12.cols, 1, t.l11.data,
                             t.l11.ld, t.a12.data, t.a12.ld, &options, &job));
    return job;
}

static struct dgemmc_job *submit_update(const struct solver *s, struct step t,
                                        struct dgemmc_options options) {
    struct dgemmc_job *job = NULL;
    options.size = sizeof options;
    must(dgemmc_dgemm_submit(s->client, DGEMMC_COL_MAJOR, DGEMMC_NO_TRANS, DGEMMC_NO_TRANS,
                             t.a22.rows, t.a22.cols, t.l21.cols, -1, t.l21.data, t.l21.ld,
                             t.a12.data, t.a12.ld, 1, t.a22.data, t.a22.ld, &options, &job));
    return job;
}

static void finish(struct dgemmc_job *job) {
    if (job) {
        must(dgemmc_job_wait(job, -1));
        dgemmc_job_free(job);
    }
}

/* Halving the panel turns nearly all of its work into products. The next step waits for these, so
 * they take the side lane, past the update that is still running. */
static void factorise_panel(const struct solver *s, struct range cols) {
    if (cols.end - cols.first == 1) {
        factorise_column(s, cols.first);
        return;
    }
    const struct range left = {cols.first, (cols.first + cols.end) / 2};
    const struct range right = {left.end, cols.end};
    const struct step t = step_of(s->a, left, right.end);
    const struct dgemmc_options urgent = {.flags = s->blocking ? 0 : DGEMMC_SIDE_LANE};

    factorise_panel(s, left);
    swap_rows(s, left, right);
    if (t.l11.cols > s->leaf)
        finish(submit_solve(s, t, urgent));
    else
        solve_here(t.l11, t.a12);
    if (t.l21.cols >= s->leaf)
        finish(submit_update(s, t, urgent));
    else
        subtract_here(t.a22, t.l21, t.a12);
    factorise_panel(s, right);
    swap_rows(s, right, left);
}

static void apply_blocking(const struct solver *s, struct range panel) {
    const struct step t = step_of(s->a, panel, s->a.cols);
    swap_rows(s, panel, (struct range){panel.end, s->a.cols});
    finish(submit_solve(s, t, (struct dgemmc_options){0}));
    finish(submit_update(s, t, (struct dgemmc_options){0}));
}

/* Starts a panel's update while `previous`, the update of the step before, may still be running.
 * Each band of columns passes from that job to the swaps, then to the solve, then to the update.
 * The jobs count columns from their own first, and `previous` starts one panel further left. */
static struct dgemmc_job *apply_gated(const struct solver *s, struct range panel,
                                      struct dgemmc_job *previous) {
    const struct step t = step_of(s->a, panel, s->a.cols);
    const int64_t columns = t.a22.cols;
    struct dgemmc_job *solve = submit_solve(
        s, t, (struct dgemmc_options){.flags = DGEMMC_GATED | DGEMMC_PROGRESS | DGEMMC_SIDE_LANE});
    struct dgemmc_job *update =
        submit_update(s, t,
                      (struct dgemmc_options){.flags = DGEMMC_GATED | DGEMMC_MAIN_LANE,
                                              .lookahead = smaller(s->panel, t.a22.rows)});
    for (int64_t first = 0; first < columns; first += s->panel) {
        const int64_t end = smaller(first + s->panel, columns);
        if (previous)
            must(dgemmc_job_wait_columns(previous, s->panel + end, -1));
        swap_rows(s, panel, (struct range){panel.end + first, panel.end + end});
        must(dgemmc_job_ready(solve, end));
        /* Pass on whatever has been solved meanwhile, without waiting for more. */
        struct dgemmc_outcome solved = {.size = sizeof solved};
        dgemmc_job_outcome(solve, &solved);
        must(dgemmc_job_ready(update, solved.done));
    }
    finish(solve);
    must(dgemmc_job_ready(update, columns));
    return update;
}

/* Leaves U in the upper triangle, and inverse(L) P b in the last column. */
static void factorise(const struct solver *s) {
    const int64_t n = s->a.rows;
    struct dgemmc_job *update = NULL;
    for (int64_t first = 0; first < n; first += s->panel) {
        const struct range panel = {first, smaller(first + s->panel, n)};
        struct dgemmc_job *previous = update;
        if (previous)
            must(dgemmc_job_wait_columns(previous, panel.end - first, -1));
        factorise_panel(s, panel);
        const bool overlap = !s->blocking && panel.end < n;
        update = overlap ? apply_gated(s, panel, previous) : NULL;
        finish(previous);
        if (!overlap)
            apply_blocking(s, panel);
    }
}

/* Turns the last column into x. This reads U once, which is no work for a device. */
static void substitute_back(struct matrix a) {
    const struct range last = {a.rows, a.cols};
    double *x = at(a, 0, last.first);
    for (int64_t end = a.rows; end > 0; end -= STRIP) {
        const struct range part = {end - smaller(end, STRIP), end};
        const struct range above = {0, part.first};
        for (int64_t j = part.end - 1; j >= part.first; j--) {
            x[j] /= *at(a, j, j);
            for (int64_t i = part.first; i < j; i++)
                x[i] -= *at(a, i, j) * x[j];
        }
        subtract_here(block(a, above, last), block(a, above, part), block(a, part, last));
    }
}

/* The test problem. Any element can be made again, so the check needs no copy of the matrix. */

static double element(int64_t row, int64_t col) {
    uint64_t h = ((uint64_t)col * N_MAX + (uint64_t)row + 1) * 0x9E3779B97F4A7C15U;
    h = (h ^ (h >> 30)) * 0xBF58476D1CE4E5B9U;
    h = (h ^ (h >> 27)) * 0x94D049BB133111EBU;
    return (double)(int64_t)(h >> 11) * 0x1p-53 - 0.5;
}

static void generate(struct matrix a) {
#pragma omp parallel for
    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < a.rows; i++)
            *at(a, i, j) = element(i, j);
}

/* max(norm, |x|), in which a NaN counts as infinite. */
static double widen(double norm, double x) {
    double size = isnan(x) ? HUGE_VAL : fabs(x);
    return size > norm ? size : norm;
}

/* |A x - b| / (eps (|A| |x| + |b|) n) in the infinity norm. HPL accepts less than 16. */
static double scaled_residual(const double *x, int64_t n) {
    double residual = 0, norm_a = 0, norm_x = 0, norm_b = 0;
#pragma omp parallel for reduction(max : residual, norm_a, norm_x, norm_b)
    for (int64_t i = 0; i < n; i++) {
        double product = 0, row_sum = 0;
        for (int64_t j = 0; j < n; j++) {
            product += element(i, j) * x[j];
            row_sum += fabs(element(i, j));
        }
        residual = widen(residual, product - element(i, n));
        norm_a = widen(norm_a, row_sum);
        norm_x = widen(norm_x, x[i]);
        norm_b = widen(norm_b, element(i, n));
    }
    return residual / (DBL_EPSILON / 2 * (norm_a * norm_x + norm_b) * (double)n);
}

static _Noreturn void usage(void) {
    fprintf(stderr, "usage: lu N [--blocking] [--panel WIDTH], with sizes from 1 to %d\n", N_MAX);
    exit(2);
}

static int64_t parse_size(const char *text) {
    char *end = NULL;
    int64_t size = strtoll(text, &end, 10);
    if (*end != '\0' || size < 1 || size > N_MAX)
        usage();
    return size;
}

static struct solver parse_arguments(int argc, char **argv) {
    struct solver s = {0};
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--blocking") == 0)
            s.blocking = true;
        else if (strcmp(argv[i], "--panel") == 0 && i + 1 < argc)
            s.panel = parse_size(argv[++i]);
        else if (s.a.rows == 0)
            s.a.rows = parse_size(argv[i]);
        else
            usage();
    }
    if (s.a.rows == 0)
        usage();
    if (s.panel == 0)
        s.panel = smaller(PANEL_MAX, (s.a.rows / 512 + 1) * 64);
    s.leaf = smaller(s.panel / 8 + 1, PANEL_MAX / 8);
    s.a.cols = s.a.rows + 1;
    /* An odd number of cache lines per column keeps neighbouring columns out of one cache set. */
    s.a.ld = ((s.a.rows + 7) / 8 | 1) * 8;
    return s;
}

static double seconds_now(void) {
    struct timespec t;
    timespec_get(&t, TIME_UTC);
    return (double)t.tv_sec + 1e-9 * (double)t.tv_nsec;
}

int main(int argc, char **argv) {
    struct solver s = parse_arguments(argc, argv);
    const int64_t n = s.a.rows;
#ifdef _OPENMP
    /* The threads meet at every column, so one that shares its core with the daemon stalls all. */
    if (!getenv("OMP_NUM_THREADS"))
        omp_set_num_threads(omp_get_num_procs() - (omp_get_num_procs() + 6) / 8);
#endif
    void *matrix = NULL;
    must(dgemmc_connect(NULL, &s.client));
    must(dgemmc_alloc(s.client, (size_t)(s.a.ld * s.a.cols) * sizeof(double),
                      DGEMMC_ALLOC_HUGE | DGEMMC_ALLOC_INTERLEAVE, &matrix));
    s.a.data = matrix;
    s.pivots = malloc((size_t)n * sizeof *s.pivots);
    if (!s.pivots)
        must(DGEMMC_NO_MEMORY);
    generate(s.a);

    const double start = seconds_now();
    factorise(&s);
    substitute_back(s.a);
    const double seconds = seconds_now() - start;

    const double flops = (2.0 / 3 * (double)n + 1.5) * (double)n * (double)n;
    const double residual = scaled_residual(at(s.a, 0, n), n);
    const bool passed = residual < 16;
    printf("N = %lld, panels of %lld, %s: %.3f s, %.5g GFLOP/s\n", (long long)n, (long long)s.panel,
           s.blocking ? "blocking" : "overlapped", seconds, 1e-9 * flops / seconds);
    printf("scaled residual %.3g: %s\n", residual, passed ? "PASSED" : "FAILED");
    free(s.pivots);
    dgemmc_disconnect(s.client);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
