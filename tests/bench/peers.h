/* The peers' seconds on the shared matrices, each at its best settings. Ask bench_has() first. */
#ifndef BENCH_PEERS_H
#define BENCH_PEERS_H

#include "tests/bench/bench.h"

/* Tries the plausible block sizes, and returns the best; 0 if none works. */
size_t peer_tune_cublasxt(struct bench *bench, struct shape shape);
/* Any of the peers in cuda.h, with the matrices pinned. */
double peer_time_cuda(struct bench *bench, struct contender who, struct shape shape,
                      struct effort effort);
/* Whether OpenBLAS is wanted, and the shape is small enough to wait for it. */
bool peer_openblas_takes(const struct bench *bench, struct shape shape);

/* Each of these reports a row for dgemmd's `seconds` against the peer, and returns the peer's. */
double peer_compare_cublasxt(struct bench *bench, struct shape shape, size_t block, double seconds,
                             struct target target);
double peer_compare_openblas(struct bench *bench, struct shape shape, double seconds,
                             struct target target);

#endif
