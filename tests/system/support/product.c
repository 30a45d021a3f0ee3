#include "tests/system/support/product.h"

#include <inttypes.h>
#include <stdio.h>

static struct grid operand_new(struct dgemmc_client *client, bool row_major, bool transposed,
                               int64_t rows, int64_t cols, struct rng *rng) {
    int64_t padding = rng_one_in(rng, 3) ? 0 : rng_between(rng, 1, 9);
    struct grid grid =
        grid_new(client, row_major ? DGEMMC_ROW_MAJOR : DGEMMC_COL_MAJOR, transposed ? cols : rows,
                 transposed ? rows : cols, padding, rng_between(rng, 0, 7));
    grid_fill_random(grid, rng);
    return grid;
}

struct product product_new(struct dgemmc_client *client, struct product_shape shape,
                           struct rng *rng) {
    struct product product = {.transa = shape.transa ? DGEMMC_TRANS : DGEMMC_NO_TRANS,
                              .transb = shape.transb ? DGEMMC_TRANS : DGEMMC_NO_TRANS,
                              .alpha = shape.alpha,
                              .beta = shape.beta};
    product.a = operand_new(client, shape.row_major, shape.transa, shape.m, shape.k, rng);
    product.b = operand_new(client, shape.row_major, shape.transb, shape.k, shape.n, rng);
    product.c = operand_new(client, shape.row_major, false, shape.m, shape.n, rng);
    product_remember(&product);
    return product;
}

struct product product_random(struct dgemmc_client *client, int64_t m, int64_t n, int64_t k,
                              struct rng *rng) {
    struct product_shape shape = {.m = m, .n = n, .k = k};
    shape.row_major = rng_one_in(rng, 2);
    shape.transa = rng_one_in(rng, 2);
    shape.transb = rng_one_in(rng, 2);
    shape.alpha = 1.5 + rng_real(rng);
    shape.beta = -1.5 + rng_real(rng);
    return product_new(client, shape, rng);
}

void product_remember(struct product *product) {
    grid_free(&product->before);
    product->before = grid_clone(product->c);
}

void product_free(struct product *product) {
    grid_free(&product->a);
    grid_free(&product->b);
    grid_free(&product->c);
    grid_free(&product->before);
}

static int64_t depth_of(const struct product *product) {
    return grid_op(product->a, product->transa).cols;
}

enum dgemmc_error product_run(struct dgemmc_client *client, const struct product *product,
                              const struct dgemmc_options *options) {
    struct grid a = product->a, b = product->b, c = product->c;
    return dgemmc_dgemm(client, c.layout, product->transa, product->transb, c.rows, c.cols,
                        depth_of(product), product->alpha, a.data, a.ld, b.data, b.ld,
                        product->beta, c.data, c.ld, options);
}

enum dgemmc_error product_submit(struct dgemmc_client *client, const struct product *product,
                                 const struct dgemmc_options *options, struct dgemmc_job **job) {
    struct grid a = product->a, b = product->b, c = product->c;
    return dgemmc_dgemm_submit(client, c.layout, product->transa, product->transb, c.rows, c.cols,
                               depth_of(product), product->alpha, a.data, a.ld, b.data, b.ld,
                               product->beta, c.data, c.ld, options, job);
}

bool product_is_right(const struct product *product) {
    struct grid c = product->c;
    struct distance worst =
        reference_distance(c, product->alpha, grid_op(product->a, product->transa),
                           grid_op(product->b, product->transb), product->beta, product->before);
    bool close = worst.error <= reference_bound(depth_of(product));
    if (!close)
        fprintf(stderr, "C(%" PRId64 ", %" PRId64 ") is %.17g, not %.17g\n", worst.row, worst.col,
                worst.got, worst.exact);
    if (close && grid_guards_intact(c) && grid_guards_intact(product->a) &&
        grid_guards_intact(product->b))
        return true;
    fprintf(stderr,
            "in DGEMM %s-major %c%c, m %" PRId64 ", n %" PRId64 ", k %" PRId64
            ", alpha %g, beta %g, ld %" PRId64 " %" PRId64 " %" PRId64 "\n",
            c.layout == DGEMMC_ROW_MAJOR ? "row" : "column",
            product->transa == DGEMMC_NO_TRANS ? 'N' : 'T',
            product->transb == DGEMMC_NO_TRANS ? 'N' : 'T', c.rows, c.cols, depth_of(product),
            product->alpha, product->beta, product->a.ld, product->b.ld, c.ld);
    return false;
}

int64_t product_column_count(const struct product *product) {
    return product->c.layout == DGEMMC_COL_MAJOR ? product->c.cols : product->c.rows;
}

struct product product_columns(const struct product *product, int64_t from, int64_t to) {
    bool by_rows = product->c.layout == DGEMMC_ROW_MAJOR;
    int64_t row = by_rows ? from : 0, rows = by_rows ? to - from : product->c.rows;
    int64_t col = by_rows ? 0 : from, cols = by_rows ? product->c.cols : to - from;
    struct grid a = grid_op(product->a, product->transa), b = grid_op(product->b, product->transb);
    struct product part = *product;
    part.a = grid_op(grid_view(a, row, 0, rows, a.cols), product->transa);
    part.b = grid_op(grid_view(b, 0, col, b.rows, cols), product->transb);
    part.c = grid_view(product->c, row, col, rows, cols);
    part.before = grid_view(product->before, row, col, rows, cols);
    return part;
}

bool product_matches(const struct product *product, int64_t done, int64_t touched) {
    int64_t columns = product_column_count(product);
    if (done < 0 || done > touched || touched > columns) {
        fprintf(stderr, "done is %" PRId64 " and touched %" PRId64 ", of %" PRId64 " columns\n",
                done, touched, columns);
        return false;
    }
    struct product final = product_columns(product, 0, done);
    struct product untouched = product_columns(product, touched, columns);
    return product_is_right(&final) && grid_equals(untouched.c, untouched.before) &&
           grid_guards_intact(product->c);
}
