#include "daemon/sched/board.h"

#include <stdlib.h>

bool board_grow(struct board *board, const struct plan *plan) {
    const size_t count = plan_blocks(plan);
    if (count == board->count)
        return true;
    if (!board->bands)
        board->bands = calloc(plan->bands, sizeof *board->bands);
    struct block *blocks = reallocarray(board->blocks, count, sizeof *blocks);
    if (blocks)
        board->blocks = blocks;
    if (!blocks || !board->bands)
        return false;
    for (; board->count < count; board->count++) {
        blocks[board->count] = (struct block){.state = BLOCK_CLAIMED};
        board_set(board, plan, board->count, BLOCK_FREE);
    }
    return true;
}

void board_free(struct board *board) {
    free(board->blocks);
    free(board->bands);
    *board = (struct board){0};
}

void board_set(struct board *board, const struct plan *plan, size_t block, enum block_state state) {
    const struct area area = plan_block(plan, block);
    struct band *band = &board->bands[block % plan->bands];
    if (board->blocks[block].state == BLOCK_FREE) {
        board->free--;
        band->free_elements -= area.rows.count * area.cols.count;
        board->free_elements -= area.rows.count * area.cols.count;
    }
    board->resident -= board->blocks[block].state == BLOCK_RESIDENT;
    board->blocks[block].state = state;
    board->resident += state == BLOCK_RESIDENT;
    if (state == BLOCK_FREE) {
        board->free++;
        band->free_elements += area.rows.count * area.cols.count;
        board->free_elements += area.rows.count * area.cols.count;
        board->first_free = size_min(board->first_free, block);
        board->free_end = size_max(board->free_end, block + 1);
        band->first_free_column = size_min(band->first_free_column, block / plan->bands);
    }
}

size_t board_first_free(struct board *board) {
    while (board->blocks[board->first_free].state != BLOCK_FREE)
        board->first_free++;
    return board->first_free;
}

size_t board_last_free(struct board *board) {
    while (board->blocks[board->free_end - 1].state != BLOCK_FREE)
        board->free_end--;
    return board->free_end - 1;
}

size_t board_first_free_in(struct board *board, const struct plan *plan, size_t band) {
    size_t *column = &board->bands[band].first_free_column;
    while (board->blocks[*column * plan->bands + band].state != BLOCK_FREE)
        ++*column;
    return *column * plan->bands + band;
}

size_t board_columns_done(struct board *board, const struct plan *plan) {
    while (board->first_undone < board->count &&
           board->blocks[board->first_undone].state == BLOCK_DONE)
        board->first_undone++;
    return board->first_undone ? plan->columns.at[board->first_undone / plan->bands] : 0;
}
