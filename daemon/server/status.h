/* The answer to `status`, as docs/status.md describes it. */
#ifndef DGEMMD_SERVER_STATUS_H
#define DGEMMD_SERVER_STATUS_H

#include "daemon/server/session.h"

/* All that the loop knows, as `asker` may see it. NULL when out of memory. */
json_t *status_gather(const struct session *asker);
/* Adds what can take long to learn: users' names and temperatures. Any thread may call. */
void status_complete(json_t *status, const struct thermometer *thermometer);

const char *status_mode_name(enum device_mode mode);

#endif
