/* Ranges of indices, and arithmetic on sizes. */
#ifndef DGEMMD_PROTO_RANGE_H
#define DGEMMD_PROTO_RANGE_H

#include <stddef.h>

struct range {
    size_t first, count;
};

struct area {
    struct range rows, cols;
};

static inline struct range range_all(size_t count) {
    return (struct range){0, count};
}

static inline struct range range_between(size_t first, size_t end) {
    return (struct range){first, end - first};
}

static inline size_t range_end(struct range r) {
    return r.first + r.count;
}

static inline size_t size_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t size_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t size_parts(size_t total, size_t part) {
    return (total + part - 1) / part;
}

/* To a multiple of `unit`, but never to 0. */
static inline size_t size_round_down(size_t value, size_t unit) {
    return size_max(value / unit, 1) * unit;
}

static inline size_t size_round_up(size_t value, size_t unit) {
    return size_parts(value, unit) * unit;
}

/* Part `index` of `total` indices that are cut into parts of `size`; the last may be smaller. */
static inline struct range range_part(size_t total, size_t size, size_t index) {
    return (struct range){index * size, size_min(size, total - index * size)};
}

#endif
