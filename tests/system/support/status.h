/* A daemon's commands and status. They share one connection, which stays open from the first call
 * on: it counts in the daemon's descriptors and limits, but not in its own `clients`.
 * A path names a value by keys and indices, as in "devices.0.memory.used". */
#ifndef DGEMMD_TESTS_STATUS_H
#define DGEMMD_TESTS_STATUS_H

#include "tests/system/support/dgemmd.h"

#include <jansson.h>
#include <stdbool.h>

/* The answer to a command that must succeed. The caller passes it to json_decref(). */
json_t *dgemmd_command(struct dgemmd *dgemmd, const char *const *words);
json_t *dgemmd_status(struct dgemmd *dgemmd);

/* A borrowed value, or NULL if there is none. */
json_t *json_at(json_t *root, const char *path);
/* A number, a boolean as 0 or 1, or an array's length. Anything else fails the test. */
double json_number_at(json_t *root, const char *path);

/* These ask for a fresh status. */
double status_number(struct dgemmd *dgemmd, const char *path);
bool status_is(struct dgemmd *dgemmd, const char *path, const char *text);
/* The sum over all devices, with a path such as "tiles". */
double status_devices_total(struct dgemmd *dgemmd, const char *path);

#endif
