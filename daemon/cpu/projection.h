/* Products of a vector and a tile of a matrix, in double precision, each with the same sum over
 * absolute values. Verification spends its time here. */
#ifndef DGEMMD_PROJECTION_H
#define DGEMMD_PROJECTION_H

#include "proto/matrix.h"

enum { TILE = 512 }; /* the most rows and columns: a few stretches fit the first-level cache */

/* A stretch of a vector, with a bound on the size of each entry. */
struct stretch {
    double real[TILE], imaginary[TILE], size[TILE];
};

static inline scalar stretch_value(const struct stretch *stretch, size_t i) {
    return scalar_of(stretch->real[i], stretch->imaginary[i]);
}

/* Adds v' tile to the sums from `first` on. The tile may have any structure. */
void projection_add(const struct stretch *v, struct matrix tile, struct stretch *sums,
                    size_t first);

#endif
