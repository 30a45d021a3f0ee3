/* Whether two views share memory, exactly and whatever their leading dimensions. */
#ifndef DGEMMD_PROTO_OVERLAP_H
#define DGEMMD_PROTO_OVERLAP_H

#include "proto/matrix.h"

#include <stdint.h>

/* A stored rectangle that is not empty, in bytes: `count` runs of `length`, one every `pitch`. */
struct runs {
    uintptr_t start;
    size_t length, pitch, count;
};

struct runs runs_of(struct matrix m);
bool runs_overlap(struct runs a, struct runs b);

/* Whether the rectangles beneath two views overlap. Takes time logarithmic in their sizes. */
bool rectangles_overlap(struct matrix a, struct matrix b);

/* Whether an element that one uses is also one that the other uses. Where the rectangles overlap,
 * this takes a look at each column of a triangle. */
bool matrices_overlap(struct matrix a, struct matrix b);

#endif
