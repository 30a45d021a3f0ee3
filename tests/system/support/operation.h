/* One call of any level-3 routine: its arguments, and the calls that run it. definition.h judges
 * the result. Any thread may use these. */
#ifndef DGEMMD_TESTS_OPERATION_H
#define DGEMMD_TESTS_OPERATION_H

#include "tests/system/support/array.h"

enum family { GEMM, GEMMT, SYMM, HEMM, SYRK, HERK, SYR2K, HER2K, TRMM, TRSM };

struct blas {
    const char *name; /* its first letter is the type */
    enum family family;
};

enum { BLAS_COUNT = 34 };
extern const struct blas blas_routines[BLAS_COUNT];

const struct blas *blas_named(const char *name) __attribute__((returns_nonnull));
/* NULL if the family lacks the type. */
const struct blas *blas_of(enum family family, char type);
/* How many combinations of layout and flags it has. */
unsigned blas_variants(const struct blas *blas);

static inline bool blas_has_side(const struct blas *blas) {
    return blas->family == SYMM || blas->family == HEMM || blas->family >= TRMM;
}

static inline bool blas_writes_triangle(const struct blas *blas) {
    return blas->family != GEMM && !blas_has_side(blas);
}

static inline bool blas_is_in_place(const struct blas *blas) {
    return blas->family == TRMM || blas->family == TRSM;
}

/* C is the output, also where BLAS calls that B. */
enum { MATRIX_A, MATRIX_B, MATRIX_C, MATRIX_COUNT };

struct operation {
    const struct blas *blas;
    enum dgemmc_layout layout;
    enum dgemmc_side side;
    enum dgemmc_uplo uplo;
    enum dgemmc_transpose transa, transb;
    enum dgemmc_diag diag;
    int64_t m, n, k; /* C is m x n, and each sum has k terms */
    struct number alpha, beta;
    struct array matrices[MATRIX_COUNT];
    struct array before[MATRIX_COUNT]; /* clones from before the call */
};

struct operation_shape {
    const struct blas *blas;
    unsigned
        variant; /* modulo blas_variants(); 0 is column-major, left, lower and not transposed */
    /* Columns are what gates count. A triangular output has as many rows, and a routine with a side
     * has a depth equal to its rows. */
    int64_t rows, columns, depth;
    struct number alpha, beta; /* rounded to what the routine takes */
    unsigned ordinary;         /* bit i puts matrix i in ordinary memory */
    bool integers;             /* small ones, so that every order of summation is exact */
};

/* The flags, sizes and scalars, with no matrices. */
struct operation operation_outline(struct operation_shape shape);
/* The size of a matrix as it is passed; false if the routine has no such matrix. */
bool operation_matrix_size(const struct operation *operation, int matrix, int64_t *rows,
                           int64_t *cols);
/* Has random values where the routine may look, and signalling NaN everywhere else. Unless it is of
 * integers, a triangle to solve with is well conditioned. */
struct operation operation_new(struct dgemmc_client *client, struct operation_shape shape,
                               struct rng *rng);
/* Takes the matrices as they are now for `before`. Call it after changing any. */
void operation_remember(struct operation *operation);
/* With shared memory, call it before dgemmc_disconnect(). */
void operation_free(struct operation *operation);

/* Whether gates count the output's rows. */
bool operation_counts_rows(const struct operation *operation);
int64_t operation_columns(const struct operation *operation);
/* Prints the routine and every argument. */
void operation_print(const struct operation *operation);

/* Submits, or with NULL for `job` blocks. */
enum dgemmc_error operation_call(struct dgemmc_client *client, const struct operation *operation,
                                 const struct dgemmc_options *options, struct dgemmc_job **job);
enum dgemmc_error array_hold(const struct array *array, struct dgemmc_hold **hold);

#endif
