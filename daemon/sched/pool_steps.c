#include "daemon/sched/pool_steps.h"

#include "daemon/sched/claim.h"
#include "daemon/sched/job.h"

#include <stdlib.h>

enum {
    PIECE_ROWS_MAX = 1024,
    PIECE_COLS_MAX = 512,
    PIECE_EDGE_MIN = 64,
    STRIP_COLS_MAX = 128,
    STRIP_COLS_MIN = 16,
    SOLVE_ROWS = 128,
    STEP_PRODUCTS = 1 << 27,
    PIECE_PRODUCTS_MIN = 1 << 20, /* less is not worth waking a thread for */
};

/* The largest pieces that still give each thread one. */
static struct pieces cut_pieces(const struct claim *claim) {
    const struct task *task = &claim->run->job->task;
    const bool solve = task->kind == TASK_SOLVE;
    const size_t rows = claim->area.rows.count, cols = claim->area.cols.count;
    struct pieces pieces = {rows, cols, solve ? rows : size_min(rows, PIECE_ROWS_MAX),
                            size_min(cols, solve ? STRIP_COLS_MAX : PIECE_COLS_MAX)};
    while (pieces_count(pieces) < claim->run->worker->width &&
           pieces.piece_rows * pieces.piece_cols * task->a.cols >= (size_t)2 * PIECE_PRODUCTS_MIN) {
        size_t *edge = !solve && pieces.piece_rows > pieces.piece_cols ? &pieces.piece_rows
                                                                       : &pieces.piece_cols;
        if (*edge <= (solve ? STRIP_COLS_MIN : PIECE_EDGE_MIN))
            break;
        *edge = size_round_up(*edge / 2, 8);
    }
    /* A few pieces more than threads would leave most of those idle in the last round. */
    const size_t width = claim->run->worker->width, count = pieces_count(pieces);
    if (count > width) {
        const size_t across = size_round_up(count, width) / size_parts(rows, pieces.piece_rows);
        pieces.piece_cols = size_min(pieces.piece_cols, size_round_up(size_parts(cols, across), 8));
    }
    return pieces;
}

static size_t step_depth(struct area piece) {
    return size_max(STEP_PRODUCTS / (piece.rows.count * piece.cols.count), 256);
}

static size_t stage_count(const struct task *task, struct area piece) {
    if (task->kind == TASK_SOLVE)
        return 2 * size_parts(task->a.cols, SOLVE_ROWS) - 1;
    return size_max(size_parts(task->a.cols, step_depth(piece)), 1);
}

static struct task product_stage(struct task task, struct area piece, size_t stage) {
    const size_t first = stage * step_depth(piece);
    const struct range depth = {first, size_min(step_depth(piece), task.a.cols - first)};
    task.c = matrix_block(task.c, piece.rows, piece.cols);
    if (task.kind == TASK_SCALE)
        return task;
    task.a = matrix_block(task.a, piece.rows, depth);
    task.b = matrix_block(task.b, depth, piece.cols);
    task.beta = stage ? 1 : task.beta;
    return task;
}

/* Even stages solve X1 = inverse(L11) B1; odd ones make B2 -= L21 X1. The first of each scales. */
static struct task solve_stage(struct task task, struct area piece, size_t stage) {
    const size_t first = stage / 2 * SOLVE_ROWS;
    const struct range top = {first, size_min(SOLVE_ROWS, task.a.rows - first)};
    const struct range below = {range_end(top), task.a.rows - range_end(top)};
    const struct matrix solved = matrix_block(task.c, top, piece.cols);
    task.beta = first ? 1 : task.beta;
    if (stage % 2)
        return task_product(-1, matrix_block(task.a, below, top), solved, task.beta,
                            matrix_block(task.c, below, piece.cols));
    task.a = matrix_block(task.a, top, top);
    task.c = solved;
    return task;
}

static bool next_of_claim(struct claim *claim, struct op *op) {
    const struct task *task = &claim->run->job->task;
    struct op *paused = TAILQ_FIRST(&claim->paused);
    if (!claim->piece_tally.total) {
        claim->pieces = cut_pieces(claim);
        claim->piece_tally.total = pieces_count(claim->pieces);
    }
    if (paused) {
        op->piece = paused->piece;
        op->stage = paused->stage;
        TAILQ_REMOVE(&claim->paused, paused, link);
        free(paused);
    } else if (!tally_issued(claim->piece_tally)) {
        op->piece = pieces_at(claim->pieces, claim->piece_tally.issued++);
        op->piece.rows.first += claim->area.rows.first;
        op->piece.cols.first += claim->area.cols.first;
    } else {
        return false;
    }
    op->claim = claim;
    op->step.kind = STEP_TASK;
    op->step.task =
        (task->kind == TASK_SOLVE ? solve_stage : product_stage)(*task, op->piece, op->stage);
    op->cost.flops = task_flops(&op->step.task);
    claim->touched = true;
    return true;
}

bool pool_steps_next(struct turn *turn, struct sched_job *job, struct op *op) {
    do {
        const struct run *run = run_find(job, turn->worker);
        struct claim *claim = NULL;
        if (run)
            TAILQ_FOREACH (claim, &run->claims, link)
                if (!claim->abandoned && next_of_claim(claim, op))
                    return true;
    } while (assign_blocks(turn, job));
    return false;
}

bool pool_steps_done(const struct op *op) {
    struct claim *claim = op->claim;
    struct sched_job *job = claim->run->job;
    if (op->stage + 1 == stage_count(&job->task, op->piece))
        return ++claim->piece_tally.finished == claim->piece_tally.total;
    struct op *paused = malloc(sizeof *paused);
    if (!paused) {
        job_stop(job, JOB_NO_MEMORY);
        return false;
    }
    *paused = (struct op){.piece = op->piece, .stage = op->stage + 1};
    TAILQ_INSERT_TAIL(&claim->paused, paused, link);
    return false;
}
