/* C = A B over MPI ranks by SUMMA, with each rank's part of C held on the device.
 *
 *     mpicc -O2 summa.c $(pkg-config --cflags --libs dgemmclient) -o summa
 *     dgemmctl run -- mpirun -np 4 ./summa N
 *
 * The ranks form a grid, and each owns one block of A, of B and of C. At each step, a panel of A's
 * columns is broadcast along the grid's rows and a panel of B's rows along its columns, and every
 * rank adds their product to its block of C. That block stays on the device from the first step to
 * the last, and the next panels arrive while the daemon multiplies the current ones. */
#include <dgemmclient.h>
#include <mpi.h>

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N_MAX = 1 << 20, PANEL_MAX = 1024 };
enum which { MATRIX_A, MATRIX_B, PROBE };

struct range {
    int64_t first, end;
};

/* One direction of the grid. */
struct axis {
    MPI_Comm comm;
    int size, place;
    struct range mine; /* of 0 to n */
    int64_t count;
};

/* The panels of one step, and the job that reads them. */
struct panels {
    double *a, *b;
    struct dgemmc_job *job;
};

struct summa {
    struct dgemmc_client *client;
    int64_t n, panel;
    struct axis rows, cols; /* `rows` runs down a column of the grid, and divides the rows */
    double *a, *b, *c;      /* rows.count x cols.count, column-major */
    struct panels panels[2];
};

static void must(enum dgemmc_error error) {
    if (error != DGEMMC_OK) {
        fprintf(stderr, "summa: %s\n", dgemmc_message());
        puts("FAILED");
        fflush(stdout);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        exit(EXIT_FAILURE);
    }
}

static int64_t smaller(int64_t x, int64_t y) {
    return x < y ? x : y;
}

static struct range share(int64_t n, int size, int place) {
    return (struct range){n * place / size, n * (place + 1) / size};
}

static int owner(int64_t n, int size, int64_t index) {
    return (int)(((index + 1) * size - 1) / n);
}

/* Ranks with the same `line` share the axis. */
static struct axis make_axis(int64_t n, int size, int place, int line) {
    struct axis axis = {.size = size, .place = place, .mine = share(n, size, place)};
    axis.count = axis.mine.end - axis.mine.first;
    MPI_Comm_split(MPI_COMM_WORLD, line, place, &axis.comm);
    return axis;
}

static double *allocate_shared(struct dgemmc_client *client, int64_t count) {
    void *memory = NULL;
    must(dgemmc_alloc(client, (size_t)count * sizeof(double), 0, &memory));
    return memory;
}

static double *allocate(int64_t count) {
    double *memory = calloc((size_t)count, sizeof *memory);
    if (!memory)
        must(DGEMMC_NO_MEMORY);
    return memory;
}

static double element(enum which matrix, int64_t row, int64_t col) {
    uint64_t h =
        (uint64_t)((matrix * (int64_t)N_MAX + col) * N_MAX + row + 1) * 0x9E3779B97F4A7C15U;
    h = (h ^ (h >> 30)) * 0xBF58476D1CE4E5B9U;
    h = (h ^ (h >> 27)) * 0x94D049BB133111EBU;
    return (double)(int64_t)(h >> 11) * 0x1p-53 - 0.5;
}

static double *generate(const struct summa *s, enum which matrix) {
    double *block = allocate(s->rows.count * s->cols.count);
    for (int64_t j = 0; j < s->cols.count; j++)
        for (int64_t i = 0; i < s->rows.count; i++)
            block[i + j * s->rows.count] =
                element(matrix, s->rows.mine.first + i, s->cols.mine.first + j);
    return block;
}

/* Only what the daemon reads or writes has to be shared memory. */
static void set_up(struct summa *s) {
    must(dgemmc_connect(NULL, &s->client));
    s->a = generate(s, MATRIX_A);
    s->b = generate(s, MATRIX_B);
    s->c = allocate_shared(s->client, s->rows.count * s->cols.count);
    for (int i = 0; i < 2; i++) {
        s->panels[i].a = allocate_shared(s->client, s->rows.count * s->panel);
        s->panels[i].b = allocate_shared(s->client, s->panel * s->cols.count);
    }
}

/* Fills `p` with the panels that start at `first`, and returns their width. */
static int64_t broadcast(const struct summa *s, struct panels *p, int64_t first) {
    const int64_t m = s->rows.count;
    const int has_a = owner(s->n, s->cols.size, first);
    const int has_b = owner(s->n, s->rows.size, first);
    /* A panel ends where either owner's block does. */
    const int64_t end =
        smaller(share(s->n, s->cols.size, has_a).end, share(s->n, s->rows.size, has_b).end);
    const int64_t width = smaller(s->panel, end - first);

    if (s->cols.place == has_a)
        memcpy(p->a, s->a + (first - s->cols.mine.first) * m, (size_t)(m * width) * sizeof *p->a);
    if (s->rows.place == has_b)
        for (int64_t j = 0; j < s->cols.count; j++)
            memcpy(p->b + j * width, s->b + (first - s->rows.mine.first) + j * m,
                   (size_t)width * sizeof *p->b);
    MPI_Bcast(p->a, (int)(m * width), MPI_DOUBLE, has_a, s->cols.comm);
    MPI_Bcast(p->b, (int)(width * s->cols.count), MPI_DOUBLE, has_b, s->rows.comm);
    return width;
}

