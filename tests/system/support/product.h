/* One DGEMM: its arguments, the calls that run it, and the judgement of its result. */
#ifndef DGEMMD_TESTS_PRODUCT_H
#define DGEMMD_TESTS_PRODUCT_H

#include "tests/system/support/reference.h"

/* The sizes and the layout are those of the grids, which are as stored: before op(). */
struct product {
    enum dgemmc_transpose transa, transb;
    double alpha, beta;
    struct grid a, b, c;
    struct grid before; /* C before the call */
};

struct product_shape {
    int64_t m, n, k;
    bool row_major, transa, transb;
    double alpha, beta;
};

/* Random values, strides and offsets, in `client`'s shared memory or with NULL in ordinary memory.
 */
struct product product_new(struct dgemmc_client *client, struct product_shape shape,
                           struct rng *rng);
/* The same with a random layout and transposes, and random alpha and beta, neither of them zero. */
struct product product_random(struct dgemmc_client *client, int64_t m, int64_t n, int64_t k,
                              struct rng *rng);
/* Takes C as it is now for `before`. Call it after changing C, and before running a second time. */
void product_remember(struct product *product);
/* With shared memory, call it before dgemmc_disconnect(). */
void product_free(struct product *product);

/* Any thread or forked child may call the rest. */
enum dgemmc_error product_run(struct dgemmc_client *client, const struct product *product,
                              const struct dgemmc_options *options);
enum dgemmc_error product_submit(struct dgemmc_client *client, const struct product *product,
                                 const struct dgemmc_options *options, struct dgemmc_job **job);

/* Whether every element is within the rounding bound and every guard is intact; if not, it prints
 * why. An element must be finite exactly where the reference's is. About 2 ns per m n k. */
bool product_is_right(const struct product *product);
/* Whether the columns before `done` are right, and those from `touched` on are as they were. */
bool product_matches(const struct product *product, int64_t done, int64_t touched);
/* A view of the part that columns `from` to `to` depend on, as dgemmclient.h counts columns. */
struct product product_columns(const struct product *product, int64_t from, int64_t to);
int64_t product_column_count(const struct product *product);

#endif
