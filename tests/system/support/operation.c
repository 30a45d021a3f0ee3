#include "tests/system/support/operation.h"

#include "tests/system/support/definition.h"
#include "tests/system/support/testing.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

const struct blas blas_routines[BLAS_COUNT] = {
    {"sgemm", GEMM},   {"dgemm", GEMM},   {"cgemm", GEMM},   {"zgemm", GEMM},   {"sgemmt", GEMMT},
    {"dgemmt", GEMMT}, {"cgemmt", GEMMT}, {"zgemmt", GEMMT}, {"ssymm", SYMM},   {"dsymm", SYMM},
    {"csymm", SYMM},   {"zsymm", SYMM},   {"chemm", HEMM},   {"zhemm", HEMM},   {"ssyrk", SYRK},
    {"dsyrk", SYRK},   {"csyrk", SYRK},   {"zsyrk", SYRK},   {"cherk", HERK},   {"zherk", HERK},
    {"ssyr2k", SYR2K}, {"dsyr2k", SYR2K}, {"csyr2k", SYR2K}, {"zsyr2k", SYR2K}, {"cher2k", HER2K},
    {"zher2k", HER2K}, {"strmm", TRMM},   {"dtrmm", TRMM},   {"ctrmm", TRMM},   {"ztrmm", TRMM},
    {"strsm", TRSM},   {"dtrsm", TRSM},   {"ctrsm", TRSM},   {"ztrsm", TRSM},
};

const struct blas *blas_named(const char *name) {
    for (size_t i = 0; i < BLAS_COUNT; i++)
        if (strcmp(blas_routines[i].name, name) == 0)
            return &blas_routines[i];
    test_fail("there is no routine %s", name);
}

const struct blas *blas_of(enum family family, char type) {
    for (size_t i = 0; i < BLAS_COUNT; i++)
        if (blas_routines[i].family == family && blas_routines[i].name[0] == type)
            return &blas_routines[i];
    return NULL;
}

/* How many values each flag has, in the order of a variant's digits. */
enum { LAYOUTS, UPLOS, SIDES, TRANSAS, TRANSBS, DIAGS, FLAG_COUNT };

static unsigned flag_values(const struct blas *blas, int flag) {
    const enum family family = blas->family;
    const bool general = family == GEMM || family == GEMMT, in_place = blas_is_in_place(blas);
    const unsigned of_rank_update = type_parts(blas->name[0]) == 2 ? 2 : 3;
    const unsigned values[FLAG_COUNT] = {
        [LAYOUTS] = 2,
        [UPLOS] = family == GEMM ? 1 : 2,
        [SIDES] = blas_has_side(blas) ? 2 : 1,
        [TRANSAS] = general || in_place ? 3 : (blas_has_side(blas) ? 1 : of_rank_update),
        [TRANSBS] = general ? 3 : 1,
        [DIAGS] = in_place ? 2 : 1};
    return values[flag];
}

unsigned blas_variants(const struct blas *blas) {
    unsigned count = 1;
    for (int flag = 0; flag < FLAG_COUNT; flag++)
        count *= flag_values(blas, flag);
    return count;
}

static void set_flags(struct operation *operation, unsigned variant) {
    static const enum dgemmc_transpose transposes[] = {DGEMMC_NO_TRANS, DGEMMC_TRANS,
                                                       DGEMMC_CONJ_TRANS};
    unsigned digits[FLAG_COUNT];
    for (int flag = 0; flag < FLAG_COUNT; flag++) {
        digits[flag] = variant % flag_values(operation->blas, flag);
        variant /= flag_values(operation->blas, flag);
    }
    if (operation->blas->family == HERK || operation->blas->family == HER2K)
        digits[TRANSAS] *= 2;
    operation->layout = digits[LAYOUTS] ? DGEMMC_ROW_MAJOR : DGEMMC_COL_MAJOR;
    operation->uplo = digits[UPLOS] ? DGEMMC_UPPER : DGEMMC_LOWER;
    operation->side = digits[SIDES] ? DGEMMC_RIGHT : DGEMMC_LEFT;
    operation->transa = transposes[digits[TRANSAS]];
    operation->transb = transposes[digits[TRANSBS]];
    operation->diag = digits[DIAGS] ? DGEMMC_UNIT : DGEMMC_NON_UNIT;
}

static struct number rounded(struct number value, char type, bool real) {
    if (real || type_parts(type) == 1)
        value.im = 0;
    return type_is_single(type) ? (struct number){(float)value.re, (float)value.im} : value;
}

bool operation_counts_rows(const struct operation *operation) {
    return blas_has_side(operation->blas) ? operation->side == DGEMMC_RIGHT
                                          : operation->layout == DGEMMC_ROW_MAJOR;
}

int64_t operation_columns(const struct operation *operation) {
    return operation_counts_rows(operation) ? operation->m : operation->n;
}

struct operation operation_outline(struct operation_shape shape) {
    const struct blas *blas = shape.blas;
    struct operation operation = {.blas = blas};
    set_flags(&operation, shape.variant);
    const int64_t rows = blas_writes_triangle(blas) ? shape.columns : shape.rows;
    operation.m = operation_counts_rows(&operation) ? shape.columns : rows;
    operation.n = operation_counts_rows(&operation) ? rows : shape.columns;
    operation.k = blas_has_side(blas) ? rows : shape.depth;
    operation.alpha = rounded(shape.alpha, blas->name[0], blas->family == HERK);
    if (!blas_is_in_place(blas))
        operation.beta =
            rounded(shape.beta, blas->name[0], blas->family == HERK || blas->family == HER2K);
    return operation;
}

