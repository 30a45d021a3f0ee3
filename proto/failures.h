/* How a daemon judges an `after` id whose job has ended, with bounded memory.
 *
 * A client never names a job whose result it has read, and says how many failures it had read. So
 * an ended job that it names has failed exactly if it is among the failures since. */
#ifndef DGEMMD_PROTO_FAILURES_H
#define DGEMMD_PROTO_FAILURES_H

#include "proto/error.h"

#include <stdint.h>

enum { FAILURES_KEPT = 512 };

/* One per connection, zeroed at its start. */
struct failures {
    uint64_t count;
    uint64_t ids[FAILURES_KEPT];
};

/* Call for every result with an error, whatever the request, in the order they are sent. */
void failures_add(struct failures *failures, uint64_t id);

/* For an id that is not a running job: ERROR_OK if it succeeded, ERROR_DEPENDENCY if it failed, and
 * ERROR_LIMIT if the client is too far behind to tell. */
enum error failures_judge(const struct failures *failures, uint64_t id, uint64_t failures_seen,
                          struct cause *cause);

#endif
