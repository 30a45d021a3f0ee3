/* The scheduler, as a worker sees it: a device, the CPU pool, or a simulation of either.
 * A worker pulls steps, runs them and reports them done. A step is handed out only when its
 * prerequisites are done, or are ahead of it in the same queue. */
#ifndef DGEMMD_WORKER_H
#define DGEMMD_WORKER_H

#include "daemon/sched/sched.h"
#include "daemon/sched/step.h"

struct worker;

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
