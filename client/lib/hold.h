/* Holds: the caller's, and those that the stager takes for the length of a call. */
#ifndef DGEMMC_HOLD_H
#define DGEMMC_HOLD_H

#include "client/lib/client.h"
#include "client/lib/view.h"

/* Asks for a hold on a view in shared memory. After an error there is none. */
enum error hold_take(struct dgemmc_client *client, struct connection *connection, struct view view,
                     struct limit limit, uint64_t *id);

/* Fetches and ends it. After a timeout, that still happens before any later request. */
enum error hold_drop(struct connection *connection, uint64_t id, struct limit limit);

/* Whether the view reaches into the span of a matrix that the caller holds. */
bool holds_touch(const struct dgemmc_client *client, struct view view);

/* Frees the caller's handles without telling the daemon. */
void holds_clear(struct dgemmc_client *client);

#endif
