/* C = A B over MPI ranks: each has all of A and its own columns of B and C, and multiplies them on
 * its node's dgemmd.
 *
 *   mpicc ranks.c $(pkg-config --cflags --libs dgemmclient) -o ranks
 *   mpirun -np 4 dgemmctl run -- ./ranks */
#include <dgemmclient.h>
#include <mpi.h>
#include <stdio.h>

enum { N = 512, COLUMNS = 256 };

static void check(enum dgemmc_error error) {
    if (error == DGEMMC_OK)
        return;
    (void)fprintf(stderr, "ranks: %s\n", dgemmc_message());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

/* Memory that the GPU reads with no copy. To MPI it is memory like any other. */
static double *matrix(struct dgemmc_client *client, size_t rows, size_t cols) {
    void *memory = NULL;
    check(dgemmc_alloc(client, rows * cols * sizeof(double), 0, &memory));
    return memory;
}

int main(int argc, char **argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    struct dgemmc_client *client = NULL;
    check(dgemmc_connect(NULL, &client));
    double *a = matrix(client, N, N);
    double *b = matrix(client, N, COLUMNS);
    double *c = matrix(client, N, COLUMNS);

    /* A(i, p) = i and B(p, j) = j + rank, so C(i, j) = N i (j + rank), with no rounding. */
    for (int p = 0; p < N && rank == 0; p++)
        for (int i = 0; i < N; i++)
            a[i + p * N] = i;
    MPI_Bcast(a, N * N, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    for (int j = 0; j < COLUMNS; j++)
        for (int p = 0; p < N; p++)
            b[p + j * N] = j + rank;

    struct dgemmc_job *job = NULL;
    check(dgemmc_dgemm_submit(client, DGEMMC_COL_MAJOR, DGEMMC_NO_TRANS, DGEMMC_NO_TRANS, N,
                              COLUMNS, N, 1.0, a, N, b, N, 0.0, c, N, NULL, &job));
    /* The rank is free to communicate here. */
    check(dgemmc_job_wait(job, -1));
    dgemmc_job_free(job);

    int wrong = 0;
    for (int j = 0; j < COLUMNS; j++)
        for (int i = 0; i < N; i++)
            wrong |= c[i + j * N] != (double)N * i * (j + rank);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    if (rank == 0)
        puts(wrong ? "FAILED" : "PASSED");

    dgemmc_disconnect(client);
    MPI_Finalize();
    return wrong;
}
