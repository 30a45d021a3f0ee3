/* How a daemon judges an `after` id whose job has ended, with bounded memory.
 *
 * A recent id has a bit that says whether it failed. For an older one, the latest failures must do:
 * a client never names a job whose result it has read, and says how many failures it had read, so
 * an ended job that it names has failed exactly if it is among the failures since. */
#ifndef DGEMMD_PROTO_FAILURES_H
#define DGEMMD_PROTO_FAILURES_H

#include "proto/error.h"

#include <stdint.h>

enum {
    FAILURES_KEPT = 512,      /* the protocol's promise, on which clients rely */
    FAILURES_WINDOW = 1 << 15 /* ids, whose bits take as much memory again */
};

/* One per connection, zeroed at its start. */
struct failures {
    uint64_t count;
    uint64_t ids[FAILURES_KEPT];
    uint64_t greatest;                   /* of the failed ids; the window ends with its word */
    uint64_t bits[FAILURES_WINDOW / 64]; /* a ring */
};

/* Call for every result with an error, whatever the request, in the order they are sent. */
void failures_add(struct failures *failures, uint64_t id);

/* For an id that is not a running job: ERROR_OK if it succeeded, ERROR_DEPENDENCY if it failed, and
 * ERROR_LIMIT if it is old and the client is too far behind to tell. */
enum error failures_judge(const struct failures *failures, uint64_t id, uint64_t failures_seen,
                          struct cause *cause);

#endif
