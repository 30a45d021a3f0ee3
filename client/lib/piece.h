/* What one step of a cut reads and writes, and the jobs that compute it. Steps count through the
 * slabs of each panel in turn. Plain functions of plain data. */
#ifndef DGEMMC_PIECE_H
#define DGEMMC_PIECE_H

#include "client/lib/cut.h"

struct piece {
    size_t panel, slab;
    struct range columns, depth;
    /* From task_slab_inputs(). A panel of a triangle has all of b's columns. */
    struct task inputs;
    /* A mirrored `a` reaches outside its own rectangle, so it stays where it is in `inputs`, and
     * its parts lie here one after another. NULL unless those are staged. */
    char *mirror_slot;
};

/* Where the caller has it. */
struct piece piece_in_place(const struct task *task, const struct cut *cut, size_t step);

/* Where the daemon finds it, given cut_bytes() of staging. */
struct piece piece_staged(const struct task *task, const struct cut *cut, size_t step,
                          char *memory);

/* Tasks that compute it when they run in order, each fit for task_call(). */
struct slab_parts piece_jobs(const struct piece *piece);

#endif
