/* Where a product's block meets the old contents of C. Uploading those is a third of a square
 * job's uploads and nearly all of a shallow one's, so when the link sets the pace, spare cores add
 * the downloaded product to C instead. The upload and download queues both ask for the blocks that
 * could go either way, so each gets as many as it has time for. */
#ifndef DGEMMD_MERGE_H
#define DGEMMD_MERGE_H

#include "daemon/sched/state.h"

/* For a claim that was just opened. `awaits_a` is whether its panels of A are yet to arrive. */
enum merge merge_choose(const struct claim *claim, bool awaits_a);

/* The threads that may add this device's products on the host now; 0 if it is not worth it. */
unsigned merge_threads(const struct worker *device);
/* Whether any device has some. */
bool merge_is_possible(const struct sched *sched);

/* Whether the host can take another piece without holding up the device's other downloads. */
bool merge_has_room(const struct worker *device);

/* Gives an open claim to the host, so that its old contents never cross the link. */
void merge_on_host(struct claim *claim);

#endif
