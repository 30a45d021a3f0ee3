/* Eight processes that multiply at once, in rounds. */
#ifndef BENCH_SECTIONS_CLIENTS_H
#define BENCH_SECTIONS_CLIENTS_H

#include "tests/bench/child.h"

enum { WORKERS = 8, WORKER_SIDE = 8192 };

struct workers {
    struct child children[WORKERS];
};

struct round {
    double seconds; /* per call, for all workers together */
    double spread;  /* how much more the fastest got than the slowest */
};

/* `who` is "dgemmd", for the daemon that bench_use() last had running, or "cuBLASXt". */
void workers_start(struct workers *workers, const char *who, size_t side);
/* Each makes at least one call. `block` is cuBLASXt's, and 0 for dgemmd. NaN on failure. */
struct round workers_run(struct workers *workers, size_t block, double seconds);
/* Returns whether every result of every round was right. */
bool workers_finish(struct workers *workers);

#endif
