#include "proto/failures.h"

#include <inttypes.h>

void failures_add(struct failures *failures, uint64_t id) {
    failures->ids[failures->count++ % FAILURES_KEPT] = id;
}

enum error failures_judge(const struct failures *failures, uint64_t id, uint64_t failures_seen,
                          struct cause *cause) {
    if (failures_seen > failures->count)
        return FAIL(cause, ERROR_INVALID,
                    "failures_seen is %" PRIu64 ", but %" PRIu64 " requests have failed",
                    failures_seen, failures->count);
    for (uint64_t i = 0; i < failures->count && i < FAILURES_KEPT; i++)
        if (failures->ids[i] == id)
            return FAIL(cause, ERROR_DEPENDENCY,
                        "job %" PRIu64 ", which this one was to follow, failed", id);
    if (failures->count - failures_seen > FAILURES_KEPT)
        return FAIL(cause, ERROR_LIMIT,
                    "job %" PRIu64 " is forgotten, as over %d failures are unread: read them first",
                    id, FAILURES_KEPT);
    return ERROR_OK;
}
