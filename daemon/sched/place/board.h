/* The state of each block of a job. */
#ifndef DGEMMD_SCHED_PLACE_BOARD_H
#define DGEMMD_SCHED_PLACE_BOARD_H

#include "daemon/sched/algorithm/plan.h"
#include "proto/tree.h"

#define NO_BLOCK SIZE_MAX

enum block_state {
    BLOCK_FREE,
    BLOCK_RESIDENT, /* free, but only for the device that holds it */
    BLOCK_CLAIMED,
    BLOCK_DONE,
};

struct block {
    uint8_t state; /* an enum block_state */
    bool stolen;
};

struct band {
    size_t free_elements, first_free_column;
    struct tree_node node;
};

/* Others may read it, but change it only through the functions below. Starts as all zeros. */
struct board {
    struct block *blocks;
    size_t count, free, resident;
    size_t free_elements;
    size_t first_free, free_end; /* bounds on the free blocks' numbers */
    size_t first_undone;
    struct band *bands;
    struct tree fullest_bands; /* that have free blocks: most free elements first, then by number */
};

/* Adds the blocks of the plan's new columns, as free, or as done if absent. False when out of
 * memory. */
bool board_grow(struct board *board, const struct plan *plan);
void board_free(struct board *board);
void board_set(struct board *board, const struct plan *plan, size_t block, enum block_state state);

/* Each of these needs a free block, on the board or in the band. */
size_t board_first_free(struct board *board);
size_t board_last_free(struct board *board);
size_t board_first_free_in(struct board *board, const struct plan *plan, size_t band);

/* The leading columns whose blocks are all done. */
size_t board_columns_done(const struct board *board, const struct plan *plan);

#endif
