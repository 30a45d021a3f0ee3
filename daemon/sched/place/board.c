#include "daemon/sched/place/board.h"

#include <assert.h>
#include <stdlib.h>

static void pass_done_blocks(struct board *board) {
    while (board->first_undone < board->count &&
           board->blocks[board->first_undone].state == BLOCK_DONE)
        board->first_undone++;
}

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
        board_set(board, plan, board->count,
                  area_elements(plan_block(plan, board->count)) ? BLOCK_FREE : BLOCK_DONE);
    }
    pass_done_blocks(board);
    return true;
}

void board_free(struct board *board) {
    free(board->blocks);
    free(board->bands);
    *board = (struct board){0};
}

static void count_free(struct board *board, const struct plan *plan, size_t block, bool free) {
    const size_t elements = area_elements(plan_block(plan, block)), number = block % plan->bands;
    struct band *band = &board->bands[number];
    assert(free || (board->free && band->free_elements >= elements));
    board->free += free ? 1 : -(size_t)1;
    board->free_elements += free ? elements : -elements;
    band->free_elements += free ? elements : -elements;
    tree_set(&board->fullest_bands, &band->node, false);
    band->node = (struct tree_node){.key = {{~band->free_elements, number}}, .owner = band};
    tree_set(&board->fullest_bands, &band->node, band->free_elements > 0);
    if (free) {
        board->first_free = size_min(board->first_free, block);
        board->free_end = size_max(board->free_end, block + 1);
        band->first_free_column = size_min(band->first_free_column, block / plan->bands);
    }
}

void board_set(struct board *board, const struct plan *plan, size_t block, enum block_state state) {
    const enum block_state old = board->blocks[block].state;
    /* Or the block's update would be applied twice, or by two workers at once. */
    assert(old != state && old != BLOCK_DONE && (state != BLOCK_DONE || old == BLOCK_CLAIMED));
    board->blocks[block].state = (uint8_t)state;
    board->resident += (size_t)(state == BLOCK_RESIDENT) - (old == BLOCK_RESIDENT);
    if (old == BLOCK_FREE || state == BLOCK_FREE)
        count_free(board, plan, block, state == BLOCK_FREE);
    pass_done_blocks(board);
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

size_t board_columns_done(const struct board *board, const struct plan *plan) {
    return board->first_undone ? plan->columns.at[board->first_undone / plan->bands] : 0;
}
