/* Blocks of held outputs on a device, and their way back to host memory. */
#ifndef DGEMMD_RESIDENT_H
#define DGEMMD_RESIDENT_H

#include "daemon/sched/state.h"

/* Makes a finished claim's block a resident of its job's hold. False when out of memory. */
bool resident_adopt(struct claim *claim);

/* The claim that borrowed the resident has ended. */
void resident_return(struct resident *resident, bool changed);

/* Writes an unclaimed resident back if it is dirty, and then frees it if it is to `leave`. */
void resident_flush(struct resident *resident, bool leave);

/* Frees a resident that has no step in flight, whatever it holds. */
void resident_destroy(struct resident *resident);

/* Sends unclaimed residents away, oldest first, until `bytes` are on their way out. */
void residents_evict(struct worker *device, size_t bytes);

/* Fills `op` with a step of a write-back, if one is due. */
bool residents_next_store(struct worker *device, struct op *op);
void resident_stored(struct resident *resident);

#endif
