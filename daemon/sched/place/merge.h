/* Where a product's block meets the old contents of C. Uploading those is a third of a square
 * job's uploads and nearly all of a shallow one's, so when the link sets the pace, spare cores add
 * the downloaded product to C instead. The upload and download queues both ask for the blocks that
 * could go either way, so each gets as many as it has time for. */
#ifndef DGEMMD_SCHED_PLACE_MERGE_H
#define DGEMMD_SCHED_PLACE_MERGE_H

#include "daemon/sched/place/private.h"

/* Chooses for a claim that was just opened. `awaits_a` is whether its panels of A are yet to
 * arrive. */
void merge_begin(struct claim *claim, bool awaits_a);
void merge_end(const struct claim *claim);

/* Narrows the pool by the cores that merging needs: a merge that is preempted stalls the link. */
void merge_fit_pool(struct place *place);

/* The threads that may add this device's products on the host now; 0 if it is not worth it. */
unsigned merge_threads(const struct place_worker *device);
/* Whether any device would leave some of the job to the host. */
bool merge_is_possible(const struct place_job *job);

/* Whether the claim is still open, and the host would be worth its while. */
bool merge_may_go_to_host(const struct claim *claim);

/* Whether the host can take another piece without holding up the device's other downloads. */
bool merge_has_room(const struct place_worker *device);

/* Gives an open claim to the host, so that its old contents never cross the link. */
void merge_on_host(struct claim *claim);

#endif
