/* cuBLASXt in a process of its own, which keeps its pinned matrices from one routine to the next.
 * If it fails, crashes or hangs, that costs one figure, and the next starts a new process. */
#ifndef BENCH_XT_WORKER_H
#define BENCH_XT_WORKER_H

#include "tests/bench/bench.h"
#include "tests/bench/search.h"

/* The checked seconds at the best block, which is searched once for each family, element and size.
 * Larger matrices than the last take a new process, so the largest should come first. */
struct best xt_worker_time(struct bench *bench, struct shape shape);
/* Frees its memory, if it runs. */
void xt_worker_stop(struct bench *bench);

/* The process itself, with matrices of `count` doubles. Returns the exit status. */
int worker_cublasxt(size_t count);

#endif
