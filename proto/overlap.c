#include "proto/overlap.h"

typedef unsigned __int128 wide;

struct runs runs_of(struct matrix m) {
    m = matrix_stored(m);
    const size_t bytes = element_bytes(m.element), pitch = m.cols > 1 ? m.ld : m.rows;
    return (struct runs){(uintptr_t)m.data, m.rows * bytes, pitch * bytes, m.cols};
}

/* The sum of floor((offset + step i) / modulus) for i below `count`. It counts the lattice points
 * under a line, and each round exchanges the axes, as in Euclid's algorithm. */
static wide floor_sum(wide count, wide step, wide offset, wide modulus) {
    wide sum = 0;
    while (count) {
        sum += count * (count - 1) / 2 * (step / modulus) + count * (offset / modulus);
        const wide rest = step % modulus, top = rest * count + offset % modulus;
        count = top / modulus;
        offset = top % modulus;
        step = modulus;
        modulus = rest;
    }
    return sum;
}

/* `low` starts first. */
static bool runs_meet(struct runs low, struct runs high) {
    const size_t distance = high.start - low.start;
    const size_t span = (low.count - 1) * low.pitch + low.length;
    if (distance >= span)
        return false;
    /* A run of `high` that starts inside the span misses `low` only if it lies within a gap. */
    const size_t count = size_min(high.count, (span - 1 - distance) / high.pitch + 1);
    const wide gap = low.pitch - low.length;
    if (high.length > gap)
        return true;
    /* It does so if the multiples of the pitch up to its last byte are no more than those up to
     * one length of `low` before its first. Both are shifted by a pitch, to stay positive. */
    const wide last = (wide)distance + high.length - 1 + low.pitch;
    return floor_sum(count, high.pitch, last, low.pitch) !=
           floor_sum(count, high.pitch, distance + gap, low.pitch);
}

bool runs_overlap(struct runs a, struct runs b) {
    return a.start <= b.start ? runs_meet(a, b) : runs_meet(b, a);
}

bool rectangles_overlap(struct matrix a, struct matrix b) {
    return !matrix_is_empty(a) && !matrix_is_empty(b) && runs_overlap(runs_of(a), runs_of(b));
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each of the two that is a triangle */
bool matrices_overlap(struct matrix a, struct matrix b) {
    if (!rectangles_overlap(a, b))
        return false;
    if (a.structure == STRUCTURE_GENERAL)
        return b.structure == STRUCTURE_GENERAL || matrices_overlap(b, a);
    a = matrix_stored(a);
    for (size_t col = 0; col < a.cols; col++) {
        struct matrix used = matrix_block(a, matrix_used_rows(a, col), (struct range){col, 1});
        used.structure = STRUCTURE_GENERAL;
        if (matrices_overlap(b, used))
            return true;
    }
    return false;
}
