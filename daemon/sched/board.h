/* The state of each block of a job. */
#ifndef DGEMMD_BOARD_H
#define DGEMMD_BOARD_H

#include "daemon/sched/state.h"

#define NO_BLOCK SIZE_MAX

/* Adds the blocks of the plan's new columns, as free. False when out of memory. */
bool board_grow(struct board *board, const struct plan *plan);
void board_free(struct board *board);
void board_set(struct board *board, const struct plan *plan, size_t block, enum block_state state);

/* Each of these needs a free block, on the board or in the band. */
size_t board_first_free(struct board *board);
size_t board_last_free(struct board *board);
size_t board_first_free_in(struct board *board, const struct plan *plan, size_t band);

/* The leading columns whose blocks are all done. */
size_t board_columns_done(struct board *board, const struct plan *plan);

#endif
