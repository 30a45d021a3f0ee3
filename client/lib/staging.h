/* A client's staging memory: a few regions, made on demand and kept, of which each staged call
 * leases one stretch. A fresh page costs ten times a warm one, hence the keeping. */
#ifndef DGEMMC_STAGING_H
#define DGEMMC_STAGING_H

#include "client/lib/connection.h"

struct dgemmc_client;
struct segment;

/* Lives on the stack of the call that has it or waits for it. */
struct staging_lease {
    void *memory;
    struct segment *segment;
    size_t offset, bytes;
    TAILQ_ENTRY(staging_lease) link; /* in the queue, and then in its segment */
};

struct staging {
    size_t most;         /* bytes, by the settings */
    size_t bound, total; /* the bound is lower while memory is short */
    double reviewed_at;
    size_t refused;    /* a size that could not be had, */
    double refused_at; /* and when */
    LIST_HEAD(, segment) segments;
    TAILQ_HEAD(, staging_lease)
    queue; /* served in order, so that small calls do not starve a large one */
    struct condition changed;
    double copy_speeds[2]; /* measured over guessed, alone and with helpers */
};

void staging_init(struct staging *staging, size_t bound);

/* Fits the bound to the memory that is available to `ranks` ranks, and says whether it changed.
 * Does nothing if a lease of `bytes` needs no growth and the bound is at its most. */
bool staging_review(struct staging *staging, size_t bytes, size_t ranks);

/* How much one call should ask for at most. */
size_t staging_allowance(const struct staging *staging);

/* Waits for other calls to make room, if it must. A lease larger than the bound waits until it is
 * alone. After ERROR_LIMIT or ERROR_NO_MEMORY the allowance is smaller for a while. */
enum error staging_lease(struct dgemmc_client *client, struct connection *connection, size_t bytes,
                         struct wait_limit limit, struct staging_lease *lease);

/* `abandoned` memory may yet be written by the daemon, and is never leased again. */
void staging_return(struct dgemmc_client *client, struct staging_lease *lease, bool abandoned);

/* For when the connection is lost. The old daemon may yet write the segments, and the program may
 * have closed their descriptors, so none is leased again. */
void staging_retire(struct staging *staging);

/* Forgets the segments, whose regions are freed with the client's others. */
void staging_clear(struct staging *staging);

#endif
