/* What the pool needs to know of a placement. */
#ifndef DGEMMD_PLACEMENT_H
#define DGEMMD_PLACEMENT_H

#include "daemon/cpu/cpu.h"

/* The allowed cores. A core's second hardware thread adds no arithmetic, and is not counted. */
unsigned placement_cores(const struct placement *placement);
/* Whether the daemon may run on the processor that the kernel numbers `cpu`. */
bool placement_allows(const struct placement *placement, unsigned cpu);
/* Whether the node has processors that the daemon may not run on. */
bool placement_is_confined(const struct placement *placement);

#endif
