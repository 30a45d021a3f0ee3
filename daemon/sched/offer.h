/* Offers: whether a task would end in time, given the work that runs and that is booked. */
#ifndef DGEMMD_OFFER_H
#define DGEMMD_OFFER_H

#include "daemon/sched/state.h"

/* This much has been submitted, and now counts as a job. A staged call comes in pieces. */
void booking_redeem(struct booking *booking, double flops);

#endif
