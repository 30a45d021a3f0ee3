/* Running dgemmctl. */
#ifndef DGEMMD_TESTS_CTL_H
#define DGEMMD_TESTS_CTL_H

#include "tests/system/support/support.h"

/* Runs dgemmctl on `dgemmd`, or with NULL on a socket that does not exist, and fails the test
 * unless it exits with `status`. The output lasts until the next call. */
struct output ctl_with(const struct dgemmd *dgemmd, int status, const char *const *words,
                       const char *const *environment);
#define ctl(dgemmd, status, ...) ctl_with(dgemmd, status, WORDS(__VA_ARGS__), NULL)

/* The first JSON value in `text`, for json_decref(). */
json_t *parse(const char *text);

#endif
