/* Holds: the caller's, and those that the stager takes for the length of a call. */
#ifndef DGEMMC_HOLD_H
#define DGEMMC_HOLD_H

#include "client/lib/client.h"

/* Asks for a hold on a view's rectangle in shared memory. After an error there is none. */
enum error hold_take(struct dgemmc_client *client, struct connection *connection,
                     struct matrix view, struct wait_limit limit, uint64_t *id);

/* Fetches and ends it. After a timeout, that still happens before any later request. */
enum error hold_drop(struct connection *connection, uint64_t id, struct wait_limit limit);

/* Whether the view shares an element with a matrix that the caller holds. */
bool holds_touch(const struct dgemmc_client *client, struct matrix view);

/* ERROR_LOST if an operand shares an element with a hold that was not taken on `connection`.
 * Its latest contents may have gone with that daemon, of which the present one knows nothing. */
enum error holds_check(const struct dgemmc_client *client, const struct connection *connection,
                       const struct call *call);

/* Frees the caller's handles without telling the daemon. */
void holds_clear(struct dgemmc_client *client);

#endif
