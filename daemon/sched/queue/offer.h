/* Offers: whether a task would end in time, given the work that runs and that is booked. */
#ifndef DGEMMD_SCHED_QUEUE_OFFER_H
#define DGEMMD_SCHED_QUEUE_OFFER_H

#include "daemon/sched/queue/private.h"

/* Offers count the work of busy clients, and find out by themselves when one is no longer. */
void client_set_busy(struct sched_client *client, bool busy);
/* This much has been submitted, and now counts as a job. A staged call comes in pieces. */
void booking_redeem(struct booking *booking, double flops);

#endif
