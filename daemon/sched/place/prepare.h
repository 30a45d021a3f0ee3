/* Finding the panels for a claim's next slab, and deciding how long they are kept. */
#ifndef DGEMMD_SCHED_PLACE_PREPARE_H
#define DGEMMD_SCHED_PLACE_PREPARE_H

#include "daemon/sched/place/private.h"

/* Takes both panels, or neither if there is no room. */
bool prepare_slab(struct step_search *search, struct claim *claim);

#endif
