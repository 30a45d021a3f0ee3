/* Cutting a rectangle into equal pieces. */
#ifndef DGEMMD_SCHED_ALGORITHM_PIECES_H
#define DGEMMD_SCHED_ALGORITHM_PIECES_H

#include "proto/range.h"

/* The last pieces in each direction may be smaller. */
struct pieces {
    size_t rows, cols, piece_rows, piece_cols;
};

static inline size_t area_elements(struct area area) {
    return area.rows.count * area.cols.count;
}

/* `part` counts from the corner of `whole`; the result counts from where `whole` does. */
static inline struct area area_within(struct area whole, struct area part) {
    part.rows.first += whole.rows.first;
    part.cols.first += whole.cols.first;
    return part;
}

static inline size_t pieces_count(struct pieces pieces) {
    return size_parts(pieces.rows, pieces.piece_rows) * size_parts(pieces.cols, pieces.piece_cols);
}

/* Pieces are numbered down the first column, then down the next. */
static inline struct area pieces_at(struct pieces pieces, size_t index) {
    const size_t down = size_parts(pieces.rows, pieces.piece_rows);
    return (struct area){range_part(pieces.rows, pieces.piece_rows, index % down),
                         range_part(pieces.cols, pieces.piece_cols, index / down)};
}

#endif
