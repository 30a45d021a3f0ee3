/* How a task is cut up. The output is cut into bands of rows and then into columns, which gives its
 * blocks; the inner dimension is cut into slabs. A panel is one slab of a band of A, or of a column
 * of B; one of B may span several of those. A solve has a single band, and its panels are the slabs
 * of the triangle. */
#ifndef DGEMMD_PLAN_H
#define DGEMMD_PLAN_H

#include "daemon/sched/cost.h"

/* Part i is at[i] up to at[i + 1]. */
struct cuts {
    size_t *at;
    size_t count, capacity;
};

struct grid {
    size_t band_rows, width;
};

struct plan_request {
    /* A device that stands for all: the coarsest padding, least memory and best rates. */
    struct worker_spec device;
    size_t devices; /* that will share the task */
    size_t tile;    /* 0 for no cap */
    size_t lookahead;
    bool cut_anywhere; /* a gate, a lookahead or verification may end a block at any column */
    bool input_held, output_held;
    bool host_merges; /* C need not go up */
    struct grid grid; /* that a held output already has, or zeros */
};

struct opening {
    size_t first_slab; /* its depth */
    size_t lead;       /* how many blocks to start together while a band's panels of A arrive */
    size_t b_blocks;   /* how many blocks side by side share a panel of B */
    bool b_deep;       /* whether all slabs do */
};

struct plan {
    size_t rows, cols;
    struct grid grid;
    size_t bands;
    size_t width_min; /* the last columns taper to this, so that the last download is short */
    size_t lookahead;
    size_t depth; /* of the deepest slab */
    struct opening opening;
    struct cuts slabs;
    struct cuts columns; /* so far: see plan_cut_columns() */
};

/* False when out of memory. Free the plan either way. */
bool plan_make(struct plan *plan, const struct task *task, const struct plan_request *request);
void plan_free(struct plan *plan);

/* Cuts columns up to exactly `open`, so that all that a gate lets through can finish. */
bool plan_cut_columns(struct plan *plan, size_t open);

static inline struct range cuts_part(const struct cuts *cuts, size_t part) {
    return (struct range){cuts->at[part], cuts->at[part + 1] - cuts->at[part]};
}

static inline size_t cuts_end(const struct cuts *cuts) {
    return cuts->count ? cuts->at[cuts->count] : 0;
}

/* Blocks are numbered down the bands of the first column, then of the next. */
static inline size_t plan_blocks(const struct plan *plan) {
    return plan->bands * plan->columns.count;
}

struct area {
    struct range rows, cols;
};

struct area plan_block(const struct plan *plan, size_t block);

/* The part of B that is in the panel with this slab of a block's columns. */
struct area plan_b_panel(const struct plan *plan, struct range cols, size_t slab);

/* A rectangle cut into equal pieces, the last ones smaller. */
struct pieces {
    size_t rows, cols, piece_rows, piece_cols;
};

/* Pieces of at most `bytes`, each with contiguous runs as long as can be. */
struct pieces pieces_for_transfer(struct matrix host, size_t bytes);
size_t pieces_count(struct pieces pieces);
struct area pieces_at(struct pieces pieces, size_t index);

enum {
    GROUP_BLOCKS_MAX = 64, /* blocks that start together; bounds the scans of a run */
    SLAB_DEPTH_MIN = 256,  /* below this a kernel spends its time on the block, not the panels */
};

#endif
