/* Whether two views share memory, exactly and whatever their leading dimensions. */
#ifndef DGEMMD_PROTO_OVERLAP_H
#define DGEMMD_PROTO_OVERLAP_H

#include "proto/matrix.h"

/* Whether the rectangles beneath them do. Takes time logarithmic in their sizes. */
bool rectangles_overlap(struct matrix a, struct matrix b);

/* Whether an element that one uses is also one that the other uses. Where the rectangles overlap,
 * this takes a look at each column of a triangle. */
bool matrices_overlap(struct matrix a, struct matrix b);

#endif
