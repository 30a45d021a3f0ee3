/* A program that knows libdgemmclient as it was first released: its own copy of the structs,
 * numbers and prototypes. It is frozen: if it fails, the library has broken its promise.
 * Usage: first-library SOCKET */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct outcome {
    size_t size;
    int64_t done, touched;
    int verdict;
};

struct options {
    size_t size;
    unsigned flags, max_devices;
    int64_t lookahead;
    void *const *after;
    size_t after_count;
    double worthwhile, patience;
    struct outcome *outcome;
};

const char *dgemmc_message(void);
int dgemmc_connect(const char *socket, void **client);
void dgemmc_disconnect(void *client);
int dgemmc_alloc(void *client, size_t bytes, unsigned flags, void **memory);
int dgemmc_dgemm(void *client, int layout, int transa, int transb, int64_t m, int64_t n, int64_t k,
                 double alpha, const double *a, int64_t lda, const double *b, int64_t ldb,
                 double beta, double *c, int64_t ldc, const struct options *options);
int dgemmc_dtrsm_submit(void *client, int layout, int side, int uplo, int transa, int diag,
                        int64_t m, int64_t n, double alpha, const double *a, int64_t lda, double *b,
                        int64_t ldb, const struct options *options, void **job);
int dgemmc_job_ready(void *job, int64_t columns);
int dgemmc_job_wait(void *job, double timeout);
int dgemmc_job_wait_columns(void *job, int64_t columns, double timeout);
void dgemmc_job_free(void *job);

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0 : (fprintf(stderr, "%s: %s\n", #condition, dgemmc_message()), exit(1)))

/* What lies after a struct is not the library's to read or write. */
static struct {
    struct options options;
    uint64_t after_options;
    struct outcome outcome;
    uint64_t after_outcome;
} fenced = {
    {.size = sizeof(struct options)}, UINT64_MAX, {.size = sizeof(struct outcome)}, UINT64_MAX};

int main(int argc, char **argv) {
    void *client = NULL, *memory = NULL, *job = NULL;
    EXPECT(argc == 2 && dgemmc_connect(argv[1], &client) == 0);
    EXPECT(dgemmc_alloc(client, 8 * sizeof(double), 0, &memory) == 0);
    double *x = memory, c[4] = {0};
    memcpy(x, (double[]){1, 2, 3, 4, 5, 6, 7, 8}, 8 * sizeof(double));

    struct options *options = &fenced.options;
    options->flags = 4;
    options->lookahead = 1;
    EXPECT(dgemmc_dtrsm_submit(client, 102, 141, 122, 111, 132, 2, 2, 1, x, 2, x + 4, 2, options,
                               &job) == 0);
    EXPECT(dgemmc_job_ready(job, 1) == 0 && dgemmc_job_wait_columns(job, 1, 60) == 0);
    EXPECT(dgemmc_job_wait(job, 0) == 8 && dgemmc_job_ready(job, 2) == 0);

    *options = (struct options){sizeof *options, 16, 1, 0, &job, 1, 1000, 60, &fenced.outcome};
    EXPECT(dgemmc_dgemm(client, 102, 111, 111, 2, 2, 2, 1, x, 2, x + 4, 2, 0, c, 2, options) == 0);
    EXPECT(c[0] == -7 && c[1] == -6 && c[2] == -11 && c[3] == -10);
    EXPECT(fenced.outcome.done == 2 && fenced.outcome.touched == 2 && fenced.outcome.verdict == 1);
    EXPECT(fenced.after_outcome == UINT64_MAX);
    options->worthwhile = 1e-12;
    EXPECT(dgemmc_dgemm(client, 102, 111, 111, 2, 2, 2, 1, x, 2, x + 4, 2, 0, c, 2, options) == 14);
    dgemmc_job_free(job);
    dgemmc_disconnect(client);
    return 0;
}