/* Panels belong to the daemon until their job has ended. */
static void reclaim(struct panels *p) {
    if (p->job) {
        must(dgemmc_job_wait(p->job, -1));
        dgemmc_job_free(p->job);
        p->job = NULL;
    }
}

static void multiply(struct summa *s) {
    const int64_t m = s->rows.count;
    const int64_t n = s->cols.count;
    struct dgemmc_hold *hold = NULL;
    must(dgemmc_hold(s->client, DGEMMC_COL_MAJOR, m, n, s->c, m, &hold));
    for (int64_t first = 0, step = 0; first < s->n; step++) {
        struct panels *p = &s->panels[step % 2];
        reclaim(p);
        const int64_t width = broadcast(s, p, first);
        /* Jobs that write a held matrix run in the order of their submission. */
        must(dgemmc_dgemm_submit(s->client, DGEMMC_COL_MAJOR, DGEMMC_NO_TRANS, DGEMMC_NO_TRANS, m,
                                 n, width, 1, p->a, m, p->b, width, step == 0 ? 0 : 1, s->c, m,
                                 NULL, &p->job));
        first += width;
    }
    reclaim(&s->panels[0]);
    reclaim(&s->panels[1]);
    must(dgemmc_hold_release(hold)); /* only now is C in memory */
}

/* Compares C x with A (B x) for this rank's block and a random x, making A and B again as it goes.
 * No element of A, B or x exceeds 1/2, which bounds the rounding error. A NaN fails. */
static bool block_is_right(const struct summa *s) {
    double *bx = allocate(s->n);
    double *difference = allocate(s->rows.count);
    for (int64_t j = 0; j < s->cols.count; j++) {
        const int64_t col = s->cols.mine.first + j;
        const double x = element(PROBE, col, 0);
        for (int64_t l = 0; l < s->n; l++)
            bx[l] += element(MATRIX_B, l, col) * x;
        for (int64_t i = 0; i < s->rows.count; i++)
            difference[i] += s->c[i + j * s->rows.count] * x;
    }
    const double bound = DBL_EPSILON * (double)s->n * (double)s->n * (double)s->cols.count / 2;
    bool right = true;
    for (int64_t i = 0; i < s->rows.count; i++) {
        for (int64_t l = 0; l < s->n; l++)
            difference[i] -= element(MATRIX_A, s->rows.mine.first + i, l) * bx[l];
        right = right && fabs(difference[i]) <= bound;
    }
    free(difference);
    free(bx);
    return right;
}

static bool run(int64_t n, int rank, const int grid[2]) {
    struct summa s = {.n = n, .panel = smaller(PANEL_MAX, (n + 7) / 8)};
    s.rows = make_axis(n, grid[0], rank / grid[1], rank % grid[1]);
    s.cols = make_axis(n, grid[1], rank % grid[1], rank / grid[1]);
    set_up(&s);

    MPI_Barrier(MPI_COMM_WORLD);
    const double start = MPI_Wtime();
    multiply(&s);
    MPI_Barrier(MPI_COMM_WORLD);
    const double seconds = MPI_Wtime() - start;

    int passed = block_is_right(&s);
    MPI_Allreduce(MPI_IN_PLACE, &passed, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    if (rank == 0)
        printf("N = %lld on %d x %d ranks: %.3f s, %.5g GFLOP/s\n%s\n", (long long)n, grid[0],
               grid[1], seconds, 2e-9 * (double)n * (double)n * (double)n / seconds,
               passed ? "PASSED" : "FAILED");
    dgemmc_disconnect(s.client);
    free(s.b);
    free(s.a);
    MPI_Comm_free(&s.cols.comm);
    MPI_Comm_free(&s.rows.comm);
    return passed;
}

int main(int argc, char **argv) {
    int rank = 0, ranks = 0, grid[2] = {0, 0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Dims_create(ranks, 2, grid); /* the longer side comes first */

    char *end = NULL;
    const int64_t n = argc == 2 ? strtoll(argv[1], &end, 10) : 0;
    int status = 2;
    if (end && *end == '\0' && n >= grid[0] && n <= N_MAX)
        status = run(n, rank, grid) ? EXIT_SUCCESS : EXIT_FAILURE;
    else if (rank == 0)
        fprintf(stderr, "usage: summa N, with N from %d to %d\n", grid[0], N_MAX);
    MPI_Finalize();
    return status;
}
