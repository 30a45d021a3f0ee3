/* Surviving a failed allocation, which means that another process has taken the device's
 * memory, not that the context is broken. Belongs to the feeder. */
#ifndef DGEMMD_SHORTAGE_H
#define DGEMMD_SHORTAGE_H

#include "daemon/device/engine.h"

struct shortage {
    bool active;           /* the device has less than its whole budget */
    double until, seconds; /* when the latest one ends, and its length */
};

/* Call when the pipeline's error is CL_MEM_OBJECT_ALLOCATION_FAILURE. Empties the device, and goes
 * on with less memory. False, with the pipeline's error set, if the device has failed after all. */
bool shortage_begin(struct shortage *shortage, struct engine *engine);

/* Restores the budget if that is due. Returns the seconds until it is, or infinity. */
double shortage_review(struct shortage *shortage, struct engine *engine);

#endif
