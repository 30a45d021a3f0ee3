/* Matrices of any of BLAS's four types, among signalling NaNs. Any thread may use these. */
#ifndef DGEMMD_TESTS_ARRAY_H
#define DGEMMD_TESTS_ARRAY_H

#include "tests/system/support/rng.h"

#include <dgemmclient.h>

struct number {
    double re, im;
};

/* A type is BLAS's letter: s, d, c or z. */
static inline bool type_is_single(char type) {
    return type == 's' || type == 'c';
}

static inline int64_t type_parts(char type) {
    return type == 'c' || type == 'z' ? 2 : 1;
}

static inline int64_t type_part_bytes(char type) {
    return type_is_single(type) ? 4 : 8;
}

static inline int64_t type_bytes(char type) {
    return type_parts(type) * type_part_bytes(type);
}

struct array {
    char type;
    enum dgemmc_layout layout;
    int64_t rows, cols, ld;
    void *data;
    char *storage; /* what surrounds the elements too */
    size_t storage_bytes;
    bool borrowed; /* freeing it frees nothing */
    struct dgemmc_client *client;
};

/* In `client`'s shared memory, or with NULL in ordinary memory. Its leading dimension is random,
 * and so is its alignment, down to that of a real part. Every part starts as a signalling NaN. */
struct array array_new(struct dgemmc_client *client, char type, enum dgemmc_layout layout,
                       int64_t rows, int64_t cols, struct rng *rng);
/* A copy of all its storage, in ordinary memory. */
struct array array_clone(const struct array *array);
/* The same bytes as elements of another type, which must divide its stride and its columns. */
struct array array_as(const struct array *array, char type);
void array_free(struct array *array);
/* Puts the signalling NaNs back everywhere. */
void array_erase(const struct array *array);

static inline void *array_at(const struct array *array, int64_t row, int64_t col) {
    int64_t at = array->layout == DGEMMC_COL_MAJOR ? row + col * array->ld : col + row * array->ld;
    return (char *)array->data + at * type_bytes(array->type);
}

static inline struct number array_get(const struct array *array, int64_t row, int64_t col) {
    const void *at = array_at(array, row, col);
    const float *singles = at;
    const double *doubles = at;
    const bool both = type_parts(array->type) == 2;
    return type_is_single(array->type) ? (struct number){singles[0], both ? singles[1] : 0}
                                       : (struct number){doubles[0], both ? doubles[1] : 0};
}

/* Part 0 is the real one. Setting a part that the type lacks does nothing. */
void array_set_part(const struct array *array, int64_t row, int64_t col, int part, double value);
void array_set(const struct array *array, int64_t row, int64_t col, struct number value);
/* Bit for bit. */
void array_copy_element(const struct array *to, const struct array *from, int64_t row, int64_t col);
/* Whether all the storage has the bits of its clone's. If not, it prints the first difference. */
bool array_is_unchanged(const struct array *array, const struct array *clone, const char *name);

#endif
