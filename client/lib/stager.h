/* Blocking calls, on any memory. */
#ifndef DGEMMC_STAGER_H
#define DGEMMC_STAGER_H

#include "client/lib/client.h"
#include "client/lib/invocation.h"

/* Sends the call as it is if it lies in shared memory, and otherwise stages what does not.
 * `outcome` starts as all zeros. */
enum error stager_call(struct dgemmc_client *client, const struct invocation *invocation,
                       struct dgemmc_outcome *outcome);

#endif
