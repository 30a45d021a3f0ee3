/* Another process, which makes a tiny call every few milliseconds and notes how long each takes. */
#ifndef BENCH_NEIGHBOUR_H
#define BENCH_NEIGHBOUR_H

#include "tests/bench/child.h"

/* End it with child_finish(), which fails if any of its results was wrong. */
void neighbour_start(struct child *neighbour);
/* The seconds of its longest call since it was last asked. It makes at least one more call first.
 * NaN if it has failed. */
double neighbour_longest_wait(struct child *neighbour);

/* The process itself. Returns the exit status. */
int worker_neighbour(void);

#endif
