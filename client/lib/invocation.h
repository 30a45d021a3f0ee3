/* A caller's arguments, checked once, on entry. Nothing here needs a lock. */
#ifndef DGEMMC_INVOCATION_H
#define DGEMMC_INVOCATION_H

#include "client/lib/dgemmclient.h"
#include "proto/message.h"

struct invocation {
    struct call call;              /* with pointers, but no regions or offsets */
    struct dgemmc_options options; /* in today's layout */
};

/* Takes in options of any version's size, or NULL, and checks them with the call and its pointers.
 * `options.outcome` is fit to use afterwards even on failure. */
enum error invocation_check(struct invocation *invocation, const struct dgemmc_options *options);

/* The job's message, without regions and `after`. */
void invocation_message(const struct invocation *invocation, struct message *message);

/* Fills as much as the caller's version of the struct has. `to` may be NULL. */
void outcome_publish(struct dgemmc_outcome *to, struct dgemmc_outcome from);

#endif
