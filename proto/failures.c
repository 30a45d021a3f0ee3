#include "proto/failures.h"

#include <inttypes.h>
#include <stdbool.h>

enum { WORD_BITS = 64, WINDOW_WORDS = FAILURES_WINDOW / WORD_BITS };

/* For an id up to the greatest. */
static bool is_in_window(const struct failures *failures, uint64_t id) {
    return failures->greatest / WORD_BITS - id / WORD_BITS < WINDOW_WORDS;
}

void failures_add(struct failures *failures, uint64_t id) {
    failures->ids[failures->count++ % FAILURES_KEPT] = id;
    const uint64_t word = id / WORD_BITS, last_word = failures->greatest / WORD_BITS;
    for (uint64_t i = 1; i <= WINDOW_WORDS && last_word + i <= word; i++)
        failures->bits[(last_word + i) % WINDOW_WORDS] = 0;
    if (id > failures->greatest)
        failures->greatest = id;
    if (is_in_window(failures, id))
        failures->bits[word % WINDOW_WORDS] |= UINT64_C(1) << id % WORD_BITS;
}

static bool is_known_failure(const struct failures *failures, uint64_t id) {
    if (is_in_window(failures, id))
        return failures->bits[id / WORD_BITS % WINDOW_WORDS] >> id % WORD_BITS & 1;
    for (uint64_t i = 0; i < failures->count && i < FAILURES_KEPT; i++)
        if (failures->ids[i] == id)
            return true;
    return false;
}

enum error failures_judge(const struct failures *failures, uint64_t id, uint64_t failures_seen,
                          struct cause *cause) {
    if (failures_seen > failures->count)
        return FAIL(cause, ERROR_INVALID,
                    "failures_seen is %" PRIu64 ", but %" PRIu64 " requests have failed",
                    failures_seen, failures->count);
    if (id > failures->greatest)
        return ERROR_OK;
    if (is_known_failure(failures, id))
        return FAIL(cause, ERROR_DEPENDENCY,
                    "job %" PRIu64 ", which this one was to follow, failed", id);
    if (!is_in_window(failures, id) && failures->count - failures_seen > FAILURES_KEPT)
        return FAIL(cause, ERROR_LIMIT,
                    "job %" PRIu64 " is forgotten, as over %d failures are unread: read them first",
                    id, FAILURES_KEPT);
    return ERROR_OK;
}
