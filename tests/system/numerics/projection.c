#include "tests/system/numerics/projection.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* An entry of a vector, and the sum of the magnitudes of the terms that made it. The check's own
 * rounding obeys the same bound as the product's, so it is allowed for by a factor. */
struct entry {
    double value, size;
};

enum part { WHOLE, BELOW_DIAGONAL, ABOVE_DIAGONAL };

static struct entry *vector_new(int64_t count) {
    struct entry *vector = calloc((size_t)count + 1, sizeof *vector);
    require(vector);
    return vector;
}

static struct entry *vector_random(int64_t count, struct rng *rng) {
    struct entry *vector = vector_new(count);
    for (int64_t i = 0; i < count; i++)
        vector[i].value = vector[i].size = (double)rng_between(rng, 1, 1000);
    return vector;
}

static void entry_add(struct entry *sum, double factor, struct entry term) {
    sum->value += factor * term.value;
    sum->size += fabs(factor) * term.size;
}

/* sum += factor matrix vector, walking along memory. */
static void apply(struct entry *sum, double factor, struct grid matrix, enum part part,
                  const struct entry *vector) {
    bool by_columns = matrix.layout == DGEMMC_COL_MAJOR;
    struct grid stored = by_columns ? matrix : grid_transposed(matrix);
    bool tail = part != WHOLE && (part == BELOW_DIAGONAL) == by_columns;
    for (int64_t j = 0; factor != 0 && j < stored.cols; j++) {
        const double *line = grid_at(stored, 0, j);
        int64_t end = part == WHOLE || tail ? stored.rows : j;
        for (int64_t i = tail ? j + 1 : 0; i < end; i++)
            entry_add(&sum[by_columns ? i : j], factor * line[i], vector[by_columns ? j : i]);
    }
}

static bool vectors_agree(const struct entry *got, const struct entry *wanted, int64_t count,
                          double bound) {
    for (int64_t i = 0; i < count; i++) {
        double allowed = bound * (got[i].size + wanted[i].size);
        if (!isfinite(allowed) || !(fabs(got[i].value - wanted[i].value) <= allowed)) {
            fprintf(stderr, "row %ld projects to %.17g, not %.17g\n", (long)i, got[i].value,
                    wanted[i].value);
            return false;
        }
    }
    return true;
}

static bool product_projects(const struct product *product, struct rng *rng, bool exactly) {
    struct grid a = grid_op(product->a, product->transa), b = grid_op(product->b, product->transb);
    struct entry *probe = vector_random(b.cols, rng), *inner = vector_new(b.rows);
    struct entry *got = vector_new(a.rows), *wanted = vector_new(a.rows);
    apply(inner, product->alpha, b, WHOLE, probe);
    apply(wanted, 1, a, WHOLE, inner);
    apply(wanted, product->beta, product->before, WHOLE, probe);
    apply(got, 1, product->c, WHOLE, probe);
    bool right =
        vectors_agree(got, wanted, a.rows, exactly ? 0 : 2 * reference_bound(b.rows + b.cols));
    free(probe);
    free(inner);
    free(got);
    free(wanted);
    return right && grid_guards_intact(product->c);
}

bool product_projects_right(const struct product *product, struct rng *rng) {
    return product_projects(product, rng, false);
}

bool product_projects_exactly(const struct product *product, struct rng *rng) {
    return product_projects(product, rng, true);
}

bool solve_projects_right(const struct solve *solve, struct rng *rng) {
    struct equations equations = solve_equations(solve);
    int64_t order = equations.x.rows, count = equations.x.cols;
    struct entry *probe = vector_random(count, rng), *inner = vector_new(order);
    struct entry *got = vector_new(order), *wanted = vector_new(order);
    apply(inner, 1, equations.x, WHOLE, probe);
    apply(got, 1, equations.t, equations.lower ? BELOW_DIAGONAL : ABOVE_DIAGONAL, inner);
    for (int64_t i = 0; i < order; i++)
        entry_add(&got[i], equations.unit ? 1 : *grid_at(equations.t, i, i), inner[i]);
    apply(wanted, equations.alpha, equations.before, WHOLE, probe);
    bool right = vectors_agree(got, wanted, order, 2 * reference_bound(order + count));
    free(probe);
    free(inner);
    free(got);
    free(wanted);
    return right && grid_guards_intact(solve->b);
}