bool operation_matrix_size(const struct operation *operation, int matrix, int64_t *rows,
                           int64_t *cols) {
    const enum family family = operation->blas->family;
    const int64_t m = operation->m, n = operation->n, k = operation->k;
    const bool general = family == GEMM || family == GEMMT;
    if (matrix == MATRIX_B && (family == SYRK || family == HERK || family >= TRMM))
        return false;
    if (matrix == MATRIX_C || blas_has_side(operation->blas)) {
        *rows = matrix == MATRIX_A ? k : m;
        *cols = matrix == MATRIX_A ? k : n;
    } else if (matrix == MATRIX_B && general) {
        *rows = operation->transb == DGEMMC_NO_TRANS ? k : n;
        *cols = operation->transb == DGEMMC_NO_TRANS ? n : k;
    } else {
        *rows = operation->transa == DGEMMC_NO_TRANS ? m : k;
        *cols = operation->transa == DGEMMC_NO_TRANS ? k : m;
    }
    return true;
}

static double random_part(bool integers, struct rng *rng) {
    return integers ? (double)rng_between(rng, -2, 2) : rng_real(rng);
}

/* Either part may be the larger. Dividing by one of integers is exact. */
static struct number random_pivot(char type, bool integers, struct rng *rng) {
    const double larger = copysign(integers ? 1 : 1.5 + rng_real(rng) / 2, rng_real(rng));
    const double smaller = integers ? 0 : rng_real(rng);
    return type_parts(type) == 2 && rng_one_in(rng, 2) ? (struct number){smaller, larger}
                                                       : (struct number){larger, smaller};
}

static void fill(const struct factor *factor, bool divides, bool integers, struct rng *rng) {
    const struct array *array = factor->array;
    const bool by_columns = array->layout == DGEMMC_COL_MAJOR;
    const double scale = divides && !integers ? 1 / (double)array->rows : 1;
    for (int64_t line = 0; line < (by_columns ? array->cols : array->rows); line++) {
        for (int64_t at = 0; at < (by_columns ? array->rows : array->cols); at++) {
            const int64_t row = by_columns ? at : line, col = by_columns ? line : at;
            const int64_t parts = factor_stored_parts(factor, row, col);
            for (int part = 0; part < parts; part++)
                array_set_part(array, row, col, part, scale * random_part(integers, rng));
            if (parts && divides && row == col)
                array_set(array, row, col, random_pivot(array->type, integers, rng));
        }
    }
}

struct operation operation_new(struct dgemmc_client *client, struct operation_shape shape,
                               struct rng *rng) {
    struct operation operation = operation_outline(shape);
    for (int i = 0; i < MATRIX_COUNT; i++) {
        int64_t rows = 0, cols = 0;
        if (!operation_matrix_size(&operation, i, &rows, &cols))
            continue;
        operation.matrices[i] = array_new(shape.ordinary >> i & 1 ? NULL : client,
                                          shape.blas->name[0], operation.layout, rows, cols, rng);
        const struct factor factor = operation_factor(&operation, i);
        const bool scaled_by_beta = i == MATRIX_C && !blas_is_in_place(shape.blas);
        if (!number_is(scaled_by_beta ? operation.beta : operation.alpha, 0))
            fill(&factor, shape.blas->family == TRSM && i == MATRIX_A, shape.integers, rng);
    }
    operation_remember(&operation);
    return operation;
}

void operation_remember(struct operation *operation) {
    for (int i = 0; i < MATRIX_COUNT; i++) {
        array_free(&operation->before[i]);
        operation->before[i] = array_clone(&operation->matrices[i]);
    }
}

void operation_free(struct operation *operation) {
    for (int i = 0; i < MATRIX_COUNT; i++) {
        array_free(&operation->matrices[i]);
        array_free(&operation->before[i]);
    }
}

void operation_print(const struct operation *operation) {
    flockfile(stderr);
    fprintf(stderr,
            "  in %s %s-major, side %c, uplo %c, transa %c, transb %c, diag %c, m %" PRId64
            ", n %" PRId64 ", k %" PRId64 ", alpha %g%+gi, beta %g%+gi\n ",
            operation->blas->name, operation->layout == DGEMMC_ROW_MAJOR ? "row" : "column",
            "LR"[operation->side - DGEMMC_LEFT], "UL"[operation->uplo - DGEMMC_UPPER],
            "NTC"[operation->transa - DGEMMC_NO_TRANS], "NTC"[operation->transb - DGEMMC_NO_TRANS],
            "NU"[operation->diag - DGEMMC_NON_UNIT], operation -> m, operation -> n, operation -> k,
            operation -> alpha.re, operation->alpha.im, operation->beta.re, operation->beta.im);
    for (int i = 0; i < MATRIX_COUNT; i++) {
        const struct array *array = &operation->matrices[i];
        if (array->data)
            fprintf(stderr, " %c: %s, ld %" PRId64 ", %u bytes past a multiple of 64;", "ABC"[i],
                    array -> client ? "shared" : "ordinary", array->ld,
                    (unsigned)((uintptr_t)array->data % 64));
    }
    fprintf(stderr, "\n");
    funlockfile(stderr);
}
