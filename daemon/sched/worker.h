/* The scheduler, as a worker sees it: a device, the CPU pool, or a simulation of either.
 * A worker pulls steps, runs them and reports them done. A step is handed out only when its
 * prerequisites are done, or are ahead of it in the same queue. */
#ifndef DGEMMD_WORKER_H
#define DGEMMD_WORKER_H

#include "daemon/sched/sched.h"

struct worker;

/* A device runs the steps of one queue in order. The pool has only the compute queue, unordered. */
enum queue { QUEUE_UPLOAD, QUEUE_COMPUTE, QUEUE_DOWNLOAD, QUEUE_COUNT };

/* Stores in flight that add on the host: one being added, one on the link, and one behind it. */
enum { HOST_MERGES_MAX = 3 };
/* For each device's copies and merges. One thread moves about a tenth of what a link carries. */
enum { HOST_THREADS_MAX = 8 };

/* Device memory. The scheduler counts it; the device binds `memory` at first use. */
struct buffer {
    size_t bytes;
    size_t ld; /* a block's padded rows, or a panel's padded depth */
    void *memory;
    struct buffer *next_retired;
};

/* Randomised verification. With u a random vector, it compares u' c with what w = u' a predicts,
 * column by column. Each array belongs to the step whose range covers the entry. */
struct check {
    struct task task;
    uint64_t seed;
    double *weights, *weight_sizes; /* u' a and |u|' |a|, one per column of a */
    double *before, *before_sizes;  /* u' c and |u|' |c| before the job, one per column of c */
};

enum step_kind {
    /* On a device: */
    STEP_LOAD_A, /* pack `host` at (row, col) of the panel `a`, which is rows x cols */
    STEP_LOAD_B, /* likewise into `b` */
    STEP_LOAD_C, /* c at (row, col) = factor host, plus what is there if `add` */
    STEP_SCALE,  /* c = factor c, over rows x cols */
    /* c = factor a b, plus what is there if `add`, over rows x cols x depth. In the panel `b`, the
     * operand starts at (b_row, b_col), which are multiples of the padding. */
    STEP_MULTIPLY,
    /* Solves `depth` rows of c from `row` on with the triangle at the top of the panel `a`, which
     * has `rows` rows, and subtracts the solution's share from the rows below. The right-hand sides
     * are factor b, plus what is in c if `add`. The panel `b` is used up. */
    STEP_SOLVE,
    /* `host` = c at (row, col). If `add`, plus factor host, which up to `threads` cores compute. */
    STEP_STORE,
    /* On the CPU: */
    STEP_TASK,         /* `task`, in place */
    STEP_CHECK_WEIGH,  /* fill the weights in `columns` */
    STEP_CHECK_BEFORE, /* fill `before` in `columns` */
    STEP_CHECK_AFTER,  /* judge `columns`, and set `wrong` if one is */
};

struct interval {
    double start, end; /* on the scheduler's clock */
};

/* Belongs to the worker from worker_next() until worker_done(). */
struct step {
    enum step_kind kind;

    struct matrix host;
    struct buffer *a, *b, *c;
    size_t row, col, rows, cols, depth, b_row, b_col;
    double factor;
    bool add, unit_diagonal;
    unsigned threads;

    struct task task;
    const struct check *check;
    struct range columns;

    /* Set by the worker: */
    struct interval ran;    /* the transfer or the arithmetic */
    struct interval packed; /* the kernel that goes with a transfer, if there is one */
    struct interval merged; /* the host's part of a store that adds */
    unsigned thread;
    bool wrong;
};

/* What a device's kernels pad a block's rows and columns and a panel's depth to. */
struct padding {
    size_t rows, cols, depth;
};

struct rates {
    double flops;    /* per second; for the pool, of one thread */
    double up, down; /* bytes per second */
    double latency;  /* seconds that the smallest job takes */
};

struct worker_spec {
    bool is_pool;
    struct rates rates; /* first measurements, which finished steps go on to correct */
    /* There may be steps to take. Called with the scheduler's lock held: only wake someone. For
     * the pool, waking one thread is enough: worker_next() calls again while there is more. */
    void (*wake)(void *context);
    void *context;

    /* A device: */
    struct padding padding;
    size_t budget, buffer_max; /* bytes, for all buffers and for one */
    size_t transfer_max;       /* bytes of `host` in one step */
    size_t compute_units;      /* padded tiles that it computes side by side */

    /* The pool: */
    unsigned threads;               /* with 0, it still runs one thread for what no device can do */
    void (*run_now)(struct step *); /* runs a tiny step on the calling thread; optional */
};

/* A scheduler has exactly one pool. NULL when out of memory. */
struct worker *worker_join(struct sched *sched, const struct worker_spec *spec);
double worker_clock(const struct worker *worker);

/* The next step for `queue`, or NULL until the worker is woken or reports a step done. Ask for the
 * queues in order: asking for an upload is also what claims blocks and finds their panels. */
struct step *worker_next(struct worker *worker, enum queue queue);
void worker_done(struct worker *worker, struct step *step);

/* How many of the pool's threads may compute for now, from 1 to all. */
void worker_set_width(struct worker *worker, unsigned threads);

/* Takes a buffer that no step uses any longer and gives its size and memory; false if none.
 * Take them all before binding new memory, and the device stays within its budget. */
bool worker_retire(struct worker *worker, struct buffer *retired);

/* The device has failed and has nothing running: its steps in flight are void, and it gets no
 * more. */
void worker_failed(struct worker *worker, const char *reason);

/* The device is short of memory. Until worker_resume(), it gives up the blocks that can start again
 * elsewhere, and gets only the steps that finish the others and write held output back. */
void worker_shed(struct worker *worker);
/* While it sheds: takes back a step that has not run, if nothing needs it any more. */
bool worker_skip(struct worker *worker, struct step *step);
/* While it sheds, with nothing running: its steps in flight are void. Blocks that were half changed
 * are lost, but all other held output is still written back. */
void worker_void(struct worker *worker);
/* Whether it has no blocks and no held output. */
bool worker_is_empty(struct worker *worker);
/* Ends the shedding, if any, and sets the budget. Only an empty device may lower that. */
void worker_resume(struct worker *worker, size_t budget);

#endif
